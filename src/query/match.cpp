#include "query/match.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "query/match/calls.hpp"
#include "sql/implied_tests.hpp"
#include "storage/segment.hpp"

namespace cubit::query {
namespace {

using Outcome = std::variant<std::shared_ptr<const Match>, Miss>;

/// Removes the model's filter from `conjuncts`, if all of it is there.
bool take_model_filter(const BoundModel& model, const Resolver& resolver,
                       std::vector<const sql::Expr*>& conjuncts) {
  std::vector<const sql::Expr*> rest = conjuncts;
  for (const BoundExpr& wanted : model.filter) {
    const auto is_it = [&](const sql::Expr* conjunct) {
      return resolver.meaning(*conjunct) == wanted.meaning;
    };
    const auto found = std::ranges::find_if(conjuncts, is_it);
    if (found == conjuncts.end()) {
      return false;
    }
    for (const sql::ExprPtr& implied : sql::implied_tests(**found)) {
      std::erase(rest, implied.get());
    }
    std::erase_if(rest, is_it);
  }
  conjuncts = std::move(rest);
  return true;
}

void take_relations(const JoinMatch& joins, Resolver& resolver, Match& match) {
  const BoundModel& model = match.cube->model;
  for (int index = 0; index < static_cast<int>(joins.relations.size()); ++index) {
    const sql::Relation& relation = match.aggregation->relations[index];
    if (const int node = joins.relations[index].node; node > 0) {
      match.joins.push_back({node, !relation.outer, matched_meaning(model.nodes[node].meaning)});
    } else if (node == JoinMatch::kOutside) {
      match.outside.push_back(index);
      for (const sql::ExprPtr& condition : relation.on) {
        match.outside_conditions.push_back(
            resolver.require(*condition, "joins a table outside the model on"));
      }
      if (same_name(relation.table, model.nodes.front().table)) {
        resolver.miss(fmt::format("the query joins the rows of '{}' with each other", relation.table), "");
      }
    }
  }
}

/// On a miss, adds to `kept_out` the lookups whose columns the cube lacks.
Outcome attempt(const sql::Aggregation& aggregation, const BoundCube& cube, int fact,
                std::set<int>& kept_out) {
  JoinMatch joins = match_joins(aggregation, cube.model, fact, kept_out);
  Resolver resolver(aggregation, cube, joins);
  auto match = std::make_shared<Match>(Match{&cube, &aggregation});
  take_relations(joins, resolver, *match);
  match->has_model_filter = take_model_filter(cube.model, resolver, joins.filters);
  for (const sql::Expr* conjunct : joins.filters) {
    match->filters.push_back(resolver.require(*conjunct, "filters on"));
  }
  for (const sql::ExprPtr& group : aggregation.groups) {
    match->groups.push_back(resolver.require(*group, "groups by"));
  }
  for (const sql::AggregateCall& call : aggregation.calls) {
    match->calls.push_back(match_call(call, resolver, *match));
  }
  if (std::optional<Miss> miss = resolver.misses()) {
    kept_out.insert(resolver.stray_relations().begin(), resolver.stray_relations().end());
    return std::move(*miss);
  }
  match->relations = std::move(joins.meanings);
  return match;
}

}  // namespace

Outcome match(const sql::Aggregation& aggregation, const BoundCube& cube) {
  if (aggregation.obstacle) {
    return Miss{*aggregation.obstacle};
  }
  const std::string& fact = cube.model.nodes.front().table;
  std::optional<Miss> first_miss;
  for (int relation = 0; relation < static_cast<int>(aggregation.relations.size()); ++relation) {
    if (aggregation.relations[relation].outer || !same_name(aggregation.relations[relation].table, fact)) {
      continue;
    }
    // A lookup whose columns the cube lacks can still be joined to the cells, if they have its key.
    std::set<int> kept_out;
    for (std::size_t tried = SIZE_MAX; std::exchange(tried, kept_out.size()) != kept_out.size();) {
      Outcome outcome = attempt(aggregation, cube, relation, kept_out);
      if (!std::holds_alternative<Miss>(outcome)) {
        return outcome;
      }
      first_miss = first_miss.value_or(std::get<Miss>(outcome));
    }
  }
  return first_miss.value_or(
      Miss{fmt::format("the query does not start from the rows of fact table '{}'", fact)});
}

}  // namespace cubit::query
