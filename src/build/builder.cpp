#include "build/builder.hpp"

#include "base/allocator.hpp"
#include "base/parallel.hpp"
#include "build/fact_scan.hpp"
#include "build/spill.hpp"

namespace cubit::build {
namespace {

/// Passes on cancellation but not progress, for work done in the middle of another step.
class Quiet final : public Control {
 public:
  explicit Quiet(Control& outer) : outer_(outer) {}
  bool cancelled() const noexcept override { return outer_.cancelled(); }
  void check() override { outer_.check(); }

 private:
  Control& outer_;
};

/// The cells of a run are held about this many times over at the peak: with their hash tables and queues
/// during the scan, and with a sorted copy and a child during a roll-up.
constexpr std::uint64_t kCopiesOfRun = 3;

/// What is left of a budget beside the lookups, the program, the partitions' queues and each thread's
/// buffers. However small the budget, cells get a third of it.
std::uint64_t memory_for_cells(std::uint64_t budget, const Lookups& lookups) {
  constexpr std::uint64_t kProgramBytes = 50 << 20;
  constexpr std::uint64_t kQueueBytes = 48 << 20;
  constexpr std::uint64_t kThreadBytes = 16 << 20;
  const std::uint64_t others = kProgramBytes + kQueueBytes + kThreadBytes * thread_count() + lookups.bytes();
  return budget - std::min(others, budget / 3 * 2);
}

}  // namespace

Summary build_segment(sql::Database& database, const Lookups& lookups, const Facts& facts, WritableFile& file,
                      const Resources& resources) {
  Control& control = resources.control;
  const BoundCube& cube = lookups.impl().cube;
  const std::uint64_t memory = memory_for_cells(resources.memory_bytes, lookups);
  PrivateDictionaries own;
  GlobalDictionaries dictionaries = open_dictionaries(
      lookups.impl().shape, resources.dictionaries != nullptr ? *resources.dictionaries : own);

  Quiet quiet(control);
  std::optional<FactScan> scan;
  std::vector<std::shared_ptr<const Segment>> spilled;
  const auto spill_run = [&](Run&& run, bool last = false) {
    spilled.push_back(spill(resources, [&](WritableFile& temporary) {
      std::move(run).write(temporary, scan->seen(), last, memory, quiet);
    }));
    // What one run frees fits the next only in part, and the rest would pile up past the budget.
    release_free_memory();
  };
  control.begin_step("read rows", facts.expected_rows, "rows");
  std::unique_ptr<Run> last =
      scan.emplace(lookups.impl(), dictionaries, memory / kCopiesOfRun, spill_run, control)
          .read(database, facts.select);
  if (spilled.empty()) {
    control.begin_step("write cuboids", cube.cuboids.size(), "cuboids");
    return std::move(*last).write(file, scan->seen(), true, memory, control);
  }
  spill_run(std::move(*last), true);
  last.reset();
  scan.reset();
  Resources left = resources;
  left.memory_bytes = memory;
  return merge_segments(cube, spilled, file, left);
}

}  // namespace cubit::build
