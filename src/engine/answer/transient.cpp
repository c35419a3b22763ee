#include "engine/answer/transient.hpp"

#include "base/hash.hpp"
#include "build/builder.hpp"
#include "engine/answer/partition_filter.hpp"
#include "engine/freshness/lookup_check.hpp"
#include "model/stored_form.hpp"

namespace cubit::engine {

SourceRows::SourceRows(const Snapshot& snapshot, const Cube& cube, const Remainder& remainder,
                       std::string filter, QueryCaches& caches, Control& control)
    : snapshot_(snapshot),
      cube_(cube),
      remainder_(remainder),
      filter_(std::move(filter)),
      key_(cube.stored->version + remainder.identity + filter_),
      caches_(caches),
      control_(control) {}

std::string SourceRows::select() const {
  return filtered(snapshot_.listings().select(*cube_.model, remainder_.portions, control_), filter_);
}

bool SourceRows::any() const {
  return caches_.has_rows.get(key_, [&] {
    return snapshot_.project()
               .database()
               .query(fmt::format("SELECT 1 FROM ({}) LIMIT 1", select()), control_)
               .row_count() > 0;
  });
}

SegmentPtr SourceRows::build(const BoundCube& shape) const {
  const Listings& listings = snapshot_.listings();
  const auto make = [&] {
    const Home& home = snapshot_.home();
    sql::Database& database = snapshot_.project().database();
    const build::Lookups lookups(database, shape, listings.lookup_selects(shape.model, control_), control_);
    const std::unique_ptr<FileSystem> memory = make_memory_file_system();
    const std::string path = "unbuilt rows";
    build::build_segment(database, lookups, {select()}, *memory->create(path),
                         {home.memory_bytes(), home.files(), home.new_spill_path(), control_});
    return Segment::open(*memory, path);
  };
  return caches_.transients.get(digest(to_stored(shape)) + lookup_files_digest(listings, shape.model) + key_,
                                make, [](const SegmentPtr& segment) { return segment->bytes(); });
}

}  // namespace cubit::engine
