#include <algorithm>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/parser/query_node/list.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include "base/text.hpp"
#include "sql/kylin/dialect.hpp"
#include "sql/kylin/expressions.hpp"

/// The walk over a statement, and what needs more than one expression: names of tables, labels, GROUP BY.
namespace cubit::sql::kylin {
namespace {

using duckdb::ExpressionClass;
using duckdb::ParsedExpression;
using duckdb::QueryNodeType;
using duckdb::TableReferenceType;

bool is_star(const ParsedPtr& item) { return item->GetExpressionClass() == ExpressionClass::STAR; }

/// The name of a column that has no qualifier, or the empty string.
std::string bare_name(const ParsedExpression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::COLUMN_REF) {
    return {};
  }
  const auto& column = expression.Cast<duckdb::ColumnRefExpression>();
  return column.IsQualified() ? "" : column.GetColumnName();
}

class Rewriter {
 public:
  explicit Rewriter(Session& session) : session_(session) {}

  void rewrite(duckdb::QueryNode& node) {
    const std::size_t outer = common_tables_.size();
    rewrite_with_clause(node);
    if (node.type == QueryNodeType::CTE_NODE) {
      rewrite(*node.Cast<duckdb::CTENode>().child);
    } else if (node.type == QueryNodeType::SELECT_NODE) {
      rewrite_select(node.Cast<duckdb::SelectNode>());
    } else if (node.type == QueryNodeType::SET_OPERATION_NODE) {
      rewrite(*node.Cast<duckdb::SetOperationNode>().left);
      rewrite(*node.Cast<duckdb::SetOperationNode>().right);
    } else if (node.type == QueryNodeType::RECURSIVE_CTE_NODE) {
      auto& recursive = node.Cast<duckdb::RecursiveCTENode>();
      rewrite(*recursive.left);
      common_tables_.push_back(recursive.ctename);
      rewrite(*recursive.right);
    }
    duckdb::ParsedExpressionIterator::EnumerateQueryNodeModifiers(node, rewriting());
    for (const auto& modifier : node.modifiers) {
      if (modifier->type == duckdb::ResultModifierType::ORDER_MODIFIER) {
        order_nulls(modifier->Cast<duckdb::OrderModifier>().orders);
      }
    }
    common_tables_.resize(outer);
  }

  void rewrite(ParsedPtr& expression) {
    if (!expression) {
      return;
    }
    duckdb::ParsedExpressionIterator::EnumerateChildren(*expression, rewriting());
    if (expression->GetExpressionClass() == ExpressionClass::SUBQUERY) {
      rewrite(*expression->Cast<duckdb::SubqueryExpression>().subquery->node);
    } else if (expression->GetExpressionClass() == ExpressionClass::COLUMN_REF) {
      drop_schema(expression->Cast<duckdb::ColumnRefExpression>().column_names);
    }
    rewrite_node(expression);
  }

 private:
  std::function<void(ParsedPtr&)> rewriting() {
    return [this](ParsedPtr& expression) { rewrite(expression); };
  }

  /// Brings each name into scope after its definition.
  void rewrite_with_clause(duckdb::QueryNode& node) {
    if (node.type == QueryNodeType::CTE_NODE) {
      rewrite(*node.Cast<duckdb::CTENode>().query);
      return common_tables_.push_back(node.Cast<duckdb::CTENode>().ctename);
    }
    for (auto& [name, common] : node.cte_map.map) {
      rewrite(*common->query->node);
      common_tables_.push_back(name);
    }
  }

  void rewrite_select(duckdb::SelectNode& select) {
    rewrite(*select.from_table);
    for (std::size_t index = 0; index < select.select_list.size(); ++index) {
      ParsedPtr& item = select.select_list[index];
      if (!item->HasAlias() && !is_star(item) && item->GetExpressionClass() != ExpressionClass::COLUMN_REF) {
        item->SetAlias("EXPR$" + std::to_string(index));
      }
      rewrite(item);
    }
    std::ranges::for_each(select.groups.group_expressions, rewriting());
    rewrite(select.where_clause);
    rewrite(select.having);
    rewrite(select.qualify);
    group_by_aliases(select);
  }

  void rewrite(duckdb::TableRef& table) {
    switch (table.type) {
      case TableReferenceType::BASE_TABLE:
        return name_stand_in(table.Cast<duckdb::BaseTableRef>());
      case TableReferenceType::JOIN:
        rewrite(*table.Cast<duckdb::JoinRef>().left);
        rewrite(*table.Cast<duckdb::JoinRef>().right);
        return rewrite(table.Cast<duckdb::JoinRef>().condition);
      case TableReferenceType::SUBQUERY:
        return rewrite(*table.Cast<duckdb::SubqueryRef>().subquery->node);
      case TableReferenceType::PIVOT:
        std::ranges::for_each(table.Cast<duckdb::PivotRef>().aggregates, rewriting());
        return rewrite(*table.Cast<duckdb::PivotRef>().source);
      case TableReferenceType::SHOW_REF:
        if (const auto& described = table.Cast<duckdb::ShowRef>().query) {
          rewrite(*described);
        }
        return;
      default:
        return duckdb::ParsedExpressionIterator::EnumerateTableRefChildren(table, rewriting());
    }
  }

  /// A table without a schema is in DEFAULT, or else in the only schema that has it.
  std::string unqualified_stand_in(const std::string& name) {
    if (const auto* table = session_.find_table("DEFAULT." + name)) {
      return table->name;
    }
    std::vector<std::string> found;
    for (std::string& table : session_.table_names(/*with_views=*/true)) {
      if (same_name(table, name)) {
        return name;
      }
      if (same_name(without_schema(table), name)) {
        found.push_back(std::move(table));
      }
    }
    return found.size() == 1 ? found.front() : name;
  }

  /// The stand-in of a table is called SCHEMA.TABLE, in one name.
  void name_stand_in(duckdb::BaseTableRef& table) {
    const std::string schema = lower_case(table.schema_name);
    const auto hides_it = [&](const std::string& name) { return same_name(name, table.table_name); };
    if (!table.catalog_name.empty() || (schema.empty() && std::ranges::any_of(common_tables_, hides_it))) {
      return;
    }
    const std::string qualified = table.schema_name + '.' + table.table_name;
    const bool is_known = !schema.empty() && session_.find_table(qualified) != nullptr;
    if (!is_known && (schema == DEFAULT_SCHEMA || schema == "information_schema" || schema == "pg_catalog")) {
      return;
    }
    if (table.alias.empty()) {
      table.alias = table.table_name;
    }
    const bool is_default = schema.empty() || (schema == "default" && !is_known);
    table.table_name = is_default ? unqualified_stand_in(table.table_name) : qualified;
    table.schema_name.clear();
  }

  /// SCHEMA.TABLE.COLUMN is TABLE.COLUMN.
  void drop_schema(duckdb::vector<std::string>& parts) {
    if (parts.size() == 3 &&
        (same_name(parts[0], "DEFAULT") || session_.find_table(parts[0] + '.' + parts[1]) != nullptr)) {
      parts.erase(parts.begin());
    }
  }

  bool aggregates(const ParsedExpression& expression) {
    if (expression.GetExpressionClass() == ExpressionClass::FUNCTION) {
      const auto entry = duckdb::Catalog::GetSystemCatalog(session_.context())
                             .GetEntry(session_.context(), DEFAULT_SCHEMA,
                                       {duckdb::CatalogType::SCALAR_FUNCTION_ENTRY,
                                        expression.Cast<duckdb::FunctionExpression>().function_name},
                                       duckdb::OnEntryNotFound::RETURN_NULL);
      if (entry && entry->type == duckdb::CatalogType::AGGREGATE_FUNCTION_ENTRY) {
        return true;
      }
    }
    bool found = expression.IsWindow() || expression.GetExpressionType() == kGrouping;
    duckdb::ParsedExpressionIterator::EnumerateChildren(
        expression, [&](const ParsedExpression& child) { found = found || aggregates(child); });
    return found;
  }

  /// In GROUP BY, an alias hides a column of the same name.
  void group_by_aliases(duckdb::SelectNode& select) {
    for (ParsedPtr& group : select.groups.group_expressions) {
      const std::string name = bare_name(*group);
      const auto item = std::ranges::find_if(
          select.select_list, [&](const ParsedPtr& one) { return same_name(one->GetAlias(), name); });
      if (name.empty() || item == select.select_list.end() || aggregates(**item)) {
        continue;
      }
      group = (*item)->Copy();
      group->ClearAlias();
      if (group->GetExpressionClass() == ExpressionClass::CONSTANT) {  // It would be read as a position.
        const duckdb::LogicalType type = group->Cast<duckdb::ConstantExpression>().value.type();
        group = duckdb::make_uniq<duckdb::CastExpression>(type, std::move(group));
      }
      for (ParsedPtr& other : select.select_list) {
        rename_in_grouping(other, name, *group);
      }
      rename_in_grouping(select.having, name, *group);
      duckdb::ParsedExpressionIterator::EnumerateQueryNodeModifiers(
          select, [&](ParsedPtr& key) { rename_in_grouping(key, name, *group); });
    }
  }

  /// The arguments of GROUPING must be written as those of GROUP BY are.
  static void rename_in_grouping(ParsedPtr& expression, const std::string& alias,
                                 const ParsedExpression& group) {
    if (!expression) {
      return;
    }
    const bool is_grouping = expression->GetExpressionType() == kGrouping;
    duckdb::ParsedExpressionIterator::EnumerateChildren(*expression, [&](ParsedPtr& child) {
      if (is_grouping && same_name(bare_name(*child), alias)) {
        child = group.Copy();
      } else {
        rename_in_grouping(child, alias, group);
      }
    });
  }

  static constexpr auto kGrouping = duckdb::ExpressionType::GROUPING_FUNCTION;

  Session& session_;
  std::vector<std::string> common_tables_;  ///< Those of the WITH clauses in scope.
};

/// For each column of the result, its `padded_width`; empty if none has one.
std::vector<std::size_t> padded_widths(const duckdb::QueryNode& node) {
  std::vector<std::size_t> widths;
  if (node.type == QueryNodeType::SELECT_NODE && std::ranges::none_of(node.GetSelectList(), is_star)) {
    for (const ParsedPtr& item : node.GetSelectList()) {
      widths.push_back(padded_width(*item));
    }
  }
  return std::ranges::count(widths, 0) == std::ssize(widths) ? std::vector<std::size_t>() : widths;
}

/// Only the result is padded, so that comparisons and grouping see the values as they were written.
void pad(duckdb::ClientContext& context, BoundSelect& bound, const std::vector<std::size_t>& widths) {
  bound.plan->ResolveOperatorTypes();
  const auto bindings = bound.plan->GetColumnBindings();
  duckdb::vector<ExpressionPtr> columns;
  for (std::size_t index = 0; index < widths.size(); ++index) {
    ExpressionPtr column =
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(bound.plan->types[index], bindings[index]);
    if (widths[index] != 0) {
      duckdb::vector<ExpressionPtr> arguments;
      arguments.push_back(std::move(column));
      for (const duckdb::Value& value :
           {duckdb::Value(static_cast<int>(widths[index])), duckdb::Value(" ")}) {
        arguments.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(value));
      }
      duckdb::ErrorData error;
      column = duckdb::FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, "rpad",
                                                                  std::move(arguments), error);
    }
    columns.push_back(std::move(column));
  }
  PlanPtr padded = duckdb::make_uniq<duckdb::LogicalProjection>(bound.next_table_index++, std::move(columns));
  padded->AddChild(std::move(bound.plan));
  padded->ResolveOperatorTypes();
  bound.plan = std::move(padded);
}

}  // namespace

void rewrite_query(Session& session, duckdb::SelectStatement& statement) {
  Rewriter(session).rewrite(*statement.node);
}

BoundSelect bind_query(Session& session, duckdb::unique_ptr<duckdb::SelectStatement> statement,
                       const Bind& bind) {
  const std::vector<std::size_t> widths = padded_widths(*statement->node);
  rewrite_query(session, *statement);
  BoundSelect bound = bind(std::move(statement));
  if (widths.size() == bound.columns.size()) {
    pad(session.context(), bound, widths);
  }
  for (ResultColumn& column : bound.columns) {
    if (column.type_name == "HUGEINT") {  // Kylin's clients know no such type. The values stay exact.
      column.type_name = "BIGINT";
    }
  }
  return bound;
}

void rewrite_definition(Session& session, ParsedPtr& expression) { Rewriter(session).rewrite(expression); }

}  // namespace cubit::sql::kylin
