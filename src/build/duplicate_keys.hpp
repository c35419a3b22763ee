#pragma once

#include <vector>

#include "build/model_sql.hpp"
#include "sql/database.hpp"
#include "storage/format.hpp"

namespace cubit::build {

/// The joins of a branch that are declared one-to-many and whose keys do repeat. If there are any, the branch
/// cannot be a look-up, and DuckDB joins it in the scan.
/// Throws UserError(kDuplicateKey) if a key repeats in any other table behind the branch's first.
std::vector<storage::RepeatingJoin> find_repeating_joins(sql::Database& database, const BoundModel& model,
                                                         const ModelSql& sql, int branch, Control& control);

/// Throws UserError(kDuplicateKey) for one row of the first columns of `keys`.
[[noreturn]] void refuse_duplicate_key(const ModelNode& node, std::span<const Column> keys, std::size_t row);

/// "country = 'NO' and id = 7": one row of the first columns of `keys`, for messages.
std::string describe_key(const ModelNode& node, std::span<const Column> keys, std::size_t row);

}  // namespace cubit::build
