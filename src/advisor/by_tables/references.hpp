#pragma once

#include <span>
#include <string>
#include <vector>

#include "advisor/design/profiler.hpp"

namespace cubit::advisor {

/// A column whose values are found in a unique column of another table.
struct Reference {
  std::string table;
  std::string column;
  std::string lookup;
  std::string key;
  double matched = 0;  ///< The share of the table's rows that find one.
};

/// At most one for each column of `tables`.
std::vector<Reference> find_references(Profiler& profiler, std::span<const std::string> tables);

}  // namespace cubit::advisor
