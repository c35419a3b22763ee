#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "measure/state_spec.hpp"

namespace cubit {

/// The states of some groups from which one aggregate of one input is finished.
struct FinishInput {
  /// For each group, the rows whose input is not NULL.
  std::span<const std::int64_t> value_counts;

  /// Null if the function has no state of its own.
  const States* states = nullptr;
  Type input_type;
  Type result_type;
};

/// A SQL aggregate function of one argument that cubes can store.
struct AggregateFunction {
  std::string_view name;
  std::optional<StateKind> state;
  bool numbers_only;

  /// Whether a repeated value changes the result, so that DISTINCT matters.
  bool counts_repeats;

  /// Gives what DuckDB would for the raw rows.
  Column (*finish)(const FinishInput& input);

  /// What a cube stores for it, beside the row count: the NULL count, then its own state if it has one.
  std::vector<StateSpec> states(const std::string& input, Type type) const {
    std::vector<StateSpec> specs{{StateKind::kNulls, input, type}};
    if (state) {
      specs.push_back({*state, input, type});
    }
    return specs;
  }

  bool accepts(Type input) const {
    return !numbers_only || input.is_numeric() || input.id == TypeId::kBoolean;
  }
};

/// Null if cubes cannot store it.
const AggregateFunction* find_aggregate(std::string_view name);

}  // namespace cubit
