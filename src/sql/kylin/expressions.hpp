#pragma once

#include <cstddef>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql::kylin {

using ParsedPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

/// Gives one node Kylin's meaning. Its children must have been rewritten already. Its alias is kept.
void rewrite_node(ParsedPtr& expression);

/// Makes NULL sort as the greatest value, where the order does not say.
void order_nulls(duckdb::vector<duckdb::OrderByNode>& orders);

/// For a CASE over string literals of several lengths, the longest, to which Kylin pads them all; else 0.
std::size_t padded_width(const duckdb::ParsedExpression& expression);

}  // namespace cubit::sql::kylin
