#include "query/finish/linear_sums.hpp"

#include <cmath>

#include "measure/counts.hpp"
#include "query/finish/overflow.hpp"

namespace cubit::query {
namespace {

[[noreturn]] void undecided() {
  throw UserError(ErrorCode::kEvaluation, "The stored sums do not decide the sum of this expression.");
}

Int128 integer_at(const Column& column, std::size_t row) {
  return column.type().layout() == Layout::kInt64 ? column.values<std::int64_t>()[row]
                                                  : column.values<Int128>()[row];
}

/// total += (high - low) * times.
void add_multiple(Column& totals, std::size_t row, const Column& high, const Column* low, Int128 times) {
  if (totals.type().layout() == Layout::kDouble) {
    const double value = high.values<double>()[row] - (low != nullptr ? low->values<double>()[row] : 0);
    if (!std::isfinite(value)) {
      undecided();
    }
    totals.values<double>()[row] += value * static_cast<double>(times);
    return;
  }
  Int128 value = integer_at(high, row);
  Int128& total = totals.values<Int128>()[row];
  if ((low != nullptr && __builtin_sub_overflow(value, integer_at(*low, row), &value)) ||
      __builtin_mul_overflow(value, times, &value) || __builtin_add_overflow(total, value, &total)) {
    undecided();
  }
}

/// A variable in each row: how many of its fact rows have a value, their mean, and for exact numbers, whose
/// mean is cut to a whole number of units, the units that this leaves over.
struct VariableRows {
  VariableRows(const Linear::Variable& variable, const CellRows& source, const RowList& cells)
      : means(variable.nodes.front()->type, cells.size()),
        value_counts(cells.size()),
        left_over(cells.size(), 0) {
    const std::span<const std::int64_t> rows = counts_of(source.states(0));
    const std::span<const std::int64_t> nulls = counts_of(source.states(variable.nulls));
    const bool is_float = means.type().layout() == Layout::kDouble;
    const Column sums =
        variable.sum ? source.states(*variable.sum).finish({is_float ? TypeId::kDouble : TypeId::kHugeInt})
                     : Column();
    for (std::size_t row = 0; row < cells.size(); ++row) {
      value_counts[row] = rows[cells[row]] - (nulls.empty() ? 0 : nulls[cells[row]]);
      has_nulls |= value_counts[row] < rows[cells[row]];
      const std::int64_t count = std::max<std::int64_t>(value_counts[row], 1);
      if (is_float) {
        means.values<double>()[row] =
            variable.sum ? sums.values<double>()[cells[row]] / static_cast<double>(count) : 0;
      } else {
        const Int128 sum = variable.sum ? sums.values<Int128>()[cells[row]] : 0;
        set(means, row, sum / count);
        left_over[row] = static_cast<std::int64_t>(sum % count);
      }
    }
  }

  static void set(Column& column, std::size_t row, Int128 value) {
    if (column.type().layout() == Layout::kInt64) {
      column.values<std::int64_t>()[row] = static_cast<std::int64_t>(value);
    } else {
      column.values<Int128>()[row] = value;
    }
  }

  /// The means, moved a unit toward what is left over. That is still among the values of the column.
  Column stepped() const {
    Column moved(means.type(), means.size());
    for (std::size_t row = 0; row < means.size(); ++row) {
      set(moved, row, integer_at(means, row) + (left_over[row] > 0 ? 1 : left_over[row] < 0 ? -1 : 0));
    }
    return moved;
  }

  Column zeros() const {
    Column zeros(means.type(), means.size());
    with_layout(means.type().layout(), [&]<class T>() { std::ranges::fill(zeros.values<T>(), T{}); });
    return zeros;
  }

  Column all_null() const {
    Column nulls(means.type(), means.size());
    for (std::size_t row = 0; row < means.size(); ++row) {
      nulls.set_null(row);
    }
    return nulls;
  }

  Column means;
  Buffer<std::int64_t> value_counts;
  Buffer<std::int64_t> left_over;
  bool has_nulls = false;
};

/// Where a subtraction leaves little of a variable, the rounding of its mean is more than the last digits.
void refuse_cancellation(const Column& at_mean, const Column& at_zero,
                         std::span<const std::int64_t> value_counts) {
  constexpr double kMaxLoss = 1024;
  for (std::size_t row = 0; row < value_counts.size(); ++row) {
    if (value_counts[row] > 1 &&
        std::abs(at_zero.values<double>()[row]) > kMaxLoss * std::abs(at_mean.values<double>()[row])) {
      undecided();
    }
  }
}

}  // namespace

LinearSums sum_linear(const Linear& linear, const CellRows& source, const RowList& rows) {
  const RowList cells = source.cells_of(Rows::list(rows));
  std::vector<VariableRows> variables;
  for (const Linear::Variable& variable : linear.variables) {
    if (variables.emplace_back(variable, source, cells).has_nulls && linear.variables.size() > 1) {
      undecided();
    }
  }
  std::vector<Column> operands;
  for (const CellExpr& operand : linear.operands) {
    operands.push_back(source.evaluate(operand, Rows::list(rows)));
  }
  if (!cannot_overflow(linear, operands, source.context())) {
    undecided();
  }
  // With every variable at its mean, but for `changed`.
  const auto evaluate = [&](std::size_t changed, const Column& values) {
    std::vector<sql::Input> inputs;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      inputs.push_back({linear.operands[i].expr, &operands[i]});
    }
    for (std::size_t i = 0; i < variables.size(); ++i) {
      for (const sql::Expr* node : linear.variables[i].nodes) {
        inputs.push_back({node, i == changed ? &values : &variables[i].means});
      }
    }
    return source.context().evaluator.evaluate(*linear.expr, inputs, rows.size());
  };

  const bool is_float = linear.expr->type.layout() == Layout::kDouble;
  LinearSums result{Column({is_float ? TypeId::kDouble : TypeId::kHugeInt}, rows.size()), {rows.size(), 0}};
  with_layout(result.sums.type().layout(),
              [&]<class T>() { std::ranges::fill(result.sums.values<T>(), T{}); });
  const auto add_rows = [&](const Column& values, auto count_of) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (const std::int64_t count = count_of(row); count > 0 && !values.is_null(row)) {
        result.value_counts[row] += count;
        add_multiple(result.sums, row, values, nullptr, count);
      }
    }
  };
  const VariableRows& first = variables.front();
  const Column at_means = evaluate(0, first.means);
  add_rows(at_means, [&](std::size_t row) { return first.value_counts[row]; });
  if (first.has_nulls) {
    add_rows(evaluate(0, first.all_null()), [&, all = counts_of(source.states(0))](std::size_t row) {
      return all[cells[row]] - first.value_counts[row];
    });
  }
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (is_float) {
      refuse_cancellation(at_means, evaluate(i, variables[i].zeros()), variables[i].value_counts);
    }
    const Buffer<std::int64_t>& left_over = variables[i].left_over;
    if (std::ranges::any_of(left_over, std::identity())) {
      const Column stepped = evaluate(i, variables[i].stepped());
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (left_over[row] != 0) {
          add_multiple(result.sums, row, stepped, &at_means, std::abs(left_over[row]));
        }
      }
    }
  }
  return result;
}

}  // namespace cubit::query
