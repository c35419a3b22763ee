#include "answers/differential/random_detours.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace cubit::test {
namespace {

/// The model's rows that pass `condition`.
std::string star_where(const RandomStar& star, const std::string& condition) {
  std::string from = "FROM fact";
  for (std::size_t i = 1; i < star.nodes.size(); ++i) {
    const Node& node = star.nodes[i];
    from += fmt::format(" {} JOIN {} {} ON {}", node.inner ? "INNER" : "LEFT", star.tables[node.table].name,
                        node.alias, node.condition);
  }
  from += " WHERE " + condition;
  for (const Term& conjunct : star.filter) {
    from += " AND " + conjunct.sql;
  }
  return from;
}

/// Rows of (key, label), whose keys are values of `term`. Some repeat, and one may be NULL.
std::string random_keys(Random& random, const Term& term) {
  std::vector<std::string> rows;
  for (int i = random.between(1, 6); i > 0; --i) {
    const bool is_null = !rows.empty() && random.percent(10);
    rows.push_back(fmt::format("({}, {})", is_null ? "NULL" : random.pick(term.constants), random.below(3)));
  }
  return "(VALUES " + join(rows, ", ") + ')';
}

/// The same, from the model's own rows.
std::string random_totals(Random& random, const RandomStar& star, const Term& term,
                          const std::vector<Term>& dimensions) {
  return fmt::format("(SELECT {}, COUNT(*) % 3 {} GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT {})", term.sql,
                     star_where(star, random_condition(random, dimensions).sql), random.between(1, 8));
}

const char* random_equality(Random& random) { return random.pick({"=", "=", "IS NOT DISTINCT FROM"}); }

/// The x of "SUM(x)", or nothing.
std::string addend_of(const Term& measure) {
  constexpr std::string_view kStart = "SUM(";
  return measure.sql.starts_with(kStart) ? measure.sql.substr(kStart.size() - 1) : "";
}

}  // namespace

Term random_subquery_test(Random& random, const RandomStar& star, const std::vector<Term>& dimensions) {
  const Term& term = random.pick(dimensions);
  const std::string keys =
      (random.percent(60) ? random_keys(random, term) : random_totals(random, star, term, dimensions)) +
      " known(key, label)";
  const std::string rows = star_where(star, random_condition(random, dimensions).sql);
  const char* negation = random.percent(30) ? "NOT " : "";
  const std::vector<std::string> tests = {
      fmt::format("({} {}IN (SELECT key FROM {}))", term.sql, negation, keys),
      fmt::format("({0} {1}IN (SELECT {0} {2}))", term.sql, negation, rows),
      fmt::format("({}EXISTS (FROM {} WHERE key {} {}))", negation, keys, random_equality(random), term.sql),
      fmt::format("((SELECT MAX(label) FROM {} WHERE key {} {}) > 0)", keys, random.pick({"=", "<"}),
                  term.sql),
      fmt::format("({0} {1} (SELECT MAX({0}) {2}))", term.sql, random.pick({"=", "<"}), rows),
  };
  return {random.pick(tests), Kind::kBoolean, term.nodes, {"true", "false"}};
}

Term random_outside_join(Random& random, const RandomStar& star, const std::vector<Term>& dimensions) {
  const Term& term = random.pick(dimensions);
  const std::string rows =
      random.percent(50) ? random_keys(random, term) : random_totals(random, star, term, dimensions);
  return {.sql = fmt::format(" {} JOIN {} outside(key, label) ON {} {} outside.key{}",
                             random.pick({"INNER", "LEFT"}), rows, term.sql,
                             random.percent(85) ? random_equality(random) : "<=",
                             random.percent(20) ? " AND outside.label > 0" : ""),
          .nodes = term.nodes};
}

Term random_rewrite(Random& random, const Term& measure, const std::vector<Term>& dimensions) {
  const std::string addend = addend_of(measure);
  if (addend.empty()) {
    return measure;
  }
  const Term test = random_condition(random, dimensions);
  const std::string pattern = random.pick({
      "SUM(CASE WHEN {1} THEN {0} END)",
      "SUM(CASE WHEN {1} THEN {0} ELSE 0 END)",
      "SUM(CASE WHEN {1} THEN 1 ELSE -{0} END)",
      "COUNT(CASE WHEN {1} THEN {0} END)",
      "AVG(CASE WHEN {1} THEN {0} END)",
      "SUM({0} * 2 + 1)",
      "SUM(3 - {0})",
      "SUM({0} * CASE WHEN {1} THEN 2 ELSE 3 END)",
      "SUM({0} * CAST({1} AS INTEGER))",
  });
  return {.sql = fmt::format(fmt::runtime(pattern), addend, test.sql), .nodes = measure.nodes | test.nodes};
}

std::string random_nesting(Random& random, const RandomStar& star, const Term& measure,
                           const std::vector<Term>& dimensions) {
  const Term& term = random.pick(dimensions);
  const std::string addend = addend_of(measure);
  if (addend.empty() || random.percent(50)) {
    const std::string correlation = fmt::format("{} {} wanted.key", term.sql, random_equality(random));
    return fmt::format("SELECT label, (SELECT {} {}) AS c2 FROM {} wanted(key, label)",
                       addend.empty() ? "COUNT(*)" : measure.sql, star_where(star, correlation),
                       random_keys(random, term));
  }
  const auto branch = [&] {
    return fmt::format("SELECT {} AS key, {} AS addend {}", term.sql, addend,
                       star_where(star, random_condition(random, dimensions).sql));
  };
  const std::string first = branch();
  return fmt::format(
      "SELECT key, SUM(addend) AS c2, COUNT(*) AS c3 FROM ({} UNION ALL {}) GROUP BY ROLLUP (key)", first,
      branch());
}

}  // namespace cubit::test
