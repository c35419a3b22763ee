#include "query/match/resolver.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "query/match/days.hpp"

namespace cubit::query {
namespace {

using Kind = sql::Expr::Kind;

void add_leaf(Leaf leaf, CellExpr& cell) {
  if (leaf.table == nullptr) {
    cell.dimensions |= std::uint64_t{1} << leaf.dimension;
  } else {
    for (const std::uint16_t host : leaf.table->hosts) {
      cell.dimensions |= std::uint64_t{1} << host;
    }
  }
  if (cell.find_leaf(*leaf.node) == nullptr) {
    cell.leaves.push_back(std::move(leaf));
  }
}

}  // namespace

Resolver::Resolver(const sql::Aggregation& aggregation, const BoundCube& cube, const JoinMatch& joins)
    : aggregation_(aggregation), cube_(cube), joins_(joins) {}

std::string Resolver::describe(const sql::Expr& expr) const {
  std::vector<std::string> names;
  for (const auto& [node, conditions] : joins_.relations) {
    const sql::Relation& relation = aggregation_.relations[names.size()];
    names.push_back(node >= 0           ? cube_.model.nodes[node].alias
                    : relation.opaque() ? "subquery"
                                        : relation.table);
  }
  return sql::describe(expr, names);
}

bool Resolver::may_be_leaf(const sql::Expr& node) const {
  const auto has_type = [&](const Dimension& dimension) { return dimension.expr.type == node.type; };
  return node.kind == Kind::kColumn ||
         (node.kind != Kind::kConstant && std::ranges::any_of(cube_.dimensions, has_type));
}

std::optional<Leaf> Resolver::find_leaf(const sql::Expr& node, const std::string& meaning) const {
  for (std::size_t dimension = 0; dimension < cube_.dimensions.size(); ++dimension) {
    if (cube_.dimensions[dimension].expr.meaning == meaning) {
      return Leaf{&node, dimension};
    }
  }
  for (const DerivedTable& table : cube_.derived) {
    for (const Dimension& column : table.columns) {
      if (column.expr.meaning == meaning) {
        return Leaf{.node = &node, .table = &table, .derived = &column.expr};
      }
    }
  }
  return std::nullopt;
}

/// Under an inner join, either side of a key stands for the other; but 0.0 equals -0.0.
std::optional<Leaf> Resolver::find_through_keys(const sql::Expr& node, const std::string& meaning) const {
  for (std::size_t relation = 0; relation < joins_.relations.size(); ++relation) {
    const int joined = joins_.relations[relation].node;
    if (joined <= 0 || aggregation_.relations[relation].outer || node.type.layout() == Layout::kDouble) {
      continue;
    }
    for (const auto& [foreign, primary] : cube_.model.nodes[joined].keys) {
      if (meaning == foreign.meaning || meaning == primary.meaning) {
        if (std::optional<Leaf> leaf =
                find_leaf(node, meaning == foreign.meaning ? primary.meaning : foreign.meaning)) {
          return leaf;
        }
      }
    }
  }
  return std::nullopt;
}

/// A column has one source of values in a query, so its day serves only if the cube lacks the column itself.
std::optional<Leaf> Resolver::find_by_day(const sql::Expr& node) const {
  const sql::ExprPtr column = column_read_by_day(node);
  // A column that an ON blanks has no day in the cube, and resolving it would resolve that ON, which `node`
  // may be in.
  if (!column || !joins_.relations[column->relation].conditions.empty() || try_resolve(*column)) {
    return std::nullopt;
  }
  return find_leaf(*column, meaning(*start_of_day(column)));
}

void Resolver::resolve_blanked(const sql::Expr& column, int own, CellExpr& cell, Strays& strays) const {
  const auto& [node, conditions] = joins_.relations[column.relation];
  std::vector<std::string> meanings = joins_.meanings;
  meanings[column.relation] = cube_.model.nodes[node].meaning;
  std::optional<Leaf> leaf = find_leaf(column, meaning_of(column, meanings));
  if (!leaf) {
    strays.push_back(&column);
    return;
  }
  if (column.relation != own) {
    auto resolved = std::make_shared<std::vector<CellExpr>>();
    for (const sql::Expr* condition : conditions) {
      resolve(*condition, column.relation, resolved->emplace_back(CellExpr{condition}), strays);
      cell.dimensions |= resolved->back().dimensions;
    }
    leaf->conditions = std::move(resolved);
  }
  add_leaf(std::move(*leaf), cell);
}

void Resolver::resolve(const sql::Expr& expr, int own, CellExpr& cell, Strays& strays) const {
  const bool is_column = expr.kind == Kind::kColumn;
  if (is_column && joins_.relations[expr.relation].node == JoinMatch::kOutside) {
    cell.outside = true;
    return;
  }
  if (is_column && !joins_.relations[expr.relation].conditions.empty()) {
    resolve_blanked(expr, own, cell, strays);
    return;
  }
  if (may_be_leaf(expr)) {
    const std::string wanted = meaning(expr);
    if (std::optional<Leaf> leaf = find_leaf(expr, wanted);
        leaf || (leaf = find_through_keys(expr, wanted))) {
      add_leaf(std::move(*leaf), cell);
      return;
    }
  }
  if (std::optional<Leaf> leaf = find_by_day(expr)) {
    add_leaf(std::move(*leaf), cell);
    return;
  }
  if (is_column) {
    strays.push_back(&expr);
  }
  for (const sql::ExprPtr& argument : expr.arguments) {
    resolve(*argument, own, cell, strays);
  }
}

std::optional<CellExpr> Resolver::try_resolve(const sql::Expr& expr) const {
  CellExpr cell{&expr};
  Strays strays;
  resolve(expr, -1, cell, strays);
  return strays.empty() ? std::optional(std::move(cell)) : std::nullopt;
}

CellExpr Resolver::require(const sql::Expr& expr, std::string_view use) {
  CellExpr cell{&expr};
  Strays strays;
  resolve(expr, -1, cell, strays);
  note_strays(strays);
  for (const sql::Expr* column : strays) {
    const std::string name = describe(*column);
    miss(fmt::format("the query {} {}, which is not a dimension",
                     cell.outside ? "joins a table outside the model on" : use, name),
         fmt::format("add {} to the cube's dimensions", name));
  }
  return cell;
}

void Resolver::note_strays(const sql::Expr& expr) {
  CellExpr cell{&expr};
  Strays strays;
  resolve(expr, -1, cell, strays);
  note_strays(strays);
}

void Resolver::note_strays(const Strays& strays) {
  for (const sql::Expr* column : strays) {
    if (joins_.relations[column->relation].node > 0) {
      stray_relations_.insert(column->relation);
    }
  }
}

void Resolver::miss(std::string reason, std::string remedy) {
  if (std::ranges::count(remedies_, remedy) == 0) {
    reasons_.push_back(std::move(reason));
    remedies_.push_back(std::move(remedy));
  }
}

std::optional<Miss> Resolver::misses() const {
  if (reasons_.empty()) {
    return std::nullopt;
  }
  return Miss{join(reasons_, "; "), std::ranges::count(remedies_, "") > 0 ? "" : join(remedies_, ", and ")};
}

}  // namespace cubit::query
