#include "answers/differential/random_query.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "answers/differential/random_detours.hpp"
#include "base/text.hpp"

namespace cubit::test {
namespace {

/// Names the outputs c1, c2, ...
std::string select_list(std::vector<std::string> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] += fmt::format(" AS c{}", i + 1);
  }
  return join(outputs, ", ");
}

class QueryWriter {
 public:
  QueryWriter(Random& random, const RandomStar& star, const RandomCube& cube)
      : random_(random), star_(star), cube_(cube), dimensions_(cube.random_cuboid(random)) {}

  RandomQuery write() {
    if (strays()) {
      dimensions_ = {random_.pick(dimensions_), random_.pick(star_.attributes), random_.pick(star_.amounts)};
    }
    choose_groups();
    choose_conditions();
    if (cube_.ranking() && random_.percent(15)) {
      query_.sql = leaders(*cube_.ranking());
      return query_;
    }
    if (random_.percent(5)) {
      query_.sql = random_nesting(random_, star_, random_.pick(cube_.measures()), dimensions_);
      return query_;
    }
    if (random_.percent(12)) {
      join_outside();
    }
    query_.sql = !groups_.empty() && random_.percent(8) ? distinct() : aggregation();
    return query_;
  }

 private:
  /// Now and then true: the caller then leaves what the cube holds.
  bool strays() {
    const bool now = random_.percent(3);
    query_.fits_cube = query_.fits_cube && !now;
    return now;
  }

  const std::string& use(const Term& term) {
    nodes_ |= term.nodes;
    return term.sql;
  }

  Term vary(const Term& dimension) {
    if (random_.percent(15)) {
      return random_function(random_, dimension);
    }
    return random_.percent(8) ? random_combination(random_, dimension, random_.pick(dimensions_)) : dimension;
  }

  void choose_groups() {
    for (const Term& dimension : random_.sample(dimensions_, random_.pick({0, 1, 1, 1, 2, 2, 3, 20}))) {
      const std::string group = use(vary(dimension));
      if (std::ranges::find(groups_, group) == groups_.end()) {
        groups_.push_back(group);
      }
    }
  }

  void choose_conditions() {
    for (int i = random_.pick({0, 0, 1, 1, 1, 2, 3}); i > 0; --i) {
      conditions_.push_back(use(random_condition(random_, dimensions_)));
    }
    if (random_.percent(12)) {
      conditions_.push_back(use(random_subquery_test(random_, star_, dimensions_)));
    }
    for (const Term& conjunct : star_.filter) {
      if (!strays()) {
        conditions_.push_back(use(conjunct));
      }
    }
  }

  void join_outside() {
    outside_join_ = use(random_outside_join(random_, star_, dimensions_));
    if (random_.percent(50)) {
      groups_.emplace_back(kOutsideLabel);
    }
  }

  /// Now and then a further condition for the ON of `node`, over it and the fact table.
  std::string more_on(std::size_t node) {
    const Term test = random_condition(random_, dimensions_);
    return (test.nodes & ~(1U | 1U << node)) == 0 && random_.percent(15) ? " AND " + test.sql : "";
  }

  std::string aggregate() {
    std::string call;
    const int choice = random_.below(10);
    if (choice < 2) {
      call = "COUNT(*)";
    } else if (choice < 4) {
      call = use(random_aggregate(random_,
                                  strays() ? random_.pick(star_.amounts) : vary(random_.pick(dimensions_))));
    } else if (choice < 6) {
      call = use(random_rewrite(random_, random_.pick(cube_.measures()), dimensions_));
    } else {
      call = use(random_.pick(cube_.measures()));
    }
    return random_.percent(12) ? call + " FILTER (WHERE " + use(random_condition(random_, dimensions_)) + ')'
                               : call;
  }

  /// Joins the nodes used so far and sometimes others, not always in the way that the model does.
  std::string from_and_where() {
    for (std::size_t i = star_.nodes.size() - 1; i > 0; --i) {
      if ((nodes_ >> i & 1) != 0 || random_.percent(25)) {
        nodes_ |= 1U << i | 1U << star_.nodes[i].parent;
      }
    }
    const bool with_commas = outside_join_.empty() && random_.percent(20);
    std::string from = "FROM fact";
    std::vector<std::string> conditions = conditions_;
    for (std::size_t i = 1; i < star_.nodes.size(); ++i) {
      if ((nodes_ >> i & 1) == 0) {
        continue;
      }
      const Node& node = star_.nodes[i];
      const std::string table = star_.tables[node.table].name + ' ' + node.alias;
      if (with_commas) {
        from += ", " + table;
        conditions.push_back(node.condition);
      } else {
        const bool inner = node.inner != random_.percent(30);
        from +=
            fmt::format(" {} JOIN {} ON {}", inner ? "INNER" : "LEFT", table, node.condition + more_on(i));
      }
    }
    from += outside_join_;
    return conditions.empty()
               ? from
               : from + " WHERE " + join(random_.sample(conditions, conditions.size()), " AND ");
  }

  std::string grouping_sets() {
    if (random_.percent(50)) {
      return fmt::format("{} ({})", random_.pick({"ROLLUP", "CUBE"}), join(groups_, ", "));
    }
    const std::vector<std::string> some = random_.sample(groups_, random_.below(groups_.size()));
    return fmt::format("GROUPING SETS (({}), ({}), ({}))", join(groups_, ", "), join(some, ", "),
                       groups_.back());
  }

  std::string distinct() {
    return fmt::format("SELECT DISTINCT {} {}", select_list(groups_), from_and_where());
  }

  /// It may not fit the cube, whose summaries need not prove the answer.
  std::string leaders(const RandomCube::Ranking& ranking) {
    query_.fits_cube = false;
    query_.order = RowOrder::kSame;
    groups_.resize(std::min<std::size_t>(groups_.size(), 1));
    groups_.push_back(use(ranking.ranked));
    std::vector<std::string> outputs = groups_;
    outputs.insert(outputs.begin(), fill("SUM($)", use(ranking.summed)));
    return fmt::format("SELECT {} {} GROUP BY ALL ORDER BY c1 DESC{}, c2, c{} LIMIT {}", select_list(outputs),
                       from_and_where(), random_.pick({"", " NULLS FIRST"}), outputs.size(),
                       random_.pick({1, 2, 5, 30}));
  }

  std::string aggregation() {
    std::vector<std::string> keys = groups_;
    std::string group_by = groups_.empty() ? "" : " GROUP BY " + join(groups_, ", ");
    if (!groups_.empty() && groups_.size() <= 3 && random_.percent(12)) {
      group_by = " GROUP BY " + grouping_sets();
      keys.push_back("GROUPING(" + join(groups_, ", ") + ')');
    }
    std::vector<std::string> outputs = keys;
    for (int i = random_.between(1, 4); i > 0; --i) {
      outputs.push_back(aggregate());
    }
    // The last digits of an average or a spread may differ, so it must not decide the order.
    const std::string& last = outputs.back();
    const bool last_is_exact =
        !last.starts_with("AVG") && !last.starts_with("VAR") && !last.starts_with("STDDEV");
    std::string select = fmt::format("SELECT {} {}{}", select_list(outputs), from_and_where(), group_by);
    if (random_.percent(12)) {
      select += fmt::format(" HAVING COUNT(*) {}", random_.pick({"> 1", "< 20", "% 2 = 0"}));
    }
    if (random_.percent(15)) {
      return inside_larger_query(select);
    }
    return random_.percent(35) ? select + order_by(keys.size(), last_is_exact ? outputs.size() : 0) : select;
  }

  /// Ends with every key, so that it leaves no ties. `leading` is the number of a column to put first, or 0.
  std::string order_by(std::size_t keys, std::size_t leading) {
    std::vector<std::string> columns;
    for (std::size_t i = 1; i <= keys; ++i) {
      columns.push_back(fmt::format("c{}", i));
    }
    columns = random_.sample(columns, keys);
    if (leading != 0 && random_.percent(50)) {
      columns.insert(columns.begin(), fmt::format("c{}", leading));
    }
    for (std::string& column : columns) {
      column += random_.pick({"", "", " DESC", " NULLS FIRST", " DESC NULLS FIRST"});
    }
    query_.order = RowOrder::kSame;
    const char* limit = random_.pick({"", "", " LIMIT 1", " LIMIT 10", " LIMIT 5 OFFSET 2", " LIMIT 3000"});
    return (columns.empty() ? "" : " ORDER BY " + join(columns, ", ")) + limit;
  }

  std::string inside_larger_query(const std::string& select) {
    return fill(random_.pick({
                    "SELECT COUNT(*) AS n, COUNT(c1) AS known FROM ($)",
                    "WITH part AS ($) SELECT * FROM part UNION ALL SELECT * FROM part WHERE c1 IS NULL",
                    "SELECT *, COUNT(*) OVER () AS n FROM ($)",
                    "SELECT * FROM ($), (VALUES (1), (2)) twice(n)",
                }),
                select);
  }

  Random& random_;
  const RandomStar& star_;
  const RandomCube& cube_;
  std::vector<Term> dimensions_;
  std::vector<std::string> groups_;
  std::vector<std::string> conditions_;
  std::string outside_join_;
  std::uint32_t nodes_ = 1;
  RandomQuery query_;
};

}  // namespace

RandomQuery random_query(Random& random, const RandomStar& star, const RandomCube& cube) {
  return QueryWriter(random, star, cube).write();
}

}  // namespace cubit::test
