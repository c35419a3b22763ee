#include "engine/freshness/derived_copies.hpp"

#include "base/hash.hpp"
#include "build/builder.hpp"
#include "engine/freshness/lookup_check.hpp"
#include "engine/freshness/lookup_markers.hpp"
#include "engine/freshness/records.hpp"
#include "engine/home/drafts.hpp"
#include "model/derived.hpp"

namespace cubit::engine {
namespace {

/// One derived table of a cube, and the names of its copies: what is copied, then from which files.
class Copier {
 public:
  Copier(Home& home, const Listings& listings, const Cube& cube, const DerivedTable& derived)
      : home_(home),
        listings_(listings),
        table_(*cube.model->tables[derived.node]),
        shape_(copy_cube(cube.bound(), derived)) {
    std::string contents = source::meaning(table_.definition, table_.schema, table_.origin);
    for (const Dimension& dimension : shape_.dimensions) {
      contents += '\n' + dimension.expr.meaning;
    }
    contents_ = fmt::format("{}{} ", catalog::kDerivedCopy, digest(contents));
  }

  bool can_reach_source() const { return !listings_.check(table_).failure; }
  bool is_being_written() const { return !folders_being_written(home_, listings_, table_).empty(); }
  bool is_copy(const catalog::LookupCopy& copy) const { return copy.lookups.starts_with(contents_); }

  std::string current_name() const { return contents_ + digest(file_versions(listings_.listing(table_))); }

  void write(WritableFile& file, Control& control) const {
    sql::Database& database = listings_.project().database();
    const build::Lookups none(database, shape_, std::vector<std::string>(1), control);
    build::build_segment(database, none, {listings_.select(table_, control)}, file,
                         {home_.memory_bytes(), home_.files(), home_.new_spill_path(), control});
    listings_.confirm(table_, listings_.listing(table_).parts);
  }

 private:
  Home& home_;
  const Listings& listings_;
  const Table& table_;
  BoundCube shape_;
  std::string contents_;
};

std::vector<catalog::LookupCopy> stored_copies(Home& home, const Cube& cube) {
  std::vector<catalog::LookupCopy> copies =
      home.catalog().read([&](catalog::Reader& reader) { return reader.lookup_copies(cube.key); });
  std::erase_if(copies, [](const auto& copy) { return !copy.lookups.starts_with(catalog::kDerivedCopy); });
  return copies;
}

}  // namespace

LookupCopyPtr open_derived_copy(Home& home, const Listings& listings, const Cube& cube,
                                const DerivedTable& table, Control& control) {
  const Copier copier(home, listings, cube, table);
  const std::vector<catalog::LookupCopy> copies = stored_copies(home, cube);
  const auto stored = std::ranges::find_if(copies, [&](const auto& copy) { return copier.is_copy(copy); });
  const bool as_stored = stored != copies.end() && (cube.definition.freshness == Freshness::kBuilt ||
                                                    cube.model->tables[table.node]->is_live() ||
                                                    !copier.can_reach_source() || copier.is_being_written());
  const std::string name = as_stored ? stored->lookups : copier.current_name();

  const auto open = [&] {
    if (stored != copies.end() && stored->lookups == name) {
      return home.open_segment(stored->file);
    }
    const std::unique_ptr<FileSystem> memory = make_memory_file_system();
    copier.write(*memory->create(name), control);
    return Segment::open(*memory, name);
  };
  return home.derived_copies().get(name, [&] {
    return std::make_shared<const query::LookupCopy>(open(), cube.bound().model.nodes[table.node], name);
  });
}

void store_derived_copies(Home& home, const Listings& listings, const Cube& cube, Control& control) {
  if (!cube.bound().derived.empty() && !folders_being_written(home, listings, cube).empty()) {
    return;
  }
  const std::vector<catalog::LookupCopy> stored = stored_copies(home, cube);
  Drafts drafts(home);
  std::vector<catalog::LookupCopy> wanted;
  bool changed = stored.size() != cube.bound().derived.size();
  for (const DerivedTable& table : cube.bound().derived) {
    const Copier copier(home, listings, cube, table);
    const std::string name = copier.current_name();
    const auto kept = std::ranges::find(stored, name, &catalog::LookupCopy::lookups);
    changed |= kept == stored.end();
    wanted.push_back(
        {name, kept != stored.end() ? kept->file : drafts.write(kSegmentExtension, [&](WritableFile& file) {
           copier.write(file, control);
         })});
  }
  if (changed) {
    home.catalog().write([&](catalog::Writer& writer) {
      confirm_definition(writer, cube);
      writer.replace_derived_copies(cube.key, wanted);
    });
  }
}

}  // namespace cubit::engine
