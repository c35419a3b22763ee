#include "measure/functions.hpp"

#include <array>
#include <cmath>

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
  return null_where_empty(input.states->finish(input.result_type), input);
}

/// DuckDB divides sums of 16-bit values as doubles and wider ones as long doubles; the last bit can differ.
template <class Real>
void divide_exact_sums(const FinishInput& input, std::span<double> averages) {
  const Column sums = input.states->finish({TypeId::kHugeInt});
  const auto unit = static_cast<double>(std::pow(10.0L, input.input_type.scale));
  for (std::size_t group = 0; group < averages.size(); ++group) {
    const Real divisor = static_cast<Real>(input.value_counts[group]) * unit;
    averages[group] = static_cast<double>(static_cast<Real>(sums.values<Int128>()[group]) / divisor);
  }
}

Column finish_average(const FinishInput& input) {
  const Type type = input.input_type;
  const bool is_float = type.layout() == Layout::kDouble;
  Column column = is_float ? input.states->finish(input.result_type)
                           : Column(input.result_type, input.value_counts.size());
  const std::span<double> averages = column.values<double>();
  if (is_float) {
    for (std::size_t group = 0; group < averages.size(); ++group) {
      averages[group] /= static_cast<double>(input.value_counts[group]);
    }
  } else if (type.id == TypeId::kSmallInt || (type.id == TypeId::kDecimal && type.precision <= 4)) {
    divide_exact_sums<double>(input, averages);
  } else {
    divide_exact_sums<long double>(input, averages);
  }
  return null_where_empty(std::move(column), input);
}

constexpr std::array<AggregateFunction, 5> kFunctions = {{
    {"count", std::nullopt, false, true, finish_count},
    {"sum", StateKind::kSum, true, true, finish_state},
    {"avg", StateKind::kSum, true, true, finish_average},
    {"min", StateKind::kMin, false, false, finish_state},
    {"max", StateKind::kMax, false, false, finish_state},
}};

}  // namespace

const AggregateFunction* find_aggregate(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &AggregateFunction::name);
  return found == kFunctions.end() ? nullptr : found;
}

}  // namespace cubit
