#pragma once

#include <memory>
#include <string>

#include "measure/states.hpp"

namespace cubit {

/// Segment files hold these numbers, so add new ones at the end.
enum class StateKind : std::uint8_t {
  kRows,
  kNulls,
  kSum,
  kMin,
  kMax,
  kMoments,
  kIds,
  kHyperLogLog,
  kDigest,
  kTop,
};

/// Names one stored aggregate state. Measures share them: SUM(x) and AVG(x) need the same two.
struct StateSpec {
  StateKind kind = StateKind::kRows;
  std::string input;  ///< The meaning of what is aggregated; empty for the row count.
  Type input_type;

  /// A HyperLogLog's precision, a digest's compression, or how many keys a Top-N summary keeps.
  std::uint32_t setting = 0;

  friend bool operator==(const StateSpec&, const StateSpec&) = default;
};

/// States of that kind, for no cells yet.
std::unique_ptr<States> make_states(const StateSpec& spec);

}  // namespace cubit
