#include "answers/differential/random_star.hpp"

#include <fmt/core.h>

#include <chrono>

#include "base/text.hpp"

namespace cubit::test {
namespace {

/// The size and breadth of the fact table.
struct Shape {
  int rows;
  int attributes;
  std::vector<int> values;  ///< To choose each attribute's from.
};

Shape random_shape(Random& random) {
  switch (random.below(8)) {
    case 0:
      return {random.between(0, 12), random.between(1, 4), {1, 2, 5}};
    case 1:  // Dense cuboids of many blocks.
      return {40'000, 4, {8, 12, 17}};
    case 2:  // Sparse ones.
      return {random.between(8'000, 25'000), 4, {3, 40, 300, 20'000}};
    case 3:  // Keys of more than 64 or 128 bits.
      return {random.between(3'000, 6'000), random.between(8, 16), {3, 900, 5'000, 5'000}};
    default:
      return {random.between(50, 3'000), random.between(2, 6), {1, 2, 3, 7, 20, 300}};
  }
}

struct Partition {
  Domain domain;
  std::string format;
};

Partition random_partition(Random& random) {
  const std::string date = "(DATE '" + date_of_day(0) + "' + $::INTEGER)";
  return random.pick<Partition>({
      {{"DATE", Kind::kDate, date}},
      {{"VARCHAR", Kind::kText, date}},
      {{"TIMESTAMP", Kind::kTimestamp, date + " + to_microseconds($ % 3 * 43199999999)"}},
      {{"VARCHAR", Kind::kText, "strftime(" + date + ", '%Y%m%d')"}, "yyyyMMdd"},
      {{"INTEGER", Kind::kInteger, "strftime(" + date + ", '%Y%m%d')"}, "yyyyMMdd"},
  });
}

/// The second column of a composite key takes this many values.
constexpr int kMinorKeys = 3;

RandomTable random_lookup(Random& random, int number) {
  RandomTable table{.name = fmt::format("lookup{}", number), .key_columns = random.percent(25) ? 2 : 1};
  table.rows = random.pick({1, 6, 30, 30, 300, 3'000});
  if (table.key_columns == 1) {
    table.columns.push_back({"id", random_key_domain(random), table.rows, "i"});
  } else {
    table.rows *= kMinorKeys;
    table.columns.push_back(
        {"id", random_key_domain(random), table.rows / kMinorKeys, fmt::format("i // {}", kMinorKeys)});
    table.columns.push_back(
        {"part", random_key_domain(random), kMinorKeys, fmt::format("i % {}", kMinorKeys)});
  }
  for (int i = random.between(1, 3); i > 0; --i) {
    table.columns.push_back(random_attribute(random, fmt::format("a{}", i), random.pick({2, 4, 9, 200})));
  }
  table.columns.push_back(random_amount(random, "m1"));
  return table;
}

/// A column that refers to `key`. Unless `complete`, some of its values are NULL or match no row.
RandomColumn random_foreign_key(Random& random, std::string name, const RandomColumn& key, bool complete) {
  const int values = complete ? key.values : key.values + 1 + key.values / 8;
  RandomColumn column = random_column(random, std::move(name), key.domain, values);
  column.null_percent = complete ? 0 : random.pick({0, 5});
  if (column.domain.type == "INTEGER" && random.percent(25)) {
    column.domain.type = "BIGINT";
  }
  return column;
}

void add_join(Random& random, RandomStar& star) {
  const int index = static_cast<int>(star.nodes.size());
  Node node{.parent = random.percent(30) ? random.below(index) : 0, .inner = random.percent(50)};
  if (index > 1 && random.percent(20)) {
    node.table = random.between(1, static_cast<int>(star.tables.size()) - 1);
    node.alias = fmt::format("again{}", index);
  } else {
    node.table = static_cast<int>(star.tables.size());
    node.alias = star.tables.emplace_back(random_lookup(random, index)).name;
  }

  const Node& parent = star.nodes[node.parent];
  const bool complete = random.percent(40);
  std::vector<std::string> equalities;
  for (int i = 0; i < star.tables[node.table].key_columns; ++i) {
    const RandomColumn key = star.tables[node.table].columns[i];
    const std::string name = fmt::format("k{}_{}", index, key.name);
    star.tables[parent.table].columns.push_back(random_foreign_key(random, name, key, complete));
    equalities.push_back(fmt::format("{}.{} = {}.{}", parent.alias, name, node.alias, key.name));
  }
  node.condition = join(equalities, " AND ");
  star.nodes.push_back(node);
}

/// Literals of a few of the column's values, the commonest among them, and of one that it lacks.
std::vector<std::string> constants_of(Random& random, ReferenceDatabase& reference,
                                      const RandomColumn& column) {
  std::vector<std::string> ranks = {"0", "1", std::to_string(column.values)};
  for (int i = 0; i < 6; ++i) {
    ranks.push_back(std::to_string(random.below(column.values)));
  }
  std::vector<std::string> constants = reference.list(
      fmt::format("SELECT {} FROM unnest([{}]) t(i)", column.value_of("i"), join(ranks, ", ")));
  for (std::string& text : constants) {
    if (column.domain.kind == Kind::kText) {
      text = quote_text(text);
    } else if (column.domain.kind == Kind::kInteger) {
      text = fmt::format("({})", text);
    } else {
      text = fmt::format("CAST({} AS {})", quote_text(text), column.domain.type);
    }
  }
  return constants;
}

void collect_terms(Random& random, ReferenceDatabase& reference, RandomStar& star) {
  for (std::size_t index = 0; index < star.nodes.size(); ++index) {
    const Node& node = star.nodes[index];
    for (const RandomColumn& column : star.tables[node.table].columns) {
      (column.name.starts_with('m') ? star.amounts : star.attributes)
          .push_back({node.alias + '.' + column.name, column.domain.kind, 1U << index,
                      constants_of(random, reference, column)});
    }
  }
}

}  // namespace

std::string date_of_day(int day) {
  using std::chrono::January;
  const std::chrono::year_month_day date =
      std::chrono::sys_days(January / 20 / 2024) + std::chrono::days(day);
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

RandomStar::RandomStar(Random& random, ReferenceDatabase& reference, bool partitioned)
    : partitioned(partitioned) {
  const Shape shape = random_shape(random);
  wanted_dimensions = shape.attributes + random.below(3);
  RandomTable fact{.name = "fact", .rows = shape.rows};
  if (partitioned) {
    const Partition partition = random_partition(random);
    partition_format = partition.format;
    fact.columns.push_back({"dt", partition.domain, kDays, "", random.pick({0, 0, 3})});
  }
  for (int i = 1; i <= shape.attributes; ++i) {
    fact.columns.push_back(random_attribute(random, fmt::format("a{}", i), random.pick(shape.values)));
  }
  for (int i = 1; i <= 3; ++i) {
    fact.columns.push_back(random_amount(random, fmt::format("m{}", i)));
  }
  tables.push_back(fact);
  nodes.push_back({.alias = fact.name});
  for (int joins = random.pick({0, 1, 1, 2, 3, 4}); joins > 0; --joins) {
    add_join(random, *this);
  }
  collect_terms(random, reference, *this);
  while (random.percent(15)) {
    filter.push_back(random_comparison(random, random.pick(random.percent(50) ? attributes : amounts)));
  }
}

std::string RandomStar::model_yaml() const {
  std::vector<std::string> joins;
  for (const Node& node : std::span(nodes).subspan(1)) {
    joins.push_back(fmt::format("\n      {{table: {}, alias: {}, type: {}, condition: {}}}",
                                tables[node.table].name, node.alias, node.inner ? "inner" : "left",
                                node.condition));
  }
  std::string yaml = fmt::format("models:\n  star:\n    fact: fact\n    joins: [{}]\n", join(joins, ","));
  if (partitioned) {
    const std::string format = partition_format.empty() ? "" : ", format: " + partition_format;
    yaml += fmt::format("    partition: {{column: dt{}}}\n", format);
  }
  std::vector<std::string> conjuncts;
  for (const Term& conjunct : filter) {
    conjuncts.push_back(conjunct.sql);
  }
  return filter.empty() ? yaml : yaml + "    filter: " + quote_text(join(conjuncts, " AND ")) + '\n';
}

}  // namespace cubit::test
