#pragma once

#include "query/scan/code_set.hpp"
#include "query/scan/value_list.hpp"

namespace cubit::query {

/// The codes for which `filter`, which reads only the dimension of `dictionary`, is true.
/// Comparisons with constants, IN lists and prefixes are binary searches; DuckDB evaluates anything else.
CodeSet passing_codes(const CellExpr& filter, const storage::Dictionary& dictionary,
                      const ScanContext& context);

}  // namespace cubit::query
