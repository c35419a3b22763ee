#pragma once

#include <memory>
#include <shared_mutex>
#include <vector>

#include "build/fact_columns.hpp"
#include "sql/scan.hpp"

namespace cubit::build {

/// Turns the scanned fact rows of one segment into codes, and those into runs. Joins are look-ups in the
/// branches. A run that outgrows the memory is spilled, and a new one starts.
class Intake {
 public:
  /// `resources.memory_bytes` is for cells alone. The references must outlive it.
  Intake(const FactColumns& plan, GlobalDictionaries& dictionaries, Resources resources);

  /// For one thread. With `keys_only`, it gets just the join keys, and only notes which rows those reach.
  std::unique_ptr<sql::ScanConsumer> make_consumer(bool keys_only);

  /// Says that the model's filter drops some of the segment's rows. Any thread may call this.
  void note_dropped_rows() { seen_.dropped_rows = true; }

  bool has_spilled() const { return !spilled_.empty(); }

  /// Once no consumer is left.
  Summary write(WritableFile& file) &&;

 private:
  class Consumer;

  std::size_t max_run_bytes() const;
  std::unique_ptr<Run> make_run() const;
  void spill_run(std::unique_ptr<Run> run, bool last);
  void spill_if_full();

  const FactColumns& plan_;
  GlobalDictionaries& dictionaries_;
  Resources resources_;
  Seen seen_;
  std::vector<std::shared_ptr<const Segment>> spilled_;

  /// Held shared while a batch is added, and exclusively while the run is replaced.
  std::shared_mutex run_mutex_;
  std::unique_ptr<Run> run_;
  std::size_t runs_started_ = 1;
  std::atomic<bool> full_ = false;
};

}  // namespace cubit::build
