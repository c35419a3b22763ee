#include "advisor/by_queries/rehearsal.hpp"

#include <algorithm>
#include <cmath>

#include "advisor/logs/foreign_sql.hpp"
#include "base/text.hpp"
#include "query/matched.hpp"
#include "query/use.hpp"
#include "sql/description.hpp"

namespace cubit::advisor {
namespace {

std::string any_value_of(Type type) {
  switch (type.id) {
    case TypeId::kOther:
      return "1 day";
    case TypeId::kVarchar:
      return "day";  // It may be the unit of a date function.
    case TypeId::kTime:
      return "00:00:00";
    case TypeId::kUuid:
      return "00000000-0000-0000-0000-000000000000";
    default:
      return type.id >= TypeId::kDate && type.id <= TypeId::kTimestampTz ? "2000-01-01" : "1";
  }
}

ReadableQuery bind_readable(sql::Database& database, std::string text, bool translated) {
  ReadableQuery query{std::move(text), {}, translated};
  for (const sql::ResultColumn& parameter : sql::describe_statement(database, {query.sql}, {}).parameters) {
    query.parameters.emplace_back().value = any_value_of(parameter.type);
  }
  return query;
}

Demand demand_of(const query::Match& match) {
  const query::Use use = query::use_of(match);
  return {use.grouped, use.equal, use.ranged};
}

}  // namespace

ReadableQuery make_readable(const Setting& setting, const std::string& sql) {
  const auto attempt = [&](std::string text, bool translated) -> std::optional<ReadableQuery> {
    try {
      return bind_readable(setting.database, std::move(text), translated);
    } catch (const UserError&) {
      return std::nullopt;
    }
  };
  if (auto query = attempt(sql, false)) {
    return std::move(*query);
  }
  // The likelier quoting comes last, so that its mistake is the one reported.
  const bool has_backticks = sql.find('`') != std::string::npos;
  const std::string standard = from_foreign_sql(sql, Quoting::kStandard, setting.tables);
  const std::string hive = from_foreign_sql(sql, Quoting::kHive, setting.tables);
  for (const std::string& text : {standard, hive}) {
    if (auto query = attempt(text, true)) {
      return std::move(*query);
    }
  }
  return bind_readable(setting.database, has_backticks ? hive : standard, true);
}

Rehearsal::Rehearsal(const Setting& setting, const ReadableQuery& query)
    : control_(setting.control), statement_(setting.database, {query.sql}, query.parameters) {
  statement_.join_with([this](const std::string& table) {
    joined_.insert(table);
    return "FROM " + quote_name(table);
  });
}

void Rehearsal::note_joined_tables(const query::Match& match) {
  std::vector<const sql::Expr*> nodes;
  for (const query::CellExpr& condition : match.outside_conditions) {
    std::ranges::transform(condition.leaves, std::back_inserter(nodes), &query::Leaf::node);
  }
  // Without a row, nothing would be joined.
  std::vector<Column> nulls;
  nulls.reserve(nodes.size());
  std::vector<sql::Input> inputs;
  for (const sql::Expr* node : nodes) {
    nulls.emplace_back(node->type).push_back({});
    inputs.push_back({node, &nulls.back()});
  }
  statement_.evaluator().join(*match.aggregation, inputs, 1, match.outside, {}, {}, control_);
}

std::optional<std::string> Rehearsal::serve(std::size_t index, const BoundCube& cube) {
  const sql::Aggregation& aggregation = aggregations()[index];
  const auto outcome = query::match(aggregation, cube);
  if (const auto* miss = std::get_if<query::Miss>(&outcome)) {
    return miss->reason;
  }
  const query::Match& match = *std::get<0>(outcome);
  if (!match.outside.empty()) {
    note_joined_tables(match);
  }
  statement_.answer(index, query::no_rows_of(aggregation));
  return std::nullopt;
}

const BoundCube* Rehearsal::serve_from(std::size_t index, std::span<const BoundCube* const> cubes,
                                       Profiler& profiler) {
  const sql::Aggregation& aggregation = aggregations()[index];
  const BoundCube* best = nullptr;
  double fewest_rows = HUGE_VAL;
  for (const BoundCube* cube : cubes) {
    const auto outcome = query::match(aggregation, *cube);
    if (outcome.index() != 0) {
      continue;
    }
    const query::Match& match = *std::get<0>(outcome);
    const Mask needed = demand_of(match).needed();
    double joined_rows = 0;
    for (const int outside : match.outside) {
      const sql::Relation& relation = aggregation.relations[outside];
      joined_rows += relation.opaque() ? 0 : profiler.rows(relation.table);
    }
    if (joined_rows < fewest_rows &&
        (joined_rows == 0 || joined_rows < profiler.rows(cube->model.nodes.front().table)) &&
        std::ranges::any_of(cube->cuboids, [&](const Cuboid& key) { return covers(mask_of(key), needed); })) {
      best = cube;
      fewest_rows = joined_rows;
    }
  }
  return best != nullptr && !serve(index, *best) ? best : nullptr;
}

std::optional<Demand> demand_on(const BoundCube& cube, const sql::Aggregation& aggregation) {
  const auto outcome = query::match(aggregation, cube);
  return outcome.index() == 0 ? std::optional(demand_of(*std::get<0>(outcome))) : std::nullopt;
}

}  // namespace cubit::advisor
