#include "answers/differential/terms.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"

namespace cubit::test {
namespace {

struct Function {
  Kind argument;
  std::string_view pattern;
  Kind result;
};

// None of these fails on any value: whether a query reaches a bad value is up to its plan.
constexpr auto kFunctions = std::to_array<Function>({
    {Kind::kBoolean, "(NOT $)", Kind::kBoolean},
    {Kind::kBoolean, "CASE WHEN $ THEN 'yes' ELSE 'no' END", Kind::kText},
    {Kind::kBoolean, "CAST($ AS INTEGER)", Kind::kInteger},
    {Kind::kInteger, "($ % 3)", Kind::kInteger},
    {Kind::kInteger, "($ // 7)", Kind::kInteger},
    {Kind::kInteger, "coalesce($, 1)", Kind::kInteger},
    {Kind::kInteger, "nullif($, 2)", Kind::kInteger},
    {Kind::kInteger, "CAST($ AS VARCHAR)", Kind::kText},
    {Kind::kInteger, "CASE WHEN $ > 3 THEN 'high' WHEN $ > 0 THEN 'low' END", Kind::kText},
    {Kind::kFraction, "floor($)", Kind::kFraction},
    {Kind::kFraction, "abs($)", Kind::kFraction},
    {Kind::kFraction, "($ > 1)", Kind::kBoolean},
    {Kind::kText, "upper($)", Kind::kText},
    {Kind::kText, "right($, 1)", Kind::kText},
    {Kind::kText, "coalesce($, 'v1')", Kind::kText},
    {Kind::kText, "($ || '!')", Kind::kText},
    {Kind::kText, "length($)", Kind::kInteger},
    {Kind::kDate, "year($)", Kind::kInteger},
    {Kind::kDate, "dayofweek($)", Kind::kInteger},
    {Kind::kDate, "CAST(date_trunc('month', $) AS DATE)", Kind::kDate},
    {Kind::kDate, "strftime($, '%Y-%m')", Kind::kText},
    {Kind::kTimestamp, "CAST($ AS DATE)", Kind::kDate},
    {Kind::kTimestamp, "hour($)", Kind::kInteger},
    {Kind::kOther, "($ IS NULL)", Kind::kBoolean},
});

std::string random_list(Random& random, const Term& term) {
  std::vector<std::string> items = random.sample(term.constants, random.between(1, 5));
  if (random.percent(8)) {
    items.emplace_back("NULL");
  }
  return join(items, ", ");
}

std::string random_test(Random& random, const Term& term) {
  const std::string& constant = random.pick(term.constants);
  const char* negation = random.percent(30) ? "NOT " : "";
  switch (random.below(term.kind == Kind::kText ? 9 : 7)) {
    case 0:
      return fmt::format("{} IS {}NULL", term.sql, random.pick({"", "NOT "}));
    case 1:
      return fmt::format("{} {}IN ({})", term.sql, negation, random_list(random, term));
    case 2:
      return fmt::format("{0} {1}BETWEEN least({2}, {3}) AND greatest({2}, {3})", term.sql, negation,
                         constant, random.pick(term.constants));
    case 3:
      return fmt::format("{} IS {}DISTINCT FROM {}", term.sql, negation, constant);
    case 4:
      return fmt::format("{} {} {}", constant, random.pick({"=", "<", ">="}), term.sql);
    case 7:
      return fmt::format("{} {}LIKE left({}, {}) || '%'", term.sql, negation, constant, random.between(1, 3));
    case 8:
      return fmt::format("{} {}LIKE '{}'", term.sql, negation, random.pick({"v1%", "%1", "%2%", "v_", "%"}));
    default:
      return fmt::format("{} {} {}", term.sql, random.pick({"=", "<>", "<", "<=", ">", ">="}), constant);
  }
}

Term condition(std::string sql, std::uint32_t nodes) {
  return {std::move(sql), Kind::kBoolean, nodes, {"true", "false"}};
}

}  // namespace

std::string fill(std::string_view pattern, std::string_view argument) {
  std::string filled;
  for (const char letter : pattern) {
    filled += letter == '$' ? argument : std::string_view(&letter, 1);
  }
  return filled;
}

Term random_function(Random& random, const Term& term) {
  std::vector<Function> fitting;
  for (const Function& function : kFunctions) {
    if (function.argument == term.kind) {
      fitting.push_back(function);
    }
  }
  const Function& function = random.pick(fitting);
  Term result{fill(function.pattern, term.sql), function.result, term.nodes};
  for (const std::string& constant : term.constants) {
    result.constants.push_back(fill(function.pattern, constant));
  }
  return result;
}

Term random_combination(Random& random, const Term& left, const Term& right) {
  const std::uint32_t nodes = left.nodes | right.nodes;
  if (left.kind == right.kind && (left.kind == Kind::kText || left.kind == Kind::kDate) &&
      random.percent(50)) {
    return condition(fmt::format("({} {} {})", left.sql, random.pick({"=", "<", "<>"}), right.sql), nodes);
  }
  if (left.kind == Kind::kInteger && right.kind == Kind::kInteger && random.percent(70)) {
    return {
        fmt::format("({} % 5 + {} % 3)", left.sql, right.sql), Kind::kInteger, nodes, {"0", "1", "2", "4"}};
  }
  const Term test = random_comparison(random, right);
  return {fmt::format("CASE WHEN {} THEN {} END", test.sql, left.sql), left.kind, nodes, left.constants};
}

Term random_comparison(Random& random, const Term& term) {
  if (term.kind == Kind::kBoolean && random.percent(50)) {
    return term;
  }
  return condition('(' + random_test(random, term) + ')', term.nodes);
}

Term random_condition(Random& random, const std::vector<Term>& terms) {
  if (random.percent(75)) {
    const Term& term = random.pick(terms);
    return random_comparison(random, random.percent(20) ? random_function(random, term) : term);
  }
  const Term left = random_condition(random, terms);
  const Term right = random_condition(random, terms);
  const char* negation = random.percent(25) ? "NOT " : "";
  return condition(
      fmt::format("({}({} {} {}))", negation, left.sql, random.pick({"OR", "OR", "AND"}), right.sql),
      left.nodes | right.nodes);
}

}  // namespace cubit::test
