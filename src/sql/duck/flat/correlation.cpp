#include "sql/duck/flat/correlation.hpp"

#include <algorithm>

#include "sql/duck/flat/translator.hpp"

namespace cubit::sql {
namespace {

constexpr const char* kNotByEquality = "it is correlated with an outer query other than by equality";

bool reads_outer(const ExprPtr& expr) {
  return expr && (expr->relation == kOuterQuery || std::ranges::any_of(expr->arguments, reads_outer));
}

bool reads_inner(const ExprPtr& expr) {
  return expr->relation >= 0 || std::ranges::any_of(expr->arguments, reads_inner);
}

/// Returns the inner side of `conjunct`, which reads both queries.
ExprPtr take_key(const Expr& conjunct, Correlation& correlation) {
  if (conjunct.kind == Expr::Kind::kCompare &&
      (conjunct.name == "=" || conjunct.name == "is not distinct from")) {
    for (const std::size_t side : {0, 1}) {
      const ExprPtr& inner = conjunct.arguments[side];
      const ExprPtr& outer = conjunct.arguments[1 - side];
      if (!reads_outer(inner) && !reads_inner(outer) && inner->type.id != TypeId::kOther) {
        correlation.keys.push_back({comparison_named(conjunct.name), outer});
        return inner;
      }
    }
  }
  throw Obstacle(kNotByEquality);
}

/// Returns the inner sides of the keys.
std::vector<ExprPtr> take_filters(Aggregation& flat, Correlation& correlation) {
  std::vector<ExprPtr> keys;
  for (const ExprPtr& conjunct : flat.filters) {
    if (reads_outer(conjunct) && reads_inner(conjunct)) {
      keys.push_back(take_key(*conjunct, correlation));
    } else if (reads_outer(conjunct)) {
      correlation.filters.push_back(conjunct);
    }
  }
  std::erase_if(flat.filters, reads_outer);
  return keys;
}

/// A group of the outer query's values splits no rows, provided that every grouping set has it.
void take_group(std::size_t group, Aggregation& flat) {
  for (std::vector<std::size_t>& set : flat.grouping_sets) {
    if (std::erase(set, group) == 0) {
      throw Obstacle(kNotByEquality);
    }
  }
  for (auto* lists : {&flat.grouping_sets, &flat.grouping_functions}) {
    for (std::vector<std::size_t>& list : *lists) {
      for (std::size_t& other : list) {
        if (other == group) {
          throw Obstacle(kNotByEquality);
        }
        other -= other > group ? 1 : 0;
      }
    }
  }
  flat.groups.erase(flat.groups.begin() + static_cast<std::ptrdiff_t>(group));
}

bool is_read_elsewhere(const Aggregation& flat) {
  const auto in_call = [](const AggregateCall& call) {
    return reads_outer(call.filter) || std::ranges::any_of(call.arguments, reads_outer);
  };
  const auto in_join = [](const Relation& relation) { return std::ranges::any_of(relation.on, reads_outer); };
  const auto is_mixed = [](const ExprPtr& group) { return reads_outer(group) && reads_inner(group); };
  return std::ranges::any_of(flat.calls, in_call) || std::ranges::any_of(flat.relations, in_join) ||
         std::ranges::any_of(flat.groups, is_mixed);
}

}  // namespace

void decorrelate(Aggregation& flat, Correlation& correlation) {
  const std::vector<ExprPtr> keys = take_filters(flat, correlation);
  const auto is_group = [&](const ExprPtr& column) { return std::ranges::count(flat.groups, column) > 0; };
  if (keys.empty() || is_read_elsewhere(flat) || !std::ranges::all_of(correlation.columns, is_group)) {
    throw Obstacle(kNotByEquality);
  }
  correlation.groups.resize(flat.groups.size());
  for (std::size_t group = flat.groups.size(); group-- > 0;) {
    if (reads_outer(flat.groups[group])) {
      correlation.groups[group] = flat.groups[group];
      take_group(group, flat);
    }
  }
  for (const ExprPtr& key : keys) {
    for (std::vector<std::size_t>& set : flat.grouping_sets) {
      set.push_back(flat.groups.size());
    }
    flat.groups.push_back(key);
  }
}

}  // namespace cubit::sql
