#include "engine/answer/transient.hpp"

#include "base/hash.hpp"
#include "build/builder.hpp"
#include "engine/answer/partition_filter.hpp"
#include "engine/freshness/lookup_check.hpp"
#include "engine/jobs/shared_dictionaries.hpp"
#include "model/stored_form.hpp"
#include "source/hive/spark_table.hpp"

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
  return filtered(
      snapshot_.served(cube_, control_).listings().select(*cube_.model, remainder_.portions, control_),
      filter_);
}

bool SourceRows::any() const {
  return caches_.has_rows.get(key_, [&] {
    const auto has_row = [&](const std::string& rows) {
      return snapshot_.project()
                 .database()
                 .query(fmt::format("SELECT 1 FROM ({}) LIMIT 1", rows), control_)
                 .row_count() > 0;
    };
    // Rows that only Spark can read are no obstacle if they lie in partitions that the query leaves out.
    if (const TableSchema& schema = cube_.fact().schema;
        source::hive::needs_spark(schema) && !filter_.empty()) {
      const auto partitions = source::hive::select_partitions(
          schema, cube_.model->partitioning.value().columns(), parts_of(remainder_.portions));
      if (partitions && !has_row(filtered(*partitions, filter_))) {
        return false;
      }
    }
    return has_row(select());
  });
}

SegmentPtr SourceRows::build(const BoundCube& shape) const {
  const Listings& listings = snapshot_.served(cube_, control_).listings();
  // Ids must agree with those of the snapshot's segments, so they extend the dictionaries as it lists them.
  const catalog::DictionaryFiles& listed = snapshot_.served(cube_, control_).dictionaries();
  std::string newest_chunks;
  for (const auto& [dictionary, files] : listed) {
    newest_chunks += files.empty() ? "" : files.back();
  }
  const auto make = [&] {
    Home& home = snapshot_.home();
    build::PrivateDictionaries dictionaries([&](const std::string& dictionary) {
      return listed.contains(dictionary) ? open_chunks(home, listed.at(dictionary))
                                         : build::DictionaryStore::Chunks();
    });
    sql::Database& database = snapshot_.project().database();
    const build::Lookups lookups(database, shape, listings.lookup_selects(shape.model, control_), control_);
    const std::unique_ptr<FileSystem> memory = make_memory_file_system();
    const std::string path = "unbuilt rows";
    build::build_segment(database, lookups, {select()}, *memory->create(path),
                         {home.memory_bytes(), home.files(), home.new_spill_path(), control_, &dictionaries});
    return Segment::open(*memory, path);
  };
  return caches_.transients.get(
      digest(to_stored(shape)) + lookup_files_digest(listings, shape.model) + key_ + newest_chunks, make,
      [](const SegmentPtr& segment) { return segment->bytes(); });
}

}  // namespace cubit::engine
