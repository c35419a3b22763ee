#include "measure/functions.hpp"

#include <array>

#include "measure/averages.hpp"
#include "measure/collections/digests.hpp"
#include "measure/collections/hyperloglogs.hpp"
#include "measure/collections/id_sets.hpp"
#include "measure/counts.hpp"
#include "measure/moments.hpp"

namespace cubit {
namespace {

Column null_where_empty(Column column, const FinishInput& input) {
  for (std::size_t group = 0; group < column.size(); ++group) {
    if (input.value_counts[group] == 0) {
      column.set_null(group);
    }
  }
  return column;
}

Column finish_count(const FinishInput& input) {
  Column column(input.result_type, input.value_counts.size());
  std::ranges::copy(input.value_counts, column.values<std::int64_t>().begin());
  return column;
}

Column finish_state(const FinishInput& input) {
  return null_where_empty(input.states.front()->finish(input.result_type), input);
}

Column finish_average(const FinishInput& input) {
  const Type type = input.input_type;
  const bool is_float = type.layout() == Layout::kDouble;
  Column column = is_float ? input.states.front()->finish(input.result_type)
                           : Column(input.result_type, input.value_counts.size());
  const std::span<double> averages = column.values<double>();
  if (is_float) {
    for (std::size_t group = 0; group < averages.size(); ++group) {
      averages[group] /= static_cast<double>(input.value_counts[group]);
    }
  } else {
    const Column sums = input.states.front()->finish({TypeId::kHugeInt});
    for (std::size_t group = 0; group < averages.size(); ++group) {
      averages[group] = exact_average(sums.values<Int128>()[group], input.value_counts[group], type);
    }
  }
  return null_where_empty(std::move(column), input);
}

template <Spread kSpread>
Column finish_spread(const FinishInput& input) {
  return spread_of(*input.states.front(), kSpread);
}

Column finish_as_is(const FinishInput& input) { return input.states.front()->finish(input.result_type); }

Column finish_intersection(const FinishInput& input) { return count_common_ids(input.states); }

Column finish_quantile(const FinishInput& input) {
  return quantiles_of(*input.states.front(), input.parameters.front(), input.input_type, input.result_type);
}

using enum StateKind;
using enum Takes;

constexpr Setting kPrecision{"precision", 0, kMinPrecision, kMaxPrecision, 14};
constexpr Setting kCompression{"compression", 1, 10, 10'000, 100};
constexpr Setting kRanks{"number of rows", 0, 1, 10'000, 100};

constexpr auto kFunctions = std::to_array<AggregateFunction>({
    {"count", std::nullopt, kAnyValue, true, finish_count},
    {"sum", kSum, kNumber, true, finish_state},
    {"avg", kSum, kNumber, true, finish_average},
    {"min", kMin, kAnyValue, false, finish_state},
    {"max", kMax, kAnyValue, false, finish_state},
    {"variance", kMoments, kFloat, true, finish_spread<Spread::kSampleVariance>},
    {"var_samp", kMoments, kFloat, true, finish_spread<Spread::kSampleVariance>},
    {"var_pop", kMoments, kFloat, true, finish_spread<Spread::kVariance>},
    {"stddev", kMoments, kFloat, true, finish_spread<Spread::kSampleDeviation>},
    {"stddev_samp", kMoments, kFloat, true, finish_spread<Spread::kSampleDeviation>},
    {"stddev_pop", kMoments, kFloat, true, finish_spread<Spread::kDeviation>},
    {"sem", kMoments, kFloat, true, finish_spread<Spread::kErrorOfMean>},
    {kCountDistinct, kIds, kValues, false, finish_as_is},
    {kCountDistinctRows, kIds, kRow, false, finish_as_is},
    {kIntersectCount, kIds, kValueAndConditions, false, finish_intersection},
    {kApproxCountDistinct, kHyperLogLog, kValues, false, finish_as_is, kPrecision},
    {kCountDistinctHll, kHyperLogLog, kValues, false, finish_as_is, kPrecision},
    {"approx_quantile", kDigest, kQuantity, true, finish_quantile, kCompression},
    {kPercentileApprox, kDigest, kQuantity, true, finish_quantile, kCompression},
    {kTopN, kTop, kNumberAndKeys, true, finish_as_is, kRanks},
    {kTopSummaries, kTop, kNumberAndKeys, true, finish_as_is, kRanks},
});

}  // namespace

bool AggregateFunction::needs_value_counts() const { return !state || *state <= kMax; }

const AggregateFunction* find_aggregate(std::string_view name, bool distinct) {
  const auto* found = std::ranges::find(kFunctions, distinct && name == "count" ? kCountDistinct : name,
                                        &AggregateFunction::name);
  return found == kFunctions.end() ? nullptr : found;
}

Column finish_aggregate(const AggregateFunction& function, std::span<const States* const> states,
                        Type input_type, Type result_type, std::span<const double> parameters) {
  FinishInput input{{}, states.subspan(1), input_type, result_type, parameters};
  Buffer<std::int64_t> without_nulls;
  if (function.needs_value_counts()) {
    input.states = states.subspan(2);
    input.value_counts = counts_of(*states[0]);
    if (const std::span<const std::int64_t> nulls = counts_of(*states[1]); !nulls.empty()) {
      std::ranges::transform(input.value_counts, nulls, without_nulls.extend(nulls.size()), std::minus());
      input.value_counts = without_nulls;
    }
  }
  return function.finish(input);
}

}  // namespace cubit
