#pragma once

#include <string>
#include <vector>

#include "answers/differential/random_column.hpp"
#include "answers/differential/terms.hpp"
#include "support/random.hpp"
#include "support/reference_database.hpp"

namespace cubit::test {

struct RandomTable {
  std::string name;
  std::vector<RandomColumn> columns;  ///< A lookup's key comes first, and the fact table's partition column.
  int key_columns = 0;
  int rows = 0;
};

/// One use of a table in the model.
struct Node {
  int table = 0;
  std::string alias;
  int parent = -1;
  bool inner = true;
  std::string condition;
};

/// A random star or snowflake: tables, and a model over them named `star`.
struct RandomStar {
  /// `reference` only works out constants.
  RandomStar(Random& random, ReferenceDatabase& reference, bool partitioned);

  std::string model_yaml() const;

  std::vector<RandomTable> tables;  ///< The fact table first.
  std::vector<Node> nodes;          ///< The fact table first; a parent before its children.
  bool partitioned;
  std::string partition_format;  ///< Empty for the default.
  std::vector<Term> filter;      ///< Conjuncts.
  int wanted_dimensions = 0;     ///< How many suit a cube over it.

  std::vector<Term> attributes;  ///< Columns to group and filter by; the partition column, if any, first.
  std::vector<Term> amounts;     ///< Columns to add up.
};

/// The rank of the partition column's values counts days. This is the date of one, as a user types it.
std::string date_of_day(int day);

/// Rows fall on the days before this one.
inline constexpr int kDays = 45;

}  // namespace cubit::test
