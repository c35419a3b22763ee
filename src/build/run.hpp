#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "build/aggregate/aggregator.hpp"
#include "build/branch.hpp"
#include "build/builder.hpp"
#include "build/encode/shared_encoder.hpp"
#include "build/inputs.hpp"
#include "build/seen_rows.hpp"

namespace cubit::build {

/// Where a dimension or a measure's input comes from: a branch, or else the scan of the fact table.
struct LookupOrigin {
  std::size_t branch;
  const LookupColumn* column;
};
std::optional<LookupOrigin> find_in_lookups(const Lookups::Impl& lookups, std::string_view meaning);

/// The fact rows that a build holds in memory, aggregated into the finest cuboids. They become one segment:
/// the build's result if there is just one run, else a spill file.
class Run {
 public:
  /// What one scanning thread keeps for this run.
  struct Thread {
    Inputs::Thread inputs;
    EncodedRows staged;
    std::uint64_t rows = 0;
    std::vector<std::optional<SharedEncoder::Client>> encoders;  ///< For each dimension of the scan.
    std::vector<Aggregator::Lane> lanes;
    std::vector<Bounds> bounds;  ///< For each state.
  };

  /// `max_bytes` is where the caller will spill it.
  Run(const Lookups::Impl& lookups, GlobalDictionaries& dictionaries, std::size_t max_bytes);

  /// Any thread may call these three.
  Thread& add_thread();
  void flush(Thread& thread);
  std::size_t bytes() const;

  /// Of a dimension that the scan gives.
  SharedEncoder& encoder(std::size_t dimension) { return *encoders_[dimension]; }

  /// Flushes, rolls up and writes every cuboid, reporting each to `control`. No thread may be adding rows.
  /// `seen` covers this run and those before it; only the `last` stores its rows.
  Summary write(WritableFile& file, const Seen& seen, bool last, std::uint64_t memory_bytes,
                Control& control) &&;

 private:
  storage::SourceFacts source_facts(const Seen& seen) const;

  const Lookups::Impl& lookups_;
  Inputs inputs_;
  std::vector<std::optional<LookupOrigin>> origins_;
  std::vector<std::unique_ptr<SharedEncoder>> encoders_;
  std::vector<std::size_t> finest_;
  std::deque<Aggregator> aggregators_;
  std::mutex adding_thread_;
  std::deque<Thread> threads_;
};

}  // namespace cubit::build
