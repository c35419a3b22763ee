#pragma once

#include <string>
#include <vector>

#include "source/databases/dialect.hpp"

/// The values and queries of the conformance test.
namespace cubit::source::databases {

/// The values of one kind, as text. The table has them in the columns `a_kind` and `b_kind`.
struct Specimens {
  std::string kind;
  Type type;
  std::vector<std::string> usual;  ///< No function overflows on these.
  std::vector<std::string> extremes;
};

/// Of the kinds for which the dialect has a `column`.
std::vector<Specimens> specimens_for(const DatabaseDialect& dialect);

/// SELECTs from the table t, with {} where a condition on its rows goes. Together they use each comparison of
/// each kind, and each rule under the dialect's `functions`.
std::vector<std::string> queries_for(const DatabaseDialect& dialect, const std::vector<Specimens>& specimens);

}  // namespace cubit::source::databases
