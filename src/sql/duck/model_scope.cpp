#include "sql/duck/model_scope.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/flat/calls.hpp"
#include "sql/kylin/dialect.hpp"

namespace cubit::sql {
namespace {

using duckdb::ExpressionClass;

/// The expression of "SELECT expression", or null if the statement has anything more.
ParsedPtr only_expression(duckdb::SelectStatement& statement) {
  if (statement.node->type != duckdb::QueryNodeType::SELECT_NODE) {
    return nullptr;
  }
  auto& select = statement.node->Cast<duckdb::SelectNode>();
  const bool is_bare = select.select_list.size() == 1 && !select.select_list.front()->HasAlias() &&
                       select.from_table->type == duckdb::TableReferenceType::EMPTY_FROM &&
                       !select.where_clause && select.groups.grouping_sets.empty() && !select.having &&
                       !select.qualify && !select.sample && select.modifiers.empty();
  return is_bare ? std::move(select.select_list.front()) : nullptr;
}

/// Reads `sql` in the project's dialect. Null if it is more than an expression.
ParsedPtr parse_expression(Session& session, const std::string& sql) {
  if (!session.speaks_kylin()) {
    return only_expression(*parse_select("SELECT " + sql));
  }
  ParsedPtr parsed = only_expression(*parse_select(kylin::respell(session, "SELECT " + sql)));
  kylin::rewrite_definition(session, parsed);
  return parsed;
}

/// Printed and read again, 1e3 would become a DECIMAL and .5 a wider one.
void spell_out_type(ParsedPtr& constant) {
  const duckdb::Value value = constant->Cast<duckdb::ConstantExpression>().value;
  if (value.type().id() == duckdb::LogicalTypeId::DOUBLE ||
      value.type().id() == duckdb::LogicalTypeId::DECIMAL) {
    constant = duckdb::make_uniq<duckdb::CastExpression>(
        value.type(), duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(value.ToString())));
  }
}

/// The parser takes current_date and its like for columns.
bool is_session_value(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower == "current_date" || lower == "current_time" || lower == "current_timestamp" ||
         lower == "localtime" || lower == "localtimestamp";
}

void collect_columns(const Expr& expr, std::set<BoundColumn>& columns) {
  if (expr.kind == Expr::Kind::kColumn) {
    columns.insert({expr.relation, expr.name});
  }
  for (const ExprPtr& argument : expr.arguments) {
    collect_columns(*argument, columns);
  }
}

/// Runs `action`, reporting any failure as a mistake in `source`.
template <class Action>
auto blaming(const Text& source, Action&& action) {
  try {
    return action();
  } catch (const UserError& error) {
    throw mistake(source, "Cannot use '{}': {}", source.text, error.what());
  } catch (const Obstacle& obstacle) {
    throw mistake(source, "Cannot store '{}': {}.", source.text, obstacle.what());
  } catch (const std::runtime_error& error) {
    throw mistake(source, "Cannot use '{}': {}", source.text, message_of(duckdb::ErrorData(error)));
  }
}

}  // namespace

ModelScope::ModelScope(Session& session, std::span<const ModelNode> nodes)
    : session_(session), nodes_(nodes) {
  for (const ModelNode& node : nodes) {
    const duckdb::TableCatalogEntry* table = session.find_table(node.table);
    if (table == nullptr) {
      throw mistake({}, "There is no table '{}'.", node.table);
    }
    columns_.push_back(table->GetColumns().GetColumnNames());
  }
}

int ModelScope::node_called(const std::string& alias) const {
  const auto found =
      std::ranges::find_if(nodes_, [&](const ModelNode& node) { return same_name(node.alias, alias); });
  return found == nodes_.end() ? -1 : static_cast<int>(found - nodes_.begin());
}

/// `qualifier` is an alias, else the name of a table; or empty, for any.
std::vector<BoundColumn> ModelScope::columns_called(const std::string& qualifier,
                                                    const std::string& name) const {
  const int aliased = node_called(qualifier);
  std::vector<BoundColumn> found;
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    if (qualifier.empty() || (aliased >= 0 ? node == aliased : same_name(nodes_[node].table, qualifier))) {
      for (const std::string& column : columns_[node]) {
        if (same_name(column, name)) {
          found.push_back({node, column});
        }
      }
    }
  }
  return found;
}

std::string ModelScope::column_sql(const BoundColumn& column) const {
  return quote_name(nodes_[column.node].alias) + '.' + quote_name(column.name);
}

BoundColumn ModelScope::only_one(std::vector<BoundColumn> found, const std::string& name, const Text& source,
                                 int joined) const {
  if (found.size() == 1) {
    return found.front();
  }
  const auto own = std::ranges::find(found, joined, &BoundColumn::node);
  if (own != found.end() && std::ranges::all_of(found, [&](const BoundColumn& column) {
        return nodes_[column.node].table == nodes_[joined].table;
      })) {
    return *own;
  }
  std::vector<std::string> choices;
  choices.reserve(found.size());
  for (const BoundColumn& column : found) {
    choices.push_back(nodes_[column.node].alias + '.' + column.name);
  }
  throw mistake(source, "Column '{}' is ambiguous. Write {}.", name, join(choices, " or "));
}

UserError ModelScope::unknown_column(const std::string& name, const Text& source) const {
  const bool qualified = name.find('.') != std::string::npos;
  std::vector<std::string> candidates;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    for (const std::string& column : columns_[node]) {
      candidates.push_back(qualified ? nodes_[node].alias + '.' + column : column);
    }
  }
  return mistake(source, "The model has no column '{}'.{}", name, suggestion(name, candidates));
}

void ModelScope::qualify_column(duckdb::ColumnRefExpression& column, const Text& source, int joined) const {
  duckdb::vector<std::string>& parts = column.column_names;
  const std::string written = join(parts, ".");
  std::vector<BoundColumn> found =
      parts.size() > 1 ? columns_called(parts[0], parts[1]) : std::vector<BoundColumn>();
  if (found.empty()) {  // Any further parts are the fields of a struct.
    found = node_called(parts[0]) < 0 || parts.size() == 1 ? columns_called({}, parts[0]) : found;
    parts.insert(parts.begin(), std::string());
  }
  if (found.empty()) {
    throw is_session_value(written)
        ? mistake(source, "Cannot store '{}': {} depends on the clock.", source.text, written)
        : unknown_column(written, source);
  }
  const BoundColumn chosen = only_one(std::move(found), written, source, joined);
  parts[0] = nodes_[chosen.node].alias;
  parts[1] = chosen.name;
}

void ModelScope::qualify(ParsedPtr& parsed, const Text& source, int joined) const {
  switch (parsed->GetExpressionClass()) {
    case ExpressionClass::COLUMN_REF:
      return qualify_column(parsed->Cast<duckdb::ColumnRefExpression>(), source, joined);
    case ExpressionClass::CONSTANT:
      return spell_out_type(parsed);
    case ExpressionClass::SUBQUERY:
    case ExpressionClass::WINDOW:
    case ExpressionClass::STAR:
    case ExpressionClass::POSITIONAL_REFERENCE:
      throw mistake(source,
                    "Cannot store '{}': use named columns of one row, with no subquery, window or '*'.",
                    source.text);
    default:
      duckdb::ParsedExpressionIterator::EnumerateChildren(
          *parsed, [&](ParsedPtr& child) { qualify(child, source, joined); });
  }
}

ParsedPtr ModelScope::parse(const Text& source, int joined) const {
  // A column's name needs no quotes when it stands alone, even if it is a keyword or has spaces.
  std::vector<BoundColumn> named = columns_called({}, source.text);
  if (const std::size_t dot = source.text.find('.'); named.empty() && dot != std::string::npos && dot != 0) {
    named = columns_called(source.text.substr(0, dot), source.text.substr(dot + 1));
  }
  const std::string sql =
      named.empty() ? source.text : column_sql(only_one(named, source.text, source, joined));
  ParsedPtr parsed = blaming(source, [&] { return parse_expression(session_, sql); });
  if (!parsed) {
    throw mistake(source, "'{}' must be one SQL expression, without AS.", source.text);
  }
  qualify(parsed, source, joined);
  return parsed;
}

std::set<int> ModelScope::nodes_of(const duckdb::ParsedExpression& parsed) const {
  std::set<int> nodes;
  duckdb::ParsedExpressionIterator::VisitExpression<duckdb::ColumnRefExpression>(
      parsed,
      [&](const duckdb::ColumnRefExpression& column) { nodes.insert(node_called(column.column_names[0])); });
  return nodes;
}

/// Binds "SELECT sql FROM every table". Returns `read(projection, flattener of the tables)`.
template <class Read>
auto ModelScope::bind(const std::string& sql, const Text& source, Read&& read) const {
  std::vector<std::string> tables;
  tables.reserve(nodes_.size());
  for (const ModelNode& node : nodes_) {
    tables.push_back(quote_name(node.table) + " AS " + quote_name(node.alias));
  }
  return blaming(source, [&] {
    const BoundSelect bound =
        session_.bind_confined(parse_select("SELECT " + sql + " FROM " + join(tables, ", ")));
    duckdb::LogicalOperator& below = *bound.plan->children[0];
    const CommonTables common_tables(*bound.plan);
    Translator translator(session_.context(), Translator::Lifetime::kStored);
    Aggregation flat;
    Site site;
    Flattener input(translator, common_tables, is_aggregation(below) ? *below.children[0] : below, flat,
                    site);
    return read(*bound.plan, input);
  });
}

ExprPtr ModelScope::bind_scalar(const std::string& sql, const Text& source) const {
  return bind(sql, source, [](const duckdb::LogicalOperator& projection, Flattener& input) {
    if (is_aggregation(*projection.children[0])) {
      throw Obstacle("it has an aggregate function, which belongs under `measures`");
    }
    return input.translate(*projection.expressions.front());
  });
}

AggregateCall ModelScope::bind_aggregate(const std::string& sql, const Text& source) const {
  return bind(sql, source, [](const duckdb::LogicalOperator& projection, Flattener& input) {
    const duckdb::LogicalOperator& below = *projection.children[0];
    if (!is_aggregation(below) ||
        projection.expressions.front()->GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) {
      throw Obstacle(
          "a measure is one aggregate call, such as SUM(amount). List each call by itself; queries can "
          "combine them");
    }
    return call_of(below.expressions.front()->Cast<duckdb::BoundAggregateExpression>(), input);
  });
}

BoundExpr ModelScope::stored(const Expr& expr, const std::string& sql, const Text& source) const {
  if (expr.type.id == TypeId::kOther) {
    throw mistake(source, "Cannot store '{}': a cube cannot hold type {}. Cast it, for example to VARCHAR.",
                  source.text, expr.other_type);
  }
  std::vector<std::string> meanings(nodes_.size());
  std::ranges::transform(nodes_, meanings.begin(), &ModelNode::meaning);
  std::set<BoundColumn> columns;
  collect_columns(expr, columns);
  return {expr.kind == Expr::Kind::kColumn ? column_sql(*columns.begin()) : sql,
          meaning_of(expr, meanings),
          expr.type,
          {columns.begin(), columns.end()}};
}

}  // namespace cubit::sql
