#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/functions.hpp"
#include "measure/tuples.hpp"
#include "model/bound.hpp"

/// The one place that decides which states a declared measure stores, and which states answer a call.
namespace cubit {

struct Operand {
  std::string meaning;
  Type type;
};

/// An aggregate call, as sql::AggregateCall has it, with the meanings of its arguments.
struct Call {
  std::string_view function;
  bool distinct = false;
  std::vector<Operand> arguments;
  std::span<const double> parameters;
};

/// How a measure's arguments make the one column that its states take.
struct InputForm {
  std::vector<std::size_t> arguments;  ///< Indexes into the measure's. One, unless they make a tuple.
  std::optional<TupleNulls> tuple;

  /// Whether the states take the values' ids in a global dictionary, in place of the values.
  bool numbered = false;

  friend bool operator==(const InputForm&, const InputForm&) = default;
};

/// What a cube stores for a measure, beside the row count.
struct Storage {
  InputForm input;
  std::vector<StateSpec> states;
};

/// Throws UserError(kUnsupported or kInvalidDefinition), saying what a cube can store, if it cannot store
/// this.
Storage storage_of(const Measure& measure);

/// How to compute a call: merge `states`, then pass them to `finish_aggregate` with `function`.
struct Recipe {
  const AggregateFunction* function = nullptr;
  std::vector<StateSpec> states;

  /// The measure that stores the states; null if they are to be made from the argument's values.
  const Measure* measure = nullptr;

  /// Whether each distinct value is to be added once, rather than once for each of its rows.
  bool distinct_values = false;

  /// Whether it estimates although the call asks for an exact answer, as the measure's declaration allows.
  bool stands_in = false;
};

/// Whether any cube could compute the call.
bool is_computable(const Call& call);

/// The most accurate way to compute a call from stored measures. If its function takes conditions, `states`
/// are merged once for each, over the cells that meet it.
std::optional<Recipe> recipe_from_measures(const Call& call, std::span<const Measure> measures);

/// The way to compute a call of one argument from that argument's values and their numbers of rows.
std::optional<Recipe> recipe_from_values(const Call& call);

/// The size of state that a call asks for, or the usual one. Throws UserError(kInvalidDefinition) if that is
/// out of range.
std::uint32_t setting_of(const AggregateFunction& function, std::span<const double> parameters);

}  // namespace cubit
