#pragma once

#include "query/finish/cell_rows.hpp"

namespace cubit::query {

/// For each of some rows, the sum of an expression over the fact rows behind it, and how many have a value.
struct LinearSums {
  Column sums;
  Buffer<std::int64_t> value_counts;
};

/// Finds each cell's slopes by evaluating the expression at the variables' means and one unit beyond.
/// Throws UserError(kEvaluation) where the sums do not decide the answer: when an expression of several
/// variables meets a NULL, floating-point terms cancel or are not finite, or a fact row may overflow.
LinearSums sum_linear(const Linear& linear, const CellRows& source, const RowList& rows);

}  // namespace cubit::query
