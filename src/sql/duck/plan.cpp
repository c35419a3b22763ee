#include "sql/duck/plan.hpp"

#include <set>

namespace cubit::sql {

const duckdb::TableCatalogEntry* table_of(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_GET ? node.Cast<duckdb::LogicalGet>().GetTable().get() : nullptr;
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
