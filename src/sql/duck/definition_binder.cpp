#include "sql/definition_binder.hpp"

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "sql/duck/model_scope.hpp"

namespace cubit::sql {
namespace {

using duckdb::ExpressionType;

/// One equality of a join condition, as SQL.
struct Equality {
  std::string foreign;
  std::string primary;
};

/// A join whose condition has been read, before the nodes are put in order.
struct ReadJoin {
  int parent = -1;  ///< Among the nodes as they are listed.
  std::vector<Equality> equalities;
};

std::string cast_sql(const std::string& sql, Type type) {
  return fmt::format("CAST({} AS {})", sql, type.name());
}

/// `expr` is what the binder made of `sql` as an operand, which may have changed its type.
BoundExpr stored_operand(const ModelScope& scope, const Expr& expr, const std::string& sql,
                         const Text& source) {
  return scope.stored(expr, cast_sql(sql, expr.type), source);
}

/// `written` without the casts that binding took off it to give `argument`.
std::string argument_sql(const ModelScope& scope, const Expr& argument,
                         const duckdb::ParsedExpression& written, const Text& source) {
  const auto meaning = [&](const Expr& expr) { return scope.stored(expr, {}, source).meaning; };
  const duckdb::ParsedExpression* inner = &written;
  while (inner->GetExpressionClass() == duckdb::ExpressionClass::CAST) {
    inner = inner->Cast<duckdb::CastExpression>().child.get();
    const ExprPtr bound = scope.bind_scalar(inner->ToString(), source);
    if (bound->type == argument.type && meaning(*bound) == meaning(argument)) {
      return inner->ToString();
    }
  }
  return written.ToString();
}

void split_conjuncts(ParsedPtr parsed, std::vector<ParsedPtr>& conjuncts) {
  if (parsed->GetExpressionType() != ExpressionType::CONJUNCTION_AND) {
    return conjuncts.push_back(std::move(parsed));
  }
  for (ParsedPtr& child : parsed->Cast<duckdb::ConjunctionExpression>().children) {
    split_conjuncts(std::move(child), conjuncts);
  }
}

std::vector<ParsedPtr> conjuncts_of(ParsedPtr parsed) {
  std::vector<ParsedPtr> conjuncts;
  split_conjuncts(std::move(parsed), conjuncts);
  return conjuncts;
}

ModelNode node_of(Session& session, const Text& table, const std::string& alias) {
  const duckdb::TableCatalogEntry* entry = session.find_table(table.text);
  if (entry == nullptr) {
    throw mistake(table, "There is no table '{}'.{}", table.text,
                  suggestion(table.text, session.table_names(/*with_views=*/false)));
  }
  if (session.speaks_kylin() && (alias.empty() || alias == table.text)) {
    return {.table = entry->name, .alias = std::string(without_schema(entry->name))};
  }
  return {.table = entry->name, .alias = alias.empty() ? entry->name : alias};
}

std::vector<ModelNode> listed_nodes(Session& session, const ModelDefinition& model) {
  std::vector<ModelNode> nodes = {node_of(session, model.fact, {})};
  for (const JoinDefinition& join : model.joins) {
    ModelNode node = node_of(session, join.table, join.alias);
    if (std::ranges::any_of(nodes,
                            [&](const ModelNode& other) { return same_name(other.alias, node.alias); })) {
      throw mistake(join.table, "Model '{}' has two tables called '{}'. Give this join an `alias`.",
                    model.name.text, node.alias);
    }
    node.inner = join.inner;
    node.as_built = join.as_built;
    node.one_to_many = join.one_to_many;
    nodes.push_back(std::move(node));
  }
  return nodes;
}

ReadJoin read_join(const ModelScope& scope, const Text& condition, int joined, const std::string& alias) {
  ReadJoin join;
  for (const ParsedPtr& conjunct : conjuncts_of(scope.parse(condition, joined))) {
    if (conjunct->GetExpressionType() != ExpressionType::COMPARE_EQUAL) {
      throw mistake(
          condition,
          "A join condition is equalities joined by AND, but has {}. Other conditions belong in the "
          "model's `filter`.",
          conjunct->ToString());
    }
    auto& equality = conjunct->Cast<duckdb::ComparisonExpression>();
    if (scope.nodes_of(*equality.left).contains(joined)) {
      std::swap(equality.left, equality.right);
    }
    const std::set<int> parents = scope.nodes_of(*equality.left);
    if (scope.nodes_of(*equality.right) != std::set{joined} || parents.size() != 1 ||
        parents.contains(joined) || (join.parent >= 0 && !parents.contains(join.parent))) {
      throw mistake(
          condition,
          "Each equality of this join must have '{}' on one side and the same one other table on the "
          "other, but {} does not.",
          alias, equality.ToString());
    }
    join.parent = *parents.begin();
    join.equalities.push_back({equality.left->ToString(), equality.right->ToString()});
  }
  return join;
}

std::string node_meaning(const std::string& table, const std::string& path) {
  constexpr std::size_t kDigits = 16;
  return digest(quote_name(lower_case(table)) + path).substr(0, kDigits);
}

/// Gives the last of `nodes` its keys, in an order that does not depend on how they were written, and its
/// meaning.
void bind_keys(Session& session, std::vector<ModelNode>& nodes, const ReadJoin& join, const Text& condition) {
  const ModelScope scope(session, nodes);
  const auto key_of = [&](const Equality& equality) {
    const ExprPtr bound =
        scope.bind_scalar(fmt::format("({}) = ({})", equality.foreign, equality.primary), condition);
    return JoinKey{stored_operand(scope, *bound->arguments[0], equality.foreign, condition),
                   stored_operand(scope, *bound->arguments[1], equality.primary, condition)};
  };
  ModelNode& node = nodes.back();
  node.meaning = "joined";
  std::map<std::string, const Equality*> by_meaning;
  for (const Equality& equality : join.equalities) {
    const JoinKey key = key_of(equality);
    by_meaning.emplace(key.foreign.meaning + '=' + key.primary.meaning, &equality);
  }
  std::string path;
  for (const auto& [meaning, equality] : by_meaning) {
    path += ' ' + meaning;
  }
  node.meaning = node_meaning(node.table, path);
  for (const auto& [meaning, equality] : by_meaning) {
    node.keys.push_back(key_of(*equality));
  }
}

/// Keeps the order of the listing, except that a join waits for its parent.
std::vector<ModelNode> bind_nodes(Session& session, const ModelDefinition& model) {
  const std::vector<ModelNode> listed = listed_nodes(session, model);
  const ModelScope scope(session, listed);
  std::map<int, ReadJoin> waiting;
  for (int node = 1; node < std::ssize(listed); ++node) {
    waiting[node] = read_join(scope, model.joins[node - 1].condition, node, listed[node].alias);
  }
  std::vector<ModelNode> nodes = {listed.front()};
  nodes.front().meaning = node_meaning(nodes.front().table, {});
  std::map<int, int> places = {{0, 0}};
  while (!waiting.empty()) {
    const auto next =
        std::ranges::find_if(waiting, [&](const auto& at) { return places.contains(at.second.parent); });
    if (next == waiting.end()) {
      const int stranded = waiting.begin()->first;
      throw mistake(model.joins[stranded - 1].condition,
                    "No chain of joins leads from the fact table '{}' to '{}': the conditions form a circle.",
                    listed.front().alias, listed[stranded].alias);
    }
    places[next->first] = static_cast<int>(nodes.size());
    nodes.emplace_back(listed[next->first]).parent = places.at(next->second.parent);
    bind_keys(session, nodes, next->second, model.joins[next->first - 1].condition);
    if (const auto twin = std::ranges::find(nodes, nodes.back().meaning, &ModelNode::meaning);
        &*twin != &nodes.back()) {
      throw mistake(model.joins[next->first - 1].condition,
                    "'{}' is joined just as '{}' is. Remove one of the two.", nodes.back().alias,
                    twin->alias);
    }
    waiting.erase(next);
  }
  return nodes;
}

/// The conjuncts that the same text would give in a query's WHERE.
std::vector<BoundExpr> bind_filter(const ModelScope& scope, const Text& filter) {
  std::vector<BoundExpr> conjuncts;
  for (const ParsedPtr& parsed : conjuncts_of(scope.parse(filter))) {
    const std::string sql = cast_sql(parsed->ToString(), {TypeId::kBoolean});
    const ExprPtr bound = scope.bind_scalar(sql, filter);
    const auto is_typed_comparison = [](const ExprPtr& half) {
      return half->kind == Expr::Kind::kCompare && half->arguments.front()->type.id != TypeId::kOther;
    };
    if (parsed->GetExpressionType() != ExpressionType::COMPARE_BETWEEN || bound->kind != Expr::Kind::kAnd ||
        !std::ranges::all_of(bound->arguments, is_typed_comparison)) {
      conjuncts.push_back(scope.stored(*bound, sql, filter));
      continue;
    }
    const auto& between = parsed->Cast<duckdb::BetweenExpression>();
    for (const ExprPtr& half : bound->arguments) {
      const Type type = half->arguments.front()->type;
      const ParsedPtr& limit = half == bound->arguments.front() ? between.lower : between.upper;
      conjuncts.push_back(scope.stored(*half,
                                       fmt::format("({} {} {})", cast_sql(between.input->ToString(), type),
                                                   half->name, cast_sql(limit->ToString(), type)),
                                       filter));
    }
  }
  return conjuncts;
}

/// A column keeps its name if it is the fact table's or no other table has it; else it is alias_name.
std::vector<std::string> flat_columns(const ModelScope& scope, const BoundModel& model,
                                      const HidesColumn& hides) {
  std::map<std::string, int> uses;
  for (std::size_t node = 0; node < model.nodes.size(); ++node) {
    for (const std::string& column : scope.columns_of(node)) {
      ++uses[lower_case(column)];
    }
  }
  std::vector<std::string> columns;
  for (std::size_t node = 0; node < model.nodes.size(); ++node) {
    const std::string& alias = model.nodes[node].alias;
    for (const std::string& column : scope.columns_of(node)) {
      std::string name = column;
      if (node != 0 && uses[lower_case(column)] > 1) {
        name = fmt::format("{}_{}", alias, column);
        for (int number = 2; !uses.emplace(lower_case(name), 1).second; ++number) {
          name = fmt::format("{}_{}_{}", alias, column, number);
        }
      }
      if (!hides || !hides(model.nodes[node].table, column)) {
        columns.push_back(
            fmt::format("{}.{} AS {}", quote_name(alias), quote_name(column), quote_name(name)));
      }
    }
  }
  return columns;
}

}  // namespace

BoundModel bind_model(Database& database, const ModelDefinition& model) {
  Session session(database);
  BoundModel bound{.name = model.name.text, .nodes = bind_nodes(session, model)};
  if (model.filter) {
    bound.filter = bind_filter(ModelScope(session, bound.nodes), *model.filter);
  }
  return bound;
}

BoundExpr bind_expression(Database& database, const BoundModel& model, const Text& expression) {
  Session session(database);
  const ModelScope scope(session, model.nodes);
  const std::string sql = scope.parse(expression)->ToString();
  return scope.stored(*scope.bind_scalar(sql, expression), sql, expression);
}

Measure bind_measure(Database& database, const BoundModel& model, const Text& aggregate) {
  Session session(database);
  const ModelScope scope(session, model.nodes);
  const ParsedPtr parsed = scope.parse(aggregate);
  const AggregateCall call = scope.bind_aggregate(parsed->ToString(), aggregate);
  if (call.filter) {
    throw mistake(aggregate,
                  "A measure cannot have a FILTER. Write the condition as CASE WHEN ... THEN ... END "
                  "inside the call, or make its columns dimensions.");
  }
  // A macro, or a cast around the call, would leave no argument's text to store.
  const auto* function = dynamic_cast<const duckdb::FunctionExpression*>(parsed.get());
  if (function != nullptr && function->children.size() == 1 && call.arguments.size() > 1) {  // A tuple.
    function = dynamic_cast<const duckdb::FunctionExpression*>(function->children.front().get());
  }
  if (function == nullptr || function->children.size() != call.arguments.size() + call.parameters.size()) {
    throw mistake(aggregate, "Write '{}' as one aggregate call, such as SUM(amount).", aggregate.text);
  }
  Measure measure{aggregate.text, call.function, call.distinct, {}, call.parameters};
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const Expr& argument = *call.arguments[index];
    measure.arguments.push_back(stored_operand(
        scope, argument, argument_sql(scope, argument, *function->children[index], aggregate), aggregate));
  }
  return measure;
}

std::string flat_view(Database& database, const BoundModel& model, const HidesColumn& hides) {
  Session session(database);
  std::string sql = "SELECT " + join(flat_columns(ModelScope(session, model.nodes), model, hides), ", ");
  for (const ModelNode& node : model.nodes) {
    const char* keyword = node.inner ? "JOIN" : "LEFT JOIN";
    sql += fmt::format(" {} {} AS {}", node.parent < 0 ? "FROM" : keyword, quote_name(node.table),
                       quote_name(node.alias));
    for (const JoinKey& key : node.keys) {
      sql += fmt::format(" {} {} = {}", &key == node.keys.data() ? "ON" : "AND", key.foreign.sql,
                         key.primary.sql);
    }
  }
  for (const BoundExpr& conjunct : model.filter) {
    sql += fmt::format(" {} {}", &conjunct == model.filter.data() ? "WHERE" : "AND", conjunct.sql);
  }
  return sql;
}

}  // namespace cubit::sql
