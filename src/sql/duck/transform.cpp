#include "sql/transform.hpp"

#include <algorithm>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <set>

#include "base/text.hpp"
#include "sql/duck/plan.hpp"
#include "sql/duck/users_sql.hpp"
#include "sql/duck/variation.hpp"
#include "sql/script.hpp"
#include "sql/statement.hpp"

namespace cubit::sql {
namespace {

bool reads_messages(const CommonTables& common, duckdb::LogicalOperator& top) {
  bool found = false;
  common.walk(top, [&](duckdb::LogicalOperator& node) {
    found |= table_of(node) != nullptr && table_of(node)->name == kMessagesTable;
    return !found;
  });
  return found;
}

/// Whether its rows for two batches of messages are those for the one, and those for the other.
bool distributes(const CommonTables& common, duckdb::LogicalOperator& node) {
  const auto has_messages = [&](std::size_t child) { return reads_messages(common, *node.children[child]); };
  if (node.children.empty() || !reads_messages(common, node)) {
    return true;
  }
  if (is_join(node) || node.type == OperatorType::LOGICAL_CROSS_PRODUCT) {
    using duckdb::JoinType;
    const JoinType type = is_join(node) ? node.Cast<duckdb::LogicalJoin>().join_type : JoinType::INNER;
    return has_messages(1) ? !has_messages(0) && (type == JoinType::INNER || type == JoinType::RIGHT)
                           : type != JoinType::RIGHT && type != JoinType::OUTER;
  }
  switch (node.type) {
    case OperatorType::LOGICAL_UNION:
      return node.Cast<duckdb::LogicalSetOperation>().setop_all && has_messages(0) && has_messages(1);
    case OperatorType::LOGICAL_WINDOW:  // The planner numbers the rows of a lateral join on a list.
      return node.expressions.size() == 1 && node.expressions.front()->alias == "delim_index";
    case OperatorType::LOGICAL_PROJECTION:
    case OperatorType::LOGICAL_FILTER:
    case OperatorType::LOGICAL_UNNEST:
    case OperatorType::LOGICAL_GET:
    case OperatorType::LOGICAL_ORDER_BY:
    case OperatorType::LOGICAL_MATERIALIZED_CTE:
      return true;
    default:
      return false;
  }
}

/// The planner itself calls `error`, for a subquery with several rows.
bool varies_between_batches(const duckdb::Expression& part) {
  if (part.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) {
    return false;
  }
  const auto& call = part.Cast<duckdb::BoundFunctionExpression>();
  return call.function.name != "error" && varies_between_statements(call);
}

void inspect_plan(const Text& sql, const TableColumns& tables, Transform& transform) {
  Database database(DatabaseOptions{});
  for (const auto& [name, columns] : tables) {
    database.define_table(name, columns);
  }
  Session session(database);
  const BoundSelect bound = bind_users_sql(session, sql, {});
  const CommonTables common(*bound.plan);
  std::set<std::string> read;
  common.walk(*bound.plan, [&](duckdb::LogicalOperator& node) {
    if (const auto* table = table_of(node)) {
      read.insert(table->name);
    }
    transform.repeatable &= distributes(common, node) && node.type != OperatorType::LOGICAL_SAMPLE;
    visit_expressions(
        node, [&](const duckdb::Expression& part) { transform.repeatable &= !varies_between_batches(part); });
    return true;
  });
  if (read.erase(kMessagesTable) == 0) {
    throw UserError(ErrorCode::kInvalidSql, "{}A transform must select from '{}'.", sql.where(),
                    kMessagesTable);
  }
  transform.tables.assign(read.begin(), read.end());
}

std::string no_rows(const std::vector<ColumnDefinition>& columns) {
  std::vector<std::string> values;
  for (const ColumnDefinition& column : columns) {
    values.push_back(fmt::format("CAST(NULL AS {}) AS {}", column.type, quote_name(column.name)));
  }
  return "SELECT " + join(values, ", ");
}

}  // namespace

Transform bind_transform(const Text& sql, const TableColumns& tables) {
  const std::vector<Text> statements = split_statements(sql.text, sql.file);
  if (statements.size() != 1) {
    throw UserError(ErrorCode::kInvalidSql, "{}A transform is one SELECT.", sql.where());
  }
  Transform transform{.select = statements.front().text};
  inspect_plan(sql, tables, transform);
  std::map<std::string, std::string> rows = {{kMessagesTable, no_rows(tables.at(kMessagesTable))}};
  for (const std::string& name : transform.tables) {
    rows[name] = no_rows(tables.at(name));
  }
  // Without stand-ins, a name that would slip past the WITH clauses to an empty one is an error.
  try {
    transform.columns = Database(DatabaseOptions{}).describe(transform_of(transform.select, rows));
  } catch (const UserError& error) {
    throw UserError(ErrorCode::kInvalidSql, "{}In a transform, name each table without a schema. {}",
                    sql.where(), error.what());
  }
  return transform;
}

std::string transform_of(const std::string& select, const std::map<std::string, std::string>& rows) {
  std::vector<std::string> clauses;
  for (const auto& [name, source] : rows) {
    clauses.push_back(fmt::format("{} AS NOT MATERIALIZED ({})", quote_name(name), source));
  }
  return fmt::format("SELECT * FROM (WITH {} SELECT * FROM ({}\n))", join(clauses, ", "), select);
}

}  // namespace cubit::sql
