#include "sql/duck/row_filters.hpp"

#include <algorithm>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/text.hpp"
#include "sql/duck/nodes.hpp"
#include "sql/duck/plan.hpp"

namespace cubit::sql {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionIterator;

void pass_through(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  result.Reference(arguments.data.front());
}

duckdb::unique_ptr<duckdb::FunctionData> bind_guard(duckdb::ClientContext& /*context*/,
                                                    duckdb::ScalarFunction& function,
                                                    duckdb::vector<ExpressionPtr>& arguments) {
  function.return_type = function.arguments.front() = arguments.front()->return_type;
  return nullptr;
}

/// Gives its argument, but claims that it can fail: no such filter is moved below a projection. It is in the
/// catalog because the optimizer copies plans by their functions' names.
duckdb::ScalarFunction guard_function(const duckdb::LogicalType& type) {
  duckdb::ScalarFunction guard("cubit_guard", {type}, type, pass_through, bind_guard);
  guard.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  guard.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  return guard;
}

/// Whether this node, apart from its children, may fail on some row. DuckDB's own flags miss cases.
bool may_fail(duckdb::ClientContext& context, const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION &&
      expression.GetExpressionClass() != ExpressionClass::BOUND_CAST) {
    return false;
  }
  // Under a CASE, even a constant that fails would tell of a hidden row.
  duckdb::Value value;
  return !expression.IsFoldable() ||
         !duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, value);
}

/// Wraps each outermost part of `expression` that may fail, and returns whether there was any.
bool guard(duckdb::ClientContext& context, ExpressionPtr& expression) {
  if (may_fail(context, *expression)) {
    const duckdb::LogicalType type = expression->return_type;
    duckdb::vector<ExpressionPtr> arguments;
    arguments.push_back(std::move(expression));
    expression = duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, guard_function(type),
                                                                    std::move(arguments), nullptr);
    return true;
  }
  bool found = false;
  ExpressionIterator::EnumerateChildren(*expression,
                                        [&](ExpressionPtr& child) { found |= guard(context, child); });
  return found;
}

const RowFilter* filter_of(const RowFilters& filters, const duckdb::LogicalOperator& node) {
  const duckdb::TableCatalogEntry* table = table_of(node);
  const auto found = table == nullptr ? filters.end() : filters.find(lower_case(table->name));
  return found == filters.end() ? nullptr : &found->second;
}

/// The position at which `get` gives that column, which its stand-in lacks if it is hidden.
duckdb::idx_t read_column(duckdb::LogicalGet& get, const std::string& name, const duckdb::LogicalType& type) {
  const auto id = static_cast<duckdb::idx_t>(std::ranges::find(get.names, name) - get.names.begin());
  if (id == get.names.size()) {
    get.names.push_back(name);
    get.returned_types.push_back(type);
  }
  const auto& read = get.GetColumnIds();
  const auto position = static_cast<duckdb::idx_t>(
      std::ranges::find(read, id, &duckdb::ColumnIndex::GetPrimaryIndex) - read.begin());
  if (position == read.size()) {
    get.AddColumnId(id);
  }
  return position;
}

/// A projection takes over the table's index and columns, so that nothing above it changes.
PlanPtr filtered_table(PlanPtr table, const RowFilter& filter, duckdb::idx_t new_index) {
  auto& get = table->Cast<duckdb::LogicalGet>();
  const duckdb::idx_t old_index = std::exchange(get.table_index, new_index);
  std::erase_if(get.GetMutableColumnIds(),
                [](const duckdb::ColumnIndex& id) { return id.IsVirtualColumn(); });
  duckdb::vector<ExpressionPtr> columns;
  for (const duckdb::ColumnIndex& id : get.GetColumnIds()) {
    columns.push_back(reference_to({new_index, columns.size()}, get.GetColumnType(id)));
  }
  if (columns.empty()) {
    columns.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(0)));
  }
  duckdb::vector<ExpressionPtr> conjuncts;
  conjuncts.push_back(filter.condition->Copy());
  ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
      conjuncts.front(), [&](duckdb::BoundColumnRefExpression& column, ExpressionPtr& /*slot*/) {
        column.binding = {new_index,
                          read_column(get, filter.names.at(column.binding.column_index), column.return_type)};
      });
  duckdb::LogicalFilter::SplitPredicates(conjuncts);
  return projected(filtered(std::move(table), std::move(conjuncts)), std::move(columns), old_index);
}

void add_filters(const RowFilters& filters, PlanPtr& node, duckdb::idx_t& next_table_index) {
  if (const RowFilter* filter = filter_of(filters, *node)) {
    node = filtered_table(std::move(node), *filter, next_table_index++);
    return;
  }
  for (PlanPtr& child : node->children) {
    add_filters(filters, child, next_table_index);
  }
}

/// Makes a rule NULL, and so false, for a row on which it would fail.
void hide_failures(duckdb::ClientContext& context, ExpressionPtr& conjunct) {
  if (ExpressionPtr copy = conjunct->Copy(); guard(context, copy)) {
    auto attempt = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_TRY,
                                                                      conjunct->return_type);
    attempt->children.push_back(std::move(conjunct));
    conjunct = std::move(attempt);
  }
}

}  // namespace

void prepare_for_row_filters(duckdb::DatabaseInstance& instance) {
  duckdb::ExtensionLoader(instance, "cubit").RegisterFunction(guard_function(duckdb::LogicalType::ANY));
  // It would lift a row filter out of its projection, to stand beside the statement's own.
  instance.config.options.disabled_optimizers.insert(duckdb::OptimizerType::FILTER_PULLUP);
}

void add_row_filters(Session& session, BoundSelect& bound) {
  if (const RowFilters* filters = session.row_filters()) {
    add_filters(*filters, bound.plan, bound.next_table_index);
    bound.plan->ResolveOperatorTypes();
  }
}

void guard_row_filters(Session& session, duckdb::LogicalOperator& plan) {
  const RowFilters* filters = session.row_filters();
  if (filters == nullptr) {
    return;
  }
  const bool is_rule =
      plan.type == OperatorType::LOGICAL_FILTER && filter_of(*filters, *plan.children.front()) != nullptr;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan, [&](ExpressionPtr* expression) {
    if (is_rule) {
      hide_failures(session.context(), *expression);
    } else {
      guard(session.context(), *expression);
    }
  });
  for (const PlanPtr& child : plan.children) {
    guard_row_filters(session, *child);
  }
}

}  // namespace cubit::sql
