#include "measure/recipes.hpp"

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubit {
namespace {

/// The more keys a Top-N summary keeps beyond those asked for, the more often its bounds prove a result.
constexpr std::uint32_t kKeysPerRank = 20;

bool takes_type(Takes takes, Type type) {
  switch (takes) {
    case Takes::kNumber:
    case Takes::kNumberAndKeys:
      return type.is_numeric() || type.id == TypeId::kBoolean;
    case Takes::kFloat:
      return type.layout() == Layout::kDouble;
    case Takes::kQuantity:
      return type.id >= TypeId::kTinyInt && type.id <= TypeId::kTimestampTz;
    default:
      return true;
  }
}

bool takes_count(Takes takes, std::size_t arguments) {
  switch (takes) {
    case Takes::kValues:
    case Takes::kRow:
      return arguments >= 1;
    case Takes::kValueAndConditions:
    case Takes::kNumberAndKeys:
      return arguments >= 2;
    default:
      return arguments == 1;
  }
}

/// Null unless the function is known and has as many arguments and parameters as it takes.
const AggregateFunction* function_of(const Call& call) {
  const AggregateFunction* function = find_aggregate(call.function, call.distinct);
  if (function == nullptr || !takes_count(function->takes, call.arguments.size())) {
    return nullptr;
  }
  const std::size_t needed = function->setting ? function->setting->position : 0;
  const std::size_t allowed = function->setting ? needed + 1 : 0;
  return call.parameters.size() >= needed && call.parameters.size() <= allowed ? function : nullptr;
}

Call call_of(const Measure& measure) {
  Call call{measure.function, measure.distinct, {}, measure.parameters};
  for (const BoundExpr& argument : measure.arguments) {
    call.arguments.push_back({argument.meaning, argument.type});
  }
  return call;
}

InputForm form_of(const AggregateFunction& function, const Call& call) {
  const bool is_keyed = function.takes == Takes::kNumberAndKeys;
  InputForm form{.numbered = function.state == StateKind::kIds};
  form.arguments.resize(function.takes == Takes::kValueAndConditions ? 1 : call.arguments.size());
  std::iota(form.arguments.begin(), form.arguments.end(), 0);
  std::ranges::sort(std::span(form.arguments).subspan(is_keyed ? 1 : 0), {},
                    [&](std::size_t index) -> const std::string& { return call.arguments[index].meaning; });
  if (is_keyed || function.takes == Takes::kRow) {
    form.tuple = TupleNulls::kKeep;
  } else if (form.arguments.size() > 1) {
    form.tuple = TupleNulls::kSpread;
  }
  return form;
}

Operand input_of(const InputForm& form, const Call& call) {
  if (!form.tuple) {
    return call.arguments.front();
  }
  std::string meaning = form.tuple == TupleNulls::kKeep ? "row of" : "all of";
  for (const std::size_t index : form.arguments) {
    meaning += ' ' + quote_text(call.arguments[index].meaning);
  }
  return {std::move(meaning), {TypeId::kBlob}};
}

Storage storage_of(const AggregateFunction& function, const Call& call) {
  Storage storage{form_of(function, call)};
  const auto [meaning, type] = input_of(storage.input, call);
  if (function.needs_value_counts()) {
    storage.states.push_back({StateKind::kNulls, meaning, type});
  }
  const std::uint32_t setting = setting_of(function, call.parameters);
  if (function.state == StateKind::kTop) {
    storage.states.push_back({StateKind::kTop, meaning, call.arguments.front().type, setting * kKeysPerRank});
  } else if (function.state) {
    storage.states.push_back({*function.state, meaning, type, setting});
  }
  return storage;
}

bool names_its_setting(const AggregateFunction& function, const Call& call) {
  return function.setting && call.parameters.size() > function.setting->position;
}

/// `wanted` is what a measure declared just like the call would store.
std::optional<Recipe> recipe_from(const Measure& measure, const AggregateFunction& function, const Call& call,
                                  const Storage& wanted) {
  const AggregateFunction& declared = *find_aggregate(measure.function, measure.distinct);
  std::vector<StateSpec> stored = storage_of(declared, call_of(measure)).states;
  if (stored.back().input != wanted.states.back().input) {
    return std::nullopt;
  }
  if (!function.state && declared.needs_value_counts()) {
    return Recipe{&function, wanted.states, &measure};
  }
  if (declared.state == function.state &&
      (!names_its_setting(function, call) || stored.back().setting >= wanted.states.back().setting)) {
    return Recipe{&function, std::move(stored), &measure};
  }
  if (function.state == StateKind::kHyperLogLog && declared.state == StateKind::kIds) {
    return Recipe{&declared, std::move(stored), &measure};
  }
  if (function.name == kCountDistinct && declared.name == kCountDistinctHll) {
    return Recipe{.function = &declared, .states = std::move(stored), .measure = &measure, .stands_in = true};
  }
  return std::nullopt;
}

std::uint32_t accuracy_of(const Recipe& recipe) {
  return recipe.function->setting ? recipe.states.back().setting : UINT32_MAX;
}

}  // namespace

std::uint32_t setting_of(const AggregateFunction& function, std::span<const double> parameters) {
  if (!function.setting) {
    return 0;
  }
  const auto [name, position, min, max, usual] = *function.setting;
  const double given = position < parameters.size() ? parameters[position] : usual;
  if (given < min || given > max || std::floor(given) != given) {
    throw UserError(ErrorCode::kInvalidDefinition,
                    "The {} of {}() must be a whole number from {} to {}, not {}.", name, function.name, min,
                    max, given);
  }
  return static_cast<std::uint32_t>(given);
}

Storage storage_of(const Measure& measure) {
  if (measure.arguments.empty() && measure.function == "count_star") {
    return {};
  }
  const Call call = call_of(measure);
  const AggregateFunction* function = function_of(call);
  if (function == nullptr || (measure.distinct && function->counts_repeats)) {
    throw UserError(ErrorCode::kUnsupported,
                    "A cube cannot store {}. Its measures are SUM, COUNT, MIN, MAX, AVG, the variances and "
                    "standard deviations, COUNT(DISTINCT ...), APPROX_COUNT_DISTINCT, COUNT_DISTINCT_HLL, "
                    "PERCENTILE_APPROX and TOP_N; other aggregates run on the raw rows.",
                    measure.name);
  }
  if (function->takes == Takes::kValueAndConditions) {
    throw UserError(ErrorCode::kUnsupported,
                    "A cube cannot store {}. Declare COUNT(DISTINCT ...) of its first argument, and make its "
                    "second a dimension: that answers it for any list.",
                    measure.name);
  }
  if (const Type type = measure.arguments.front().type; !takes_type(function->takes, type)) {
    throw UserError(ErrorCode::kUnsupported,
                    "A cube cannot store {}: its argument is a {}. Cast it to a number.", measure.name,
                    type.name());
  }
  return storage_of(*function, call);
}

bool is_computable(const Call& call) {
  const AggregateFunction* function = function_of(call);
  return function != nullptr && function->name != kTopN &&
         takes_type(function->takes, call.arguments.front().type);
}

std::optional<Recipe> recipe_from_measures(const Call& call, std::span<const Measure> measures) {
  const AggregateFunction* function = function_of(call);
  if (!is_computable(call) || (call.distinct && function->counts_repeats)) {
    return std::nullopt;
  }
  const Storage wanted = storage_of(*function, call);
  std::optional<Recipe> best;
  for (const Measure& measure : measures) {
    if (std::ranges::count(measure.arguments, call.arguments.front().meaning, &BoundExpr::meaning) > 0) {
      std::optional<Recipe> recipe = recipe_from(measure, *function, call, wanted);
      if (recipe && (!best || accuracy_of(*recipe) > accuracy_of(*best))) {
        best = std::move(recipe);
      }
    }
  }
  return best;
}

std::optional<Recipe> recipe_from_values(const Call& call) {
  const AggregateFunction* function = function_of(call);
  if (!is_computable(call) || call.arguments.size() != 1 || function->takes == Takes::kRow) {
    return std::nullopt;
  }
  if (function->takes == Takes::kValues) {
    const AggregateFunction& count = *find_aggregate("count");
    return Recipe{.function = &count, .states = storage_of(count, call).states, .distinct_values = true};
  }
  return Recipe{.function = function,
                .states = storage_of(*function, call).states,
                .distinct_values = call.distinct && function->counts_repeats};
}

}  // namespace cubit
