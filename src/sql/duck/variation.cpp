#include "sql/duck/variation.hpp"

#include <algorithm>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>

#include "sql/duck/plan.hpp"

namespace cubit::sql {
namespace {

/// DuckDB does not flag every function that reads the clock or the session.
bool varies(const duckdb::ScalarFunction& function, std::size_t arguments,
            const duckdb::LogicalType& result) {
  const std::string& name = function.name;
  return function.stability != duckdb::FunctionStability::CONSISTENT ||
         (arguments == 0 && name != "pi" && name != "list_value") || (name == "age" && arguments == 1) ||
         (name == "timezone" && result.id() == duckdb::LogicalTypeId::TIME_TZ);
}

}  // namespace

bool varies_between_statements(const duckdb::BoundFunctionExpression& call) {
  return varies(call.function, call.children.size(), call.return_type);
}

bool may_vary(duckdb::CatalogEntry& entry) {
  return entry.type == duckdb::CatalogType::SCALAR_FUNCTION_ENTRY &&
         std::ranges::any_of(entry.Cast<duckdb::ScalarFunctionCatalogEntry>().functions.functions,
                             [](const duckdb::ScalarFunction& one) {
                               return varies(one, one.arguments.size() + (one.HasVarArgs() ? 1 : 0),
                                             one.return_type);
                             });
}

bool may_vary(duckdb::LogicalOperator& plan) {
  bool found = plan.type == OperatorType::LOGICAL_SAMPLE;
  visit_expressions(plan, [&](const duckdb::Expression& part) {
    found |= part.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION &&
             varies_between_statements(part.Cast<duckdb::BoundFunctionExpression>());
  });
  return found || std::ranges::any_of(plan.children, [](const PlanPtr& child) { return may_vary(*child); });
}

}  // namespace cubit::sql
