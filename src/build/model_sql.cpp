#include "build/model_sql.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace cubit::build {
namespace {

constexpr std::string_view kMarker = "\"cubit matched\"";

}  // namespace

int ModelSql::branch_of(int node) const {
  const int parent = model_.nodes[node].parent;
  return parent <= 0 ? node : branch_of(parent);
}

int ModelSql::branch_of(const BoundExpr& expr) const {
  std::set<int> branches;
  for (const BoundColumn& column : expr.columns) {
    branches.insert(branch_of(column.node));
  }
  return branches.size() == 1 ? *branches.begin() : 0;
}

std::string ModelSql::table(int node, const std::string& select) const {
  const std::string alias = quote_name(model_.nodes[node].alias);
  return node == 0 ? fmt::format("({}) AS {}", select, alias)
                   : fmt::format("(SELECT *, true AS {} FROM ({})) AS {}", kMarker, select, alias);
}

std::string ModelSql::left_joins(int root, std::set<int> nodes) const {
  for (int node = static_cast<int>(model_.nodes.size()) - 1; node > root; --node) {
    if (nodes.contains(node)) {
      nodes.insert(model_.nodes[node].parent);
    }
  }
  nodes.erase(root);
  std::string joins;
  for (const int node : nodes) {
    std::vector<std::string> conditions;
    for (const JoinKey& key : model_.nodes[node].keys) {
      conditions.push_back(fmt::format("({}) = ({})", key.foreign.sql, key.primary.sql));
    }
    joins += fmt::format(" LEFT JOIN {} ON {}", table(node, rows_[node]), join(conditions, " AND "));
  }
  return joins;
}

std::string ModelSql::matched(int node) const {
  return fmt::format("{}.{} IS NOT NULL", quote_name(model_.nodes[node].alias), kMarker);
}

std::string ModelSql::column(const BoundColumn& column) const {
  return quote_name(model_.nodes[column.node].alias) + '.' + quote_name(column.name);
}

std::pair<std::string, std::string> ModelSql::primary_key(int node) const {
  std::vector<std::string> keys;
  std::vector<std::string> present;
  for (const JoinKey& part : model_.nodes[node].keys) {
    keys.push_back(key(part.primary));
    present.push_back(fmt::format("({}) IS NOT NULL", part.primary.sql));
  }
  return {join(keys, ", "), join(present, " AND ")};
}

std::string ModelSql::key(const BoundExpr& side) {
  if (side.type.layout() != Layout::kDouble) {
    return side.sql;
  }
  return fmt::format("CAST(CASE WHEN isnan({0}) THEN 'nan' WHEN ({0}) = 0 THEN 0 ELSE {0} END AS {1})",
                     side.sql, side.type.name());
}

}  // namespace cubit::build
