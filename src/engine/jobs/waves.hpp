#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/jobs/plan.hpp"

namespace cubit::engine {

/// Consecutive targets that are made from one reading of the source, and published together. A segment by
/// itself pays for a plan, the threads' last rows and a commit, which outweigh a small one's work.
using Wave = std::span<const Target>;

/// Cuts targets into waves. Only those that are built anew share one. Waves start small, and grow while they
/// are quick: a slow one gains nothing by its size, holds more memory, and loses more if it fails.
class Waves {
 public:
  /// A wave has at most `most` targets. They must outlive this.
  Waves(std::span<const Target> targets, std::size_t most, std::uint64_t memory_bytes);

  /// Empty at the end.
  Wave next();

  /// Says how long the last wave took.
  void took(std::chrono::duration<double> time);

  /// All the waves, were they never to grow.
  std::vector<Wave> smallest() const;

 private:
  /// As its targets share the memory equally, a wave's size counts each as large as its largest.
  Wave wave_at(std::size_t first, std::uint64_t most_bytes) const;

  std::span<const Target> targets_;
  std::size_t most_;

  // All of the source.
  std::vector<std::uint64_t> bytes_of_target_;
  std::uint64_t most_bytes_;
  std::uint64_t least_bytes_;
  std::uint64_t next_bytes_;

  std::size_t last_start_ = 0;
  std::size_t next_start_ = 0;
};

/// The rows of all of `targets`, with one portion for each file.
std::vector<Portion> all_portions(std::span<const Target> targets);

inline TimeRange range_of(Wave wave) { return wave.front().range.hull(wave.back().range); }

}  // namespace cubit::engine
