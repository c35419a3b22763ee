#include "sql/duck/plan.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace cubit::sql {

const duckdb::TableCatalogEntry* table_of(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_GET ? node.Cast<duckdb::LogicalGet>().GetTable().get() : nullptr;
}

std::size_t position_of(const duckdb::vector<duckdb::ColumnBinding>& bindings,
                        duckdb::ColumnBinding binding) {
  return static_cast<std::size_t>(std::find(bindings.begin(), bindings.end(), binding) - bindings.begin());
}

std::vector<std::size_t> all_columns_of(duckdb::LogicalOperator& node) {
  std::vector<std::size_t> positions(node.GetColumnBindings().size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

duckdb::vector<duckdb::ColumnBinding> columns_added_by(duckdb::LogicalJoin& join) {
  duckdb::vector<duckdb::ColumnBinding> bindings = join.children[1]->GetColumnBindings();
  if (join.join_type == duckdb::JoinType::MARK) {
    bindings.emplace_back(join.mark_index, 0);
  }
  return bindings;
}

void visit_expressions(duckdb::LogicalOperator& node,
                       const std::function<void(const duckdb::Expression&)>& visit) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(node, [&](ExpressionPtr* expression) {
    duckdb::ExpressionIterator::EnumerateExpression(*expression,
                                                    [&](duckdb::Expression& part) { visit(part); });
  });
}

void CommonTables::collect(duckdb::LogicalOperator& node) {
  if (node.type == OperatorType::LOGICAL_MATERIALIZED_CTE) {
    definitions_[node.Cast<duckdb::LogicalMaterializedCTE>().table_index] = node.children[0].get();
  }
  for (const PlanPtr& child : node.children) {
    collect(*child);
  }
}

duckdb::LogicalOperator* CommonTables::definition_of(const duckdb::LogicalOperator& node) const {
  if (node.type != OperatorType::LOGICAL_CTE_REF) {
    return nullptr;
  }
  const auto found = definitions_.find(node.Cast<duckdb::LogicalCTERef>().cte_index);
  return found == definitions_.end() ? nullptr : found->second;
}

void CommonTables::walk(duckdb::LogicalOperator& top,
                        const std::function<bool(duckdb::LogicalOperator&)>& visit) const {
  std::set<const duckdb::LogicalOperator*> followed;
  std::vector<duckdb::LogicalOperator*> pending = {&top};
  while (!pending.empty()) {
    duckdb::LogicalOperator& node = *pending.back();
    pending.pop_back();
    if (!visit(node)) {
      continue;
    }
    if (duckdb::LogicalOperator* definition = definition_of(node)) {
      if (followed.insert(definition).second) {
        pending.push_back(definition);
      }
    } else if (node.type == OperatorType::LOGICAL_MATERIALIZED_CTE) {
      pending.push_back(node.children[1].get());
    } else {
      for (auto child = node.children.rbegin(); child != node.children.rend(); ++child) {
        pending.push_back(child->get());
      }
    }
  }
}

}  // namespace cubit::sql
