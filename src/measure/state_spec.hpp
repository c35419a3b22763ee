#pragma once

#include <memory>
#include <string>

#include "measure/states.hpp"

namespace cubit {

/// Segment files hold these numbers, so add new ones at the end.
enum class StateKind : std::uint8_t { kRows, kNulls, kSum, kMin, kMax };

/// Names one stored aggregate state. Measures share them: SUM(x) and AVG(x) need the same two.
struct StateSpec {
  StateKind kind = StateKind::kRows;
  std::string input;  ///< The meaning of the aggregated expression; empty for the row count.
  Type input_type;

  friend bool operator==(const StateSpec&, const StateSpec&) = default;
};

std::unique_ptr<States> make_states(const StateSpec& spec);

}  // namespace cubit
