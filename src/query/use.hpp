#pragma once

#include <cstdint>
#include <vector>

#include "query/match.hpp"

namespace cubit::query {

/// What a match reads of its cube's dimensions, with a bit for each.
struct Use {
  std::uint64_t grouped = 0;  ///< Needed in the cuboid, and not only as a filter to seek by.
  std::uint64_t equal = 0;    ///< Filtered by =, IN or IS NULL.
  std::uint64_t ranged = 0;   ///< Filtered in any other way.
};

Use use_of(const Match& match);

/// Whether a filter names the values that pass it.
bool picks_values(const sql::Expr& filter);

/// A result of `aggregation` that has no rows.
std::vector<Column> no_rows_of(const sql::Aggregation& aggregation);

}  // namespace cubit::query
