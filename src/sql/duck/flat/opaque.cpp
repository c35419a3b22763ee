#include "sql/duck/flat/opaque.hpp"

#include <fmt/core.h>

#include <set>

#include "sql/duck/flat/translator.hpp"

namespace cubit::sql {
namespace {

using duckdb::JoinType;

/// The planner itself calls error(), where a scalar subquery gives several rows.
void require_repeatable(duckdb::LogicalOperator& node) {
  if (node.type == OperatorType::LOGICAL_SAMPLE) {
    throw Obstacle(why_opaque(node));
  }
  visit_expressions(node, [](const duckdb::Expression& expression) {
    if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) {
      return;
    }
    const duckdb::ScalarFunction& function = expression.Cast<duckdb::BoundFunctionExpression>().function;
    if (function.stability == duckdb::FunctionStability::VOLATILE && function.name != "error") {
      throw Obstacle(fmt::format("it joins a subquery that calls {}()", function.name));
    }
  });
}

}  // namespace

bool is_transparent(const duckdb::LogicalOperator& node) {
  if (is_join(node)) {
    const JoinType type = node.Cast<duckdb::LogicalJoin>().join_type;
    return type == JoinType::INNER || type == JoinType::LEFT || type == JoinType::MARK ||
           type == JoinType::SINGLE || type == JoinType::SEMI || type == JoinType::ANTI;
  }
  // Aggregates that would notice an ORDER BY are obstacles.
  return node.type == OperatorType::LOGICAL_MATERIALIZED_CTE || node.type == OperatorType::LOGICAL_ORDER_BY ||
         node.type == OperatorType::LOGICAL_PROJECTION || node.type == OperatorType::LOGICAL_FILTER ||
         node.type == OperatorType::LOGICAL_CROSS_PRODUCT;
}

std::string why_opaque(const duckdb::LogicalOperator& node) {
  if (is_join(node)) {
    const JoinType type = node.Cast<duckdb::LogicalJoin>().join_type;
    return type == JoinType::OUTER ? "it has a FULL JOIN"
                                   : "it has a join of type " + duckdb::JoinTypeToString(type);
  }
  switch (node.type) {
    case OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
    case OperatorType::LOGICAL_DISTINCT:
      return "its rows depend on a subquery that is aggregated first";
    case OperatorType::LOGICAL_LIMIT:
      return "its rows pass through a LIMIT or an EXISTS first";
    case OperatorType::LOGICAL_SAMPLE:
      return "its rows are sampled";
    case OperatorType::LOGICAL_WINDOW:
      return "its rows pass through a window function first";
    case OperatorType::LOGICAL_UNNEST:
      return "its rows come from UNNEST";
    case OperatorType::LOGICAL_UNION:
    case OperatorType::LOGICAL_EXCEPT:
    case OperatorType::LOGICAL_INTERSECT:
      return "its rows come from a UNION, EXCEPT or INTERSECT";
    case OperatorType::LOGICAL_RECURSIVE_CTE:
    case OperatorType::LOGICAL_CTE_REF:
      return "its rows come from WITH RECURSIVE";
    case OperatorType::LOGICAL_ASOF_JOIN:
      return "it has an ASOF JOIN";
    case OperatorType::LOGICAL_POSITIONAL_JOIN:
      return "it has a POSITIONAL JOIN";
    case OperatorType::LOGICAL_PIVOT:
      return "its rows come from a PIVOT";
    default:
      return "it joins rows that come from no table, such as VALUES or a table function";
  }
}

void require_detachable(duckdb::LogicalOperator& rows, bool correlated, const CommonTables& common_tables) {
  std::vector<std::pair<duckdb::LogicalOperator*, bool>> pending = {{&rows, correlated}};
  std::set<duckdb::idx_t> known_clauses;
  while (!pending.empty()) {
    const auto [node, is_fed] = pending.back();
    pending.pop_back();
    require_repeatable(*node);
    if (node->type == OperatorType::LOGICAL_DELIM_GET && !is_fed) {
      throw Obstacle("it joins a subquery that is correlated with an outer query");
    }
    if (node->type == OperatorType::LOGICAL_MATERIALIZED_CTE ||
        node->type == OperatorType::LOGICAL_RECURSIVE_CTE) {
      known_clauses.insert(node->Cast<duckdb::LogicalCTE>().table_index);
    } else if (node->type == OperatorType::LOGICAL_CTE_REF &&
               known_clauses.insert(node->Cast<duckdb::LogicalCTERef>().cte_index).second) {
      duckdb::LogicalOperator* definition = common_tables.definition_of(*node);
      if (definition == nullptr) {
        throw Obstacle(why_opaque(*node));
      }
      pending.emplace_back(definition, false);
    }
    for (const PlanPtr& child : node->children) {
      pending.emplace_back(child.get(), is_fed || (node->type == OperatorType::LOGICAL_DELIM_JOIN &&
                                                   child == node->children[1]));
    }
  }
}

}  // namespace cubit::sql
