#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "measure/state_spec.hpp"

/// The SQL aggregate functions that cubes can store. measure/recipes.hpp applies them to calls.
namespace cubit {

/// COUNT(DISTINCT a, b), which skips a row that holds a NULL.
inline constexpr std::string_view kCountDistinct = "count distinct";

/// COUNT(DISTINCT (a, b)), which does not.
inline constexpr std::string_view kCountDistinctRows = "count distinct rows";

/// These are cubit's own; sql/duck/functions computes them on raw rows.
inline constexpr std::string_view kIntersectCount = "intersect_count";
inline constexpr std::string_view kApproxCountDistinct = "approx_count_distinct";
inline constexpr std::string_view kCountDistinctHll = "count_distinct_hll";
inline constexpr std::string_view kPercentileApprox = "percentile_approx";
inline constexpr std::string_view kTopN = "top_n";

/// Merges the summaries of a TOP_N measure. It has a name that SQL cannot call, as raw rows have no
/// summaries.
inline constexpr std::string_view kTopSummaries = "top_n summaries";

/// What a function's arguments are.
enum class Takes {
  kAnyValue,
  kNumber,
  kFloat,
  kQuantity,            ///< A number, a date or a time.
  kValues,              ///< One or more, in any order. A row counts only if none is NULL.
  kRow,                 ///< One or more, in any order. NULL is a value like any other.
  kValueAndConditions,  ///< Each condition picks the rows of one set of values.
  kNumberAndKeys,
};

/// A parameter that sizes a function's state.
struct Setting {
  std::string_view name;
  std::size_t position;  ///< Among the call's parameters, of which it is the last, if it is given.
  std::uint32_t min;
  std::uint32_t max;
  std::uint32_t usual;
};

/// The states of some groups from which one aggregate is finished.
struct FinishInput {
  /// For each group, the rows whose input is not NULL; empty unless the function needs them.
  std::span<const std::int64_t> value_counts;

  /// The function's own state, if it has one: once for each condition, if it takes conditions.
  std::span<const States* const> states;
  Type input_type;
  Type result_type;
  std::span<const double> parameters;
};

struct AggregateFunction {
  std::string_view name;
  std::optional<StateKind> state;
  Takes takes;

  /// Whether a repeated value changes the result, so that DISTINCT matters.
  bool counts_repeats;

  /// Gives what the raw rows would.
  Column (*finish)(const FinishInput& input);
  std::optional<Setting> setting;

  /// Whether a count of NULLs is stored ahead of its own state.
  bool needs_value_counts() const;
};

/// Null if cubes cannot store it.
const AggregateFunction* find_aggregate(std::string_view name, bool distinct = false);

/// `states` are the row count, then those of the function's Recipe.
Column finish_aggregate(const AggregateFunction& function, std::span<const States* const> states,
                        Type input_type, Type result_type, std::span<const double> parameters);

}  // namespace cubit
