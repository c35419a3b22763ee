#include "sql/restrictions.hpp"

#include <atomic>
#include <duckdb/optimizer/remove_unused_columns.hpp>
#include <set>

#include "base/text.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/plan.hpp"
#include "sql/duck/row_filters.hpp"
#include "sql/duck/users_sql.hpp"

namespace cubit::sql {
namespace {

/// Each table and column that the result of `bound` depends on.
std::set<std::pair<std::string, std::string>> columns_needed(Session& session, const BoundSelect& bound) {
  guarded(ErrorCode::kInvalidSql, [&] {
    const auto binder = duckdb::Binder::CreateBinder(session.context());
    bound.plan->ResolveOperatorTypes();
    duckdb::RemoveUnusedColumns(*binder, session.context(), /*is_root=*/true).VisitOperator(*bound.plan);
  });
  std::set<std::pair<std::string, std::string>> needed;
  CommonTables(*bound.plan).walk(*bound.plan, [&](const duckdb::LogicalOperator& node) {
    if (const duckdb::TableCatalogEntry* table = table_of(node)) {
      const auto& get = node.Cast<duckdb::LogicalGet>();
      for (const duckdb::ColumnIndex& id : get.GetColumnIds()) {
        needed.emplace(table->name, id.IsVirtualColumn() ? "" : get.GetColumnName(id));
      }
    }
    return true;
  });
  return needed;
}

/// Each of its column references gets an entry at the end of `names`, and that number.
ExpressionPtr bind_condition(Session& session, const std::string& table, const std::string& condition,
                             std::vector<std::string>& names) {
  const BoundSelect bound =
      bind_users_sql(session, {fmt::format("SELECT ({}\n) FROM {}", condition, quote_name(table))}, {});
  duckdb::LogicalOperator& top = *bound.plan;
  const duckdb::TableCatalogEntry* read =
      top.type == OperatorType::LOGICAL_PROJECTION ? table_of(*top.children.front()) : nullptr;
  if (read == nullptr || !same_name(read->name, table) || top.expressions.size() != 1 ||
      top.expressions.front()->return_type != duckdb::LogicalType::BOOLEAN ||
      top.expressions.front()->IsVolatile()) {
    throw UserError(
        ErrorCode::kInvalidSql,
        "A row rule is a condition on the columns of one row, such as region = 'east'. It cannot have a "
        "subquery, an aggregate, a window or chance in it.");
  }
  const auto& get = top.children.front()->Cast<duckdb::LogicalGet>();
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
      top.expressions.front(), [&](duckdb::BoundColumnRefExpression& column, ExpressionPtr& /*slot*/) {
        names.push_back(get.GetColumnName(get.GetColumnIds()[column.binding.column_index]));
        column.binding.column_index = names.size() - 1;
      });
  return std::move(top.expressions.front());
}

RowFilter bind_rule(Session& session, const RowRule& rule) {
  RowFilter filter;
  auto any = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_OR);
  for (const std::string& condition : rule.conditions) {
    any->children.push_back(bind_condition(session, rule.table, condition, filter.names));
  }
  filter.condition = any->children.size() == 1 ? std::move(any->children.front()) : std::move(any);
  return filter;
}

}  // namespace

std::unique_ptr<Database> make_partial_database(Database& whole) {
  static std::atomic<std::uint64_t> made = 0;
  const duckdb::DBConfigOptions& given = whole.impl().instance.instance->config.options;
  const DatabaseOptions options{.memory_bytes = given.maximum_memory,
                                .temp_folder = given.use_temporary_directory
                                                   ? fmt::format("{}-{}", given.temporary_directory, ++made)
                                                   : "",
                                .dialect = whole.impl().dialect};
  return guarded(ErrorCode::kInvalidArgument, [&] {
    auto impl = std::make_unique<Database::Impl>(options, &whole.impl());
    prepare_for_row_filters(*impl->instance.instance);
    return std::make_unique<Database>(std::move(impl));
  });
}

bool means_the_same(Database& whole, Database& partial, const ViewDefinition& view) try {
  Session partial_session(partial);
  const BoundSelect seen = bind_users_sql(partial_session, view.select, {});
  std::vector<std::string> columns;
  columns.reserve(seen.columns.size());
  for (const ResultColumn& column : seen.columns) {
    columns.push_back(quote_name(column.name));
  }
  Session session(whole);
  const BoundSelect meant =
      session.bind_trusted(fmt::format("SELECT {} FROM {}", join(columns, ", "), quote_name(view.name.text)));
  return columns_needed(partial_session, seen) == columns_needed(session, meant);
} catch (const UserError&) {
  return false;
}

void check_row_condition(Database& whole, const std::string& table, const std::string& condition) {
  Session session(whole);
  bind_rule(session, {table, {condition}});
}

std::unique_ptr<Database> with_row_rules(Database& whole, Database& partial, std::span<const RowRule> rules) {
  Session session(whole);
  auto filters = std::make_shared<RowFilters>();
  for (const RowRule& rule : rules) {
    filters->emplace(lower_case(rule.table), bind_rule(session, rule));
  }
  return std::make_unique<Database>(std::make_unique<Database::Impl>(partial.impl(), std::move(filters)));
}

}  // namespace cubit::sql
