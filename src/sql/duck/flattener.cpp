#include "sql/duck/flattener.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cubit::sql {
namespace {

constexpr std::size_t kMaxRelations = 256;

std::string why_not_flat(const duckdb::LogicalOperator& node) {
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
    case OperatorType::LOGICAL_DELIM_JOIN:
    case OperatorType::LOGICAL_DELIM_GET:
      return "it involves a correlated subquery";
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

std::string why_not_flat(duckdb::JoinType type) {
  switch (type) {
    case duckdb::JoinType::OUTER:
      return "it has a FULL JOIN";
    case duckdb::JoinType::MARK:
    case duckdb::JoinType::SINGLE:
      return "it tests its rows against a subquery";
    default:
      return "it has a join of type " + duckdb::JoinTypeToString(type);
  }
}

bool is_true(const Expr& expr) {
  return expr.kind == Expr::Kind::kConstant && expr.value == Value(std::int64_t{1});
}

}  // namespace

Flattener::Flattener(Translator& translator, const CommonTables& common_tables,
                     duckdb::LogicalOperator& input, Aggregation& flat)
    : translator_(translator), common_tables_(common_tables), flat_(flat) {
  add(input, kOutermostScope);
}

void Flattener::add(duckdb::LogicalOperator& node, Scope scope) {
  const Translator::Step step(translator_);
  switch (node.type) {
    case OperatorType::LOGICAL_GET:
      return add_table(node, scope);
    case OperatorType::LOGICAL_CTE_REF:
      return add_reference(node, scope);
    case OperatorType::LOGICAL_MATERIALIZED_CTE:
      return add(*node.children[1], scope);
    case OperatorType::LOGICAL_ORDER_BY:  // Aggregates that would notice the order are obstacles.
      return add(*node.children[0], scope);
    case OperatorType::LOGICAL_PROJECTION:
      add(*node.children[0], scope);
      return sources_.push_back({&node, node.Cast<duckdb::LogicalProjection>().table_index, scope});
    case OperatorType::LOGICAL_FILTER:
      add(*node.children[0], scope);
      for (const ExpressionPtr& condition : node.expressions) {
        add_filter(translate(*condition, scope));
      }
      return;
    case OperatorType::LOGICAL_CROSS_PRODUCT:
      add(*node.children[0], scope);
      return add(*node.children[1], scope);
    case OperatorType::LOGICAL_COMPARISON_JOIN:
    case OperatorType::LOGICAL_ANY_JOIN:
      return add_join(node.Cast<duckdb::LogicalJoin>(), scope);
    default:
      throw Obstacle(why_not_flat(node));
  }
}

void Flattener::add_table(duckdb::LogicalOperator& node, Scope scope) {
  const duckdb::TableCatalogEntry* table = table_of(node);
  if (table == nullptr) {
    throw Obstacle(why_not_flat(node));
  }
  if (flat_.relations.size() == kMaxRelations) {
    throw Obstacle(fmt::format("it joins more than {} tables", kMaxRelations));
  }
  const auto& get = node.Cast<duckdb::LogicalGet>();
  sources_.push_back({&node, get.table_index, scope, static_cast<int>(flat_.relations.size()),
                      std::vector<ExprPtr>(get.GetColumnIds().size())});
  flat_.relations.push_back({.table = table->name});
}

void Flattener::add_reference(duckdb::LogicalOperator& node, Scope scope) {
  duckdb::LogicalOperator* definition = common_tables_.definition_of(node);
  if (definition == nullptr) {
    throw Obstacle(why_not_flat(node));
  }
  if (last_scope_ == kMaxRelations) {
    throw Obstacle(fmt::format("it follows more than {} references to WITH clauses", kMaxRelations));
  }
  const Scope definition_scope = ++last_scope_;
  add(*definition, definition_scope);
  sources_.push_back({.node = &node,
                      .table_index = node.Cast<duckdb::LogicalCTERef>().table_index,
                      .scope = scope,
                      .definition_scope = definition_scope});
}

void Flattener::add_join(duckdb::LogicalJoin& join, Scope scope) {
  if (join.join_type != duckdb::JoinType::INNER && join.join_type != duckdb::JoinType::LEFT) {
    throw Obstacle(why_not_flat(join.join_type));
  }
  add(*join.children[0], scope);
  const std::size_t left_relations = flat_.relations.size();
  const std::size_t left_sources = sources_.size();
  const std::size_t left_filters = flat_.filters.size();
  add(*join.children[1], scope);
  add_conditions(join, scope);
  if (join.join_type == duckdb::JoinType::INNER) {
    return;
  }
  if (flat_.relations.size() != left_relations + 1) {
    throw Obstacle("the optional side of one of its outer joins is itself a join");
  }
  Relation& right = flat_.relations.back();
  right.outer = true;
  right.on.assign(flat_.filters.begin() + static_cast<std::ptrdiff_t>(left_filters), flat_.filters.end());
  flat_.filters.resize(left_filters);
  for (Source& source : std::span(sources_).subspan(left_sources)) {
    source.null_extended = true;
  }
}

void Flattener::add_conditions(duckdb::LogicalJoin& join, Scope scope) {
  if (join.type == OperatorType::LOGICAL_ANY_JOIN) {
    return add_filter(translate(*join.Cast<duckdb::LogicalAnyJoin>().condition, scope));
  }
  const auto& comparisons = join.Cast<duckdb::LogicalComparisonJoin>();
  for (const duckdb::JoinCondition& condition : comparisons.conditions) {
    add_filter(translator_.compare(condition.comparison, translate(*condition.left, scope),
                                   translate(*condition.right, scope)));
  }
  if (comparisons.predicate) {
    add_filter(translate(*comparisons.predicate, scope));
  }
}

void Flattener::add_filter(const ExprPtr& condition) {
  if (condition->kind == Expr::Kind::kAnd) {
    for (const ExprPtr& conjunct : condition->arguments) {
      add_filter(conjunct);
    }
  } else if (!is_true(*condition)) {
    flat_.filters.push_back(condition);
  }
}

ExprPtr Flattener::translate(const duckdb::Expression& expression, Scope scope) {
  return translator_.translate(expression, [this, scope](const duckdb::BoundColumnRefExpression& reference) {
    return resolve(reference.binding, reference, scope);
  });
}

ExprPtr Flattener::resolve(duckdb::ColumnBinding binding, const duckdb::Expression& reference, Scope scope) {
  const auto source = std::ranges::find_if(sources_, [&](const Source& candidate) {
    return candidate.table_index == binding.table_index && candidate.scope == scope;
  });
  if (source == sources_.end()) {
    throw Obstacle("it involves a correlated subquery");
  }
  duckdb::LogicalOperator& node = *source->node;
  if (node.type == OperatorType::LOGICAL_CTE_REF) {
    return resolve(common_tables_.definition_of(node)->GetColumnBindings()[binding.column_index], reference,
                   source->definition_scope);
  }
  if (node.type == OperatorType::LOGICAL_GET) {
    ExprPtr& column = source->columns.at(binding.column_index);
    if (!column) {
      const auto& get = node.Cast<duckdb::LogicalGet>();
      auto expr = make_expr(Expr::Kind::kColumn, reference,
                            get.GetColumnName(get.GetColumnIds()[binding.column_index]));
      expr->relation = source->relation;
      column = std::move(expr);
    }
    return column;
  }
  ExprPtr inlined = translate(*node.expressions[binding.column_index], scope);
  // For a row with no match the join gives NULL, but the inlined coalesce(x, 0) would give 0.
  if (source->null_extended && inlined->kind != Expr::Kind::kColumn) {
    throw Obstacle("it uses a value that is computed on the optional side of an outer join");
  }
  return inlined;
}

}  // namespace cubit::sql
