#include "build/builder.hpp"

#include "build/fact_scan.hpp"
#include "build/spill.hpp"

namespace cubit::build {
namespace {

/// Passes on cancellation but not progress, for work done in the middle of another step.
class Quiet final : public Control {
 public:
  explicit Quiet(Control& outer) : outer_(outer) {}
  void check() override { outer_.check(); }

 private:
  Control& outer_;
};

/// The cells of a run are held about this many times over at the peak: with their hash tables and queues
/// during the scan, and with a sorted copy and a child during a roll-up.
constexpr std::uint64_t kCopiesOfRun = 4;

}  // namespace

Summary finish_segment(storage::SegmentWriter& writer, const storage::SourceFacts& source) {
  return {.source_rows = source.rows,
          .cells = writer.cells(),
          .bytes = writer.finish(source),
          .unmatched_keys = source.unmatched_keys,
          .dropped_rows = source.dropped_rows};
}

Summary build_segment(sql::Database& database, const Lookups& lookups, const Facts& facts, WritableFile& file,
                      const Resources& resources) {
  Control& control = resources.control;
  const BoundCube& cube = lookups.impl().cube;
  bool dropped_rows = false;
  std::vector<std::shared_ptr<const Segment>> spilled;
  const auto spill_run = [&](Run&& run) {
    Quiet quiet(control);
    spilled.push_back(spill(resources, [&](WritableFile& temporary) {
      std::move(run).write(temporary, dropped_rows, resources.memory_bytes, quiet);
    }));
  };

  control.begin_step("read rows", facts.expected_rows, "rows");
  PrivateDictionaries own;
  GlobalDictionaries dictionaries = open_dictionaries(
      lookups.impl().shape, resources.dictionaries != nullptr ? *resources.dictionaries : own);
  FactScan scan(lookups.impl(), dictionaries, resources.memory_bytes / kCopiesOfRun, spill_run, control);
  dropped_rows = scan.find_dropped_rows(database, facts.select);
  std::unique_ptr<Run> last = scan.read(database, facts.select);
  if (spilled.empty()) {
    control.begin_step("write cuboids", cube.cuboids.size(), "cuboids");
    return std::move(*last).write(file, dropped_rows, resources.memory_bytes, control);
  }
  spill_run(std::move(*last));
  last.reset();
  return merge_segments(cube, spilled, file, resources);
}

}  // namespace cubit::build
