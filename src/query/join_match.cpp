#include "query/join_match.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace cubit::query {
namespace {

constexpr int kUnmatched = -1;

/// Whether `expr` reads no relation but `relation`.
bool reads_only(const sql::Expr& expr, int relation) {
  return expr.kind == sql::Expr::Kind::kColumn
             ? expr.relation == relation
             : std::ranges::all_of(expr.arguments,
                                   [&](const auto& argument) { return reads_only(*argument, relation); });
}

std::vector<const sql::Expr*> pointers(const std::vector<sql::ExprPtr>& conjuncts) {
  std::vector<const sql::Expr*> list(conjuncts.size());
  std::ranges::transform(conjuncts, list.begin(), &sql::ExprPtr::get);
  return list;
}

class JoinMatcher {
 public:
  JoinMatcher(const sql::Aggregation& aggregation, const BoundModel& model, int fact)
      : relations_(aggregation.relations),
        model_(model),
        relation_of_(model.nodes.size(), kUnmatched),
        found_{std::vector(relations_.size(), kUnmatched), std::vector<std::string>(relations_.size()),
               pointers(aggregation.filters)} {
    assign(fact, 0);
  }

  std::variant<JoinMatch, Miss> run() && {
    for (int node = 1; node < static_cast<int>(model_.nodes.size()); ++node) {
      for (int relation = 0; relation < static_cast<int>(relations_.size()) && !try_join(relation, node);) {
        ++relation;
      }
    }
    const auto stray = std::ranges::find(found_.nodes, kUnmatched);
    if (stray != found_.nodes.end()) {
      return miss(relations_[stray - found_.nodes.begin()]);
    }
    return std::move(found_);
  }

 private:
  void assign(int relation, int node) {
    relation_of_[node] = relation;
    found_.nodes[relation] = node;
    found_.meanings[relation] = model_.nodes[node].meaning;
  }

  bool is_key(const sql::Expr& conjunct, const JoinKey& key, int parent, int relation) const {
    if (conjunct.kind != sql::Expr::Kind::kCompare || conjunct.name != "=") {
      return false;
    }
    const auto sides_are = [&](const sql::Expr& foreign, const sql::Expr& primary) {
      return reads_only(primary, relation) && reads_only(foreign, parent) &&
             meaning_of(primary, found_.meanings) == key.primary.meaning &&
             meaning_of(foreign, found_.meanings) == key.foreign.meaning;
    };
    return sides_are(*conjunct.arguments[0], *conjunct.arguments[1]) ||
           sides_are(*conjunct.arguments[1], *conjunct.arguments[0]);
  }

  bool try_join(int relation, int node) {
    const ModelNode& lookup = model_.nodes[node];
    const sql::Relation& joined = relations_[relation];
    const int parent = relation_of_[lookup.parent];
    if (found_.nodes[relation] != kUnmatched || parent == kUnmatched ||
        !same_name(joined.table, lookup.table)) {
      return false;
    }
    found_.meanings[relation] = lookup.meaning;
    std::vector<const sql::Expr*> rest = joined.outer ? pointers(joined.on) : found_.filters;
    for (const JoinKey& key : lookup.keys) {
      if (std::erase_if(rest, [&](const sql::Expr* conjunct) {
            return is_key(*conjunct, key, parent, relation);
          }) == 0) {
        return false;
      }
    }
    if (joined.outer && !rest.empty()) {
      return false;
    }
    if (!joined.outer) {
      found_.filters = std::move(rest);
    }
    assign(relation, node);
    return true;
  }

  Miss miss(const sql::Relation& stray) const {
    const auto is_it = [&](const ModelNode& node) {
      return node.parent >= 0 && same_name(node.table, stray.table);
    };
    if (std::ranges::none_of(model_.nodes, is_it)) {
      return {fmt::format("model '{}' does not join table '{}'", model_.name, stray.table),
              fmt::format("add the join with '{}' to the model", stray.table)};
    }
    return {fmt::format("the query joins '{}' on other conditions than model '{}' does", stray.table,
                        model_.name),
            "add the query's join to the model, under another alias"};
  }

  const std::vector<sql::Relation>& relations_;
  const BoundModel& model_;
  std::vector<int> relation_of_;
  JoinMatch found_;
};

}  // namespace

std::variant<JoinMatch, Miss> match_joins(const sql::Aggregation& aggregation, const BoundModel& model) {
  const std::string& fact = model.nodes.front().table;
  std::optional<Miss> first_miss;
  for (int relation = 0; relation < static_cast<int>(aggregation.relations.size()); ++relation) {
    if (!aggregation.relations[relation].outer && same_name(aggregation.relations[relation].table, fact)) {
      std::variant<JoinMatch, Miss> outcome = JoinMatcher(aggregation, model, relation).run();
      if (std::holds_alternative<JoinMatch>(outcome)) {
        return outcome;
      }
      first_miss = first_miss.value_or(std::get<Miss>(outcome));
    }
  }
  return first_miss.value_or(
      Miss{fmt::format("the query does not start from the rows of fact table '{}'", fact)});
}

}  // namespace cubit::query
