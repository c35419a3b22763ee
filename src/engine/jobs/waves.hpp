#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/jobs/plan.hpp"

namespace cubit::engine {

/// Consecutive targets that are made from one reading of the source, and published together. A segment by
/// itself pays for a plan, the threads' last rows and a commit, which outweigh a small one's work.
using Wave = std::span<const Target>;

/// Only targets that are built anew share a wave, at most `most` of them. As they share the memory equally,
/// a wave's size counts each as large as its largest.
std::vector<Wave> cut_into_waves(std::span<const Target> targets, std::size_t most,
                                 std::uint64_t memory_bytes);

/// The rows of all of `targets`, with one portion for each file.
std::vector<Portion> all_portions(std::span<const Target> targets);

inline TimeRange range_of(Wave wave) { return wave.front().range.hull(wave.back().range); }

}  // namespace cubit::engine
