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

Variation variation_of_call(const std::string& name, bool varies) {
  const bool is_date = name == "current_date" || name == "today";
  return !varies ? Variation::kNone : is_date ? Variation::kByDay : Variation::kAny;
}

}  // namespace

bool varies_between_statements(const duckdb::BoundFunctionExpression& call) {
  return varies(call.function, call.children.size(), call.return_type);
}

Variation variation_of(duckdb::CatalogEntry& entry) {
  if (entry.type != duckdb::CatalogType::SCALAR_FUNCTION_ENTRY) {
    return Variation::kNone;
  }
  const auto overload_varies = [](const duckdb::ScalarFunction& one) {
    return varies(one, one.arguments.size() + (one.HasVarArgs() ? 1 : 0), one.return_type);
  };
  return variation_of_call(
      entry.name, std::ranges::any_of(entry.Cast<duckdb::ScalarFunctionCatalogEntry>().functions.functions,
                                      overload_varies));
}

Variation variation_of(duckdb::LogicalOperator& plan) {
  Variation most = plan.type == OperatorType::LOGICAL_SAMPLE ? Variation::kAny : Variation::kNone;
  visit_expressions(plan, [&](const duckdb::Expression& part) {
    if (part.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
      const auto& call = part.Cast<duckdb::BoundFunctionExpression>();
      most = std::max(most, variation_of_call(call.function.name, varies_between_statements(call)));
    }
  });
  for (const PlanPtr& child : plan.children) {
    most = std::max(most, variation_of(*child));
  }
  return most;
}

}  // namespace cubit::sql
