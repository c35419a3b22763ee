#include "query/match/joins.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cubit::query {
namespace {

template <class Allowed>
bool reads_only(const sql::Expr& expr, Allowed allowed) {
  return expr.kind == sql::Expr::Kind::kColumn
             ? allowed(expr.relation)
             : std::ranges::all_of(expr.arguments,
                                   [&](const auto& argument) { return reads_only(*argument, allowed); });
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
        relation_of_(model.nodes.size(), JoinMatch::kOutside),
        found_{std::vector<JoinMatch::Relation>(relations_.size()),
               std::vector<std::string>(relations_.size()), pointers(aggregation.filters)} {
    relation_of_.front() = fact;
    found_.relations[fact].node = 0;
    found_.meanings[fact] = model.nodes.front().meaning;
  }

  JoinMatch run(const std::set<int>& kept_out) && {
    const int count = static_cast<int>(relations_.size());
    for (int node = 1; node < static_cast<int>(model_.nodes.size()); ++node) {
      for (int relation = 0;
           relation < count && (kept_out.contains(relation) || !try_join(relation, node));) {
        ++relation;
      }
    }
    for (int relation = 0; relation < count; ++relation) {
      if (const auto& [node, conditions] = found_.relations[relation];
          node == JoinMatch::kOutside || !conditions.empty()) {
        found_.meanings[relation] = '?' + std::to_string(relation);
      }
    }
    return std::move(found_);
  }

 private:
  bool is_matched(int relation) const { return found_.relations[relation].node != JoinMatch::kOutside; }

  bool is_key(const sql::Expr& conjunct, const JoinKey& key, int parent, int relation) const {
    if (conjunct.kind != sql::Expr::Kind::kCompare || conjunct.name != "=") {
      return false;
    }
    const auto sides_are = [&](const sql::Expr& foreign, const sql::Expr& primary) {
      return reads_only(primary, [=](int read) { return read == relation; }) &&
             reads_only(foreign, [=](int read) { return read == parent; }) &&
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
    if (is_matched(relation) || parent == JoinMatch::kOutside ||
        !found_.relations[parent].conditions.empty() || !same_name(joined.table, lookup.table)) {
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
    // With one row for a key, a further condition can only blank that row. With several, it would remove
    // some.
    const auto can_blank = [&](const sql::Expr* condition) {
      return !lookup.one_to_many &&
             reads_only(*condition, [&](int read) { return read == relation || is_matched(read); });
    };
    if (joined.outer && !std::ranges::all_of(rest, can_blank)) {
      return false;
    }
    (joined.outer ? found_.relations[relation].conditions : found_.filters) = std::move(rest);
    found_.relations[relation].node = node;
    relation_of_[node] = relation;
    return true;
  }

  const std::vector<sql::Relation>& relations_;
  const BoundModel& model_;
  std::vector<int> relation_of_;
  JoinMatch found_;
};

}  // namespace

JoinMatch match_joins(const sql::Aggregation& aggregation, const BoundModel& model, int fact,
                      const std::set<int>& kept_out) {
  return JoinMatcher(aggregation, model, fact).run(kept_out);
}

}  // namespace cubit::query
