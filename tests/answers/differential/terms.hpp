#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/random.hpp"

/// Random scalar SQL. To test another function, add a line to a table in terms.cpp.
namespace cubit::test {

/// Types, as far as they differ in what can be done with them.
enum class Kind : std::uint8_t { kBoolean, kInteger, kFraction, kText, kDate, kTimestamp, kOther };

/// A column of a star, or an expression over its columns.
struct Term {
  std::string sql;
  Kind kind = Kind::kOther;
  std::uint32_t nodes = 0;             ///< A bit for each of the star's nodes that it reads.
  std::vector<std::string> constants;  ///< Values of its type, most of which it takes.

  bool is_number() const { return kind == Kind::kInteger || kind == Kind::kFraction; }
};

/// `pattern` with each `$` replaced by `argument`.
std::string fill(std::string_view pattern, std::string_view argument);

/// A function of `term`.
Term random_function(Random& random, const Term& term);

/// A function of both.
Term random_combination(Random& random, const Term& left, const Term& right);

/// A test of `term` against constants.
Term random_comparison(Random& random, const Term& term);

/// Comparisons of some of `terms`, joined by AND, OR and NOT.
Term random_condition(Random& random, const std::vector<Term>& terms);

}  // namespace cubit::test
