#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "answers/differential/terms.hpp"
#include "support/random.hpp"

/// Recipes for columns of random values. To test another type, add a line to a table in random_column.cpp.
namespace cubit::test {

/// Values of one type, numbered by a rank from 0.
struct Domain {
  std::string type;
  Kind kind = Kind::kOther;
  std::string value;                  ///< SQL for the value of rank `$`.
  std::vector<std::string> extremes;  ///< Literals that may stand in for the first ranks.
};

struct RandomColumn {
  std::string name;
  Domain domain;
  int values = 1;  ///< How many ranks it takes.

  /// SQL for the rank of row `i`, given a number `$` that is as good as random. Both are BIGINTs from 0.
  std::string rank;
  int null_percent = 0;

  /// SQL for the value of row `i`. Each `salt` gives other values.
  std::string sql(int salt) const;

  /// SQL for the value of the rank that `rank_sql` gives.
  std::string value_of(std::string_view rank_sql) const;
};

/// A domain in which no two ranks have the same value.
Domain random_key_domain(Random& random);

/// A column of up to `values` of `domain`: uniform, skewed or in runs, and with or without NULLs.
RandomColumn random_column(Random& random, std::string name, Domain domain, int values);

/// Of any type that a dimension can have.
RandomColumn random_attribute(Random& random, std::string name, int values);

/// Numbers whose sums are exact in any order, and whose products do not overflow.
RandomColumn random_amount(Random& random, std::string name);

}  // namespace cubit::test
