#pragma once

#include "query/finish/cell_rows.hpp"

namespace cubit::query {

/// Some rows of a second pass, and the row of the result that each goes to.
struct Assignment {
  RowList rows;
  RowList targets;
};

/// The value of a call for each group of the scan. The call must be plain.
Column finish_plain_call(const MatchedCall& call, const Groups& groups);

/// The value of any call for each of `result_rows`.
Column finish_call(const MatchedCall& call, const CellRows& source, const Assignment& assignment,
                   std::size_t result_rows);

}  // namespace cubit::query
