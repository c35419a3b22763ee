#include "query/top_query.hpp"

#include <numeric>

#include "base/text.hpp"
#include "measure/collections/top_summaries.hpp"
#include "measure/recipes.hpp"
#include "query/match/joins.hpp"
#include "query/matched.hpp"

namespace cubit::query {
namespace {

bool ranks_by_one_sum(const sql::Aggregation& aggregation) {
  if (!aggregation.top || !aggregation.top->descending || aggregation.calls.size() != 1 ||
      aggregation.grouping_sets.size() != 1 ||
      aggregation.grouping_sets.front().size() != aggregation.groups.size() ||
      !aggregation.grouping_functions.empty()) {
    return false;
  }
  // A FILTER would leave groups whose sums are NULL or zero, and which no summary lists.
  const sql::AggregateCall& call = aggregation.calls.front();
  const auto is_float = [](Type type) { return type.layout() == Layout::kDouble; };
  return !call.distinct && !call.filter &&
         (call.function == "count_star" ||
          (call.function == "sum" && is_float(call.type) == is_float(call.arguments.front()->type)));
}

/// Nothing unless they are all the model's.
std::optional<std::vector<std::string>> meanings_of_relations(const sql::Aggregation& aggregation,
                                                              const BoundModel& model) {
  const auto fact = std::ranges::find_if(aggregation.relations, [&](const sql::Relation& relation) {
    return !relation.outer && same_name(relation.table, model.nodes.front().table);
  });
  if (fact == aggregation.relations.end()) {
    return std::nullopt;
  }
  JoinMatch joins =
      match_joins(aggregation, model, static_cast<int>(fact - aggregation.relations.begin()), {});
  if (std::ranges::count(joins.relations, JoinMatch::kOutside, &JoinMatch::Relation::node) > 0) {
    return std::nullopt;
  }
  return std::move(joins.meanings);
}

/// COUNT(*) is SUM(1).
sql::ExprPtr summed_by(const sql::AggregateCall& call) {
  return call.arguments.empty()
             ? std::make_shared<sql::Expr>(sql::Expr{.type = {TypeId::kInteger}, .value = std::int64_t{1}})
             : call.arguments.front();
}

}  // namespace

std::vector<std::unique_ptr<const TopQuery>> TopQuery::find(const sql::Aggregation& aggregation,
                                                            const BoundCube& cube) {
  std::vector<std::unique_ptr<const TopQuery>> found;
  if (!ranks_by_one_sum(aggregation) || std::ranges::count(cube.measures, kTopN, &Measure::function) == 0) {
    return found;
  }
  const std::optional<std::vector<std::string>> relations = meanings_of_relations(aggregation, cube.model);
  if (!relations) {
    return found;
  }
  const auto meaning = [&](const sql::ExprPtr& expr) { return meaning_of(*expr, *relations); };
  for (const Measure& measure : cube.measures) {
    if (measure.function != kTopN ||
        measure.arguments.front().meaning != meaning(summed_by(aggregation.calls.front()))) {
      continue;
    }
    std::vector<std::size_t> ranked;
    for (const BoundExpr& key : std::span(measure.arguments).subspan(1)) {
      ranked.push_back(std::ranges::find(aggregation.groups, key.meaning, meaning) -
                       aggregation.groups.begin());
    }
    if (std::ranges::count(ranked, aggregation.groups.size()) == 0) {
      found.push_back(std::make_unique<TopQuery>(aggregation, measure, ranked));
    }
  }
  return found;
}

TopQuery::TopQuery(const sql::Aggregation& aggregation, const Measure& measure,
                   std::span<const std::size_t> ranked)
    : aggregation_(aggregation),
      summaries_{.relations = aggregation.relations, .filters = aggregation.filters},
      summed_(measure.arguments.front().type) {
  const Storage storage = storage_of(measure);
  cost_of_cell_ = storage.states.front().setting;
  for (const std::size_t argument : std::span(storage.input.arguments).subspan(1)) {
    keys_.push_back(ranked[argument - 1]);
  }
  sql::AggregateCall& call =
      summaries_.calls.emplace_back(sql::AggregateCall{.function = std::string(kTopSummaries),
                                                       .arguments = {summed_by(aggregation.calls.front())},
                                                       .type = {TypeId::kBlob}});
  for (const std::size_t group : keys_) {
    call.arguments.push_back(aggregation.groups[group]);
  }
  for (std::size_t group = 0; group < aggregation.groups.size(); ++group) {
    if (std::ranges::count(keys_, group) == 0) {
      summaries_.groups.push_back(aggregation.groups[group]);
    }
  }
  std::vector<std::size_t>& all = summaries_.grouping_sets.emplace_back(summaries_.groups.size());
  std::iota(all.begin(), all.end(), 0);
}

std::variant<std::shared_ptr<const Match>, Miss> TopQuery::match(const BoundCube& cube) const {
  auto matched = query::match(summaries_, cube);
  // Only a statement's own aggregations can have their joins run after the cells are read.
  if (const auto* found = std::get_if<std::shared_ptr<const Match>>(&matched);
      found != nullptr && !(*found)->outside.empty()) {
    return Miss{"its TOP_N summaries cannot be joined to another table",
                "make the lookup's columns that the query reads dimensions, or derived ones"};
  }
  return matched;
}

std::optional<std::vector<Column>> TopQuery::prove(std::span<const Column> merged) const {
  const std::optional<Leaders> leaders =
      prove_leaders(merged.back(), summed_, aggregation_.top->rows, aggregation_.top->nulls_first);
  if (!leaders) {
    return std::nullopt;
  }
  std::vector<Column> columns;
  for (std::size_t group = 0, other = 0; group < aggregation_.groups.size(); ++group) {
    Column& column = columns.emplace_back(aggregation_.groups[group]->type);
    if (std::ranges::count(keys_, group) == 0) {
      column.append(merged[other++], Rows::list(leaders->summaries));
    }
  }
  Column sums(aggregation_.calls.front().type);
  for (std::size_t row = 0; row < leaders->keys.size(); ++row) {
    ByteReader key(std::as_bytes(std::span(leaders->keys[row])));
    for (const std::size_t group : keys_) {
      const Value value = read_tuple_value(key, columns[group].type().layout());
      if (columns[group].size() == row) {  // A measure may name a column twice.
        columns[group].push_back(value);
      }
    }
    const Value& sum = leaders->sums[row];
    const bool is_count = sums.type().layout() == Layout::kInt64;
    sums.push_back(is_count ? Value(static_cast<std::int64_t>(std::get<Int128>(sum))) : sum);
  }
  columns.push_back(std::move(sums));
  return columns;
}

}  // namespace cubit::query
