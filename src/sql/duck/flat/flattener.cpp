#include "sql/duck/flat/flattener.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "sql/duck/flat/opaque.hpp"
#include "sql/implied_tests.hpp"

namespace cubit::sql {
namespace {

constexpr std::size_t kMaxRelations = 256;
constexpr const char* kTested = "it tests its rows against a subquery";
constexpr const char* kSealed = "the optional side of one of its outer joins is more than a table";
constexpr const char* kCorrelated = "it is correlated with an outer query in more than one place";

bool is_true(const Expr& expr) {
  return expr.kind == Expr::Kind::kConstant && expr.value == Value(std::int64_t{1});
}

/// How many children of a transparent node, from the first, can be flattened.
std::size_t open_children(const duckdb::LogicalOperator& node) {
  if (!is_join(node)) {
    return node.children.size();
  }
  const auto& join = node.Cast<duckdb::LogicalJoin>();
  const bool is_plain = join.join_type == duckdb::JoinType::INNER || join.join_type == duckdb::JoinType::LEFT;
  return is_plain && !is_subquery_join(join) ? 2 : 1;
}

}  // namespace

UnsealedJoin::UnsealedJoin(const duckdb::LogicalOperator& node) : Obstacle(kSealed), join(&node) {}

Flattener::Flattener(Translator& translator, const CommonTables& common_tables,
                     duckdb::LogicalOperator& input, Aggregation& flat, Site& site, SealedJoins sealed)
    : translator_(translator),
      common_tables_(common_tables),
      flat_(flat),
      site_(site),
      sealed_(std::move(sealed)) {
  add(input, kOutermostScope);
  if (std::ranges::all_of(flat.relations, &Relation::opaque)) {
    throw Obstacle(flat.relations.empty() ? kTested : flat.relations.front().why_opaque);
  }
}

/// The first node that hides what is below `node`; or null, if flattening reaches a table or the outer query.
const duckdb::LogicalOperator* Flattener::barrier_of(duckdb::LogicalOperator& node) {
  if (table_of(node) != nullptr || node.type == OperatorType::LOGICAL_DELIM_GET) {
    return nullptr;
  }
  if (const auto known = barriers_.find(&node); known != barriers_.end()) {
    return known->second;
  }
  const Translator::Step step(translator_);
  const duckdb::LogicalOperator* barrier = &node;
  if (duckdb::LogicalOperator* definition = common_tables_.definition_of(node)) {
    barrier = barrier_of(*definition);
  } else if (is_transparent(node)) {
    const bool is_clause = node.type == OperatorType::LOGICAL_MATERIALIZED_CTE;
    barrier = barrier_of(*node.children[is_clause ? 1 : 0]);
    if (barrier != nullptr && open_children(node) == 2 && barrier_of(*node.children[1]) == nullptr) {
      barrier = nullptr;
    }
  }
  return barriers_[&node] = barrier;
}

void Flattener::add(duckdb::LogicalOperator& node, Scope scope) {
  const Translator::Step step(translator_);
  if (const duckdb::LogicalOperator* barrier = barrier_of(node)) {
    return add_opaque(node, scope, why_opaque(*barrier));
  }
  switch (node.type) {
    case OperatorType::LOGICAL_GET:
      return add_relation(node, scope, {.table = table_of(node)->name});
    case OperatorType::LOGICAL_DELIM_GET:
      return add_outer_query(node, scope);
    case OperatorType::LOGICAL_CTE_REF:
      return add_reference(node, scope);
    case OperatorType::LOGICAL_MATERIALIZED_CTE:
      return add(*node.children[1], scope);
    case OperatorType::LOGICAL_ORDER_BY:
      return add(*node.children[0], scope);
    case OperatorType::LOGICAL_PROJECTION:
      add(*node.children[0], scope);
      return sources_.push_back({&node, scope, node.GetColumnBindings()});
    case OperatorType::LOGICAL_FILTER:
      add(*node.children[0], scope);
      for (const ExpressionPtr& condition : node.expressions) {
        add_filter(translate(*condition, scope));
      }
      return;
    case OperatorType::LOGICAL_CROSS_PRODUCT:
      add(*node.children[0], scope);
      return add(*node.children[1], scope);
    default:
      return add_join(node.Cast<duckdb::LogicalJoin>(), scope);
  }
}

void Flattener::add_relation(duckdb::LogicalOperator& rows, Scope scope, Relation relation) {
  if (flat_.relations.size() == kMaxRelations) {
    throw Obstacle(fmt::format("it joins more than {} tables", kMaxRelations));
  }
  sources_.push_back({&rows, scope, rows.GetColumnBindings(), static_cast<int>(flat_.relations.size())});
  site_.relations.push_back(
      {.rows = &rows, .columns = std::vector<ExprPtr>(sources_.back().bindings.size() + 1)});
  flat_.relations.push_back(std::move(relation));
}

void Flattener::add_opaque(duckdb::LogicalOperator& rows, Scope scope, std::string why, bool correlated) {
  require_detachable(rows, correlated, common_tables_);
  add_relation(rows, scope, {.why_opaque = std::move(why)});
}

void Flattener::add_outer_query(duckdb::LogicalOperator& node, Scope scope) {
  if (site_.correlation) {
    throw Obstacle(kCorrelated);
  }
  const auto& types = node.Cast<duckdb::LogicalDelimGet>().chunk_types;
  site_.correlation = {.types = types, .columns = std::vector<ExprPtr>(types.size())};
  sources_.push_back({&node, scope, node.GetColumnBindings(), kOuterQuery});
}

void Flattener::add_reference(duckdb::LogicalOperator& node, Scope scope) {
  if (last_scope_ == kMaxRelations) {
    throw Obstacle(fmt::format("it follows more than {} references to WITH clauses", kMaxRelations));
  }
  const Scope definition_scope = ++last_scope_;
  add(*common_tables_.definition_of(node), definition_scope);
  sources_.push_back({.node = &node,
                      .scope = scope,
                      .bindings = node.GetColumnBindings(),
                      .definition_scope = definition_scope});
}

void Flattener::add_join(duckdb::LogicalJoin& join, Scope scope) {
  add(*join.children[0], scope);
  if (is_subquery_join(join)) {
    add_subquery_join(join.Cast<duckdb::LogicalComparisonJoin>(), scope);
  } else if (join.join_type != duckdb::JoinType::INNER) {
    add_outer_join(join, scope);
  } else {
    add(*join.children[1], scope);
    return add_conditions(join, scope);
  }
  flat_.relations.back().outer = true;
  site_.relations.back().join = &join;
}

void Flattener::add_outer_join(duckdb::LogicalJoin& join, Scope scope) {
  const std::size_t left_relations = flat_.relations.size();
  const std::size_t left_sources = sources_.size();
  const std::size_t left_filters = flat_.filters.size();
  const bool left_correlated = site_.correlation.has_value();
  if (join.join_type != duckdb::JoinType::LEFT) {
    add_opaque(*join.children[1], scope, kTested);
  } else if (sealed_.contains(&join)) {
    add_opaque(*join.children[1], scope, kSealed);
  } else {
    add(*join.children[1], scope);
  }
  if (flat_.relations.size() != left_relations + 1 || site_.correlation.has_value() != left_correlated) {
    throw UnsealedJoin(join);
  }
  add_conditions(join, scope);
  flat_.relations.back().on.assign(flat_.filters.begin() + static_cast<std::ptrdiff_t>(left_filters),
                                   flat_.filters.end());
  flat_.filters.resize(left_filters);
  for (Source& source : std::span(sources_).subspan(left_sources)) {
    source.optional_in = &join;
  }
}

void Flattener::add_subquery_join(duckdb::LogicalComparisonJoin& join, Scope scope) {
  std::vector<ExprPtr> read;
  read.reserve(join.conditions.size());
  for (const duckdb::JoinCondition& condition : join.conditions) {
    read.push_back(translate(*condition.left, scope));
  }
  for (const ExpressionPtr& column : join.duplicate_eliminated_columns) {
    read.push_back(translate(*column, scope));
  }
  add_opaque(*join.children[1], scope, kTested, join.type == OperatorType::LOGICAL_DELIM_JOIN);
  flat_.relations.back().on = std::move(read);
  sources_.back().bindings = columns_added_by(join);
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
  if (condition->kind == Expr::Kind::kOr) {  // What each branch repeats may be a join's key, or help to seek.
    std::ranges::copy(implied_tests(*condition), std::back_inserter(flat_.filters));
  }
}

ExprPtr Flattener::translate(const duckdb::Expression& expression, Scope scope) {
  return translator_.translate(expression, [this, scope](const duckdb::BoundColumnRefExpression& reference) {
    return resolve(reference.binding, reference, scope);
  });
}

ExprPtr Flattener::resolve(duckdb::ColumnBinding binding, const duckdb::Expression& reference, Scope scope) {
  std::size_t position = 0;
  const auto source = std::ranges::find_if(sources_, [&](const Source& candidate) {
    return candidate.scope == scope &&
           (position = position_of(candidate.bindings, binding)) < candidate.bindings.size();
  });
  if (source == sources_.end()) {
    throw Obstacle(kCorrelated);
  }
  if (source->relation != -1) {
    return column_of(*source, position, reference);
  }
  if (duckdb::LogicalOperator* definition = common_tables_.definition_of(*source->node)) {
    return resolve(definition->GetColumnBindings()[position], reference, source->definition_scope);
  }
  ExprPtr inlined = translate(*source->node->expressions[position], scope);
  // For a row with no match the join gives NULL, but the inlined coalesce(x, 0) would give 0.
  if (source->optional_in != nullptr && !translator_.is_null_on_nulls(*inlined)) {
    throw UnsealedJoin(*source->optional_in);
  }
  return inlined;
}

ExprPtr Flattener::column_of(const Source& source, std::size_t position,
                             const duckdb::Expression& reference) {
  const bool is_outer = source.relation == kOuterQuery;
  ExprPtr& column =
      (is_outer ? site_.correlation.value().columns : site_.relations[source.relation].columns).at(position);
  if (!column) {
    auto expr = make_expr(Expr::Kind::kColumn, reference, fmt::format("column{}", position + 1));
    if (!is_outer && !flat_.relations[source.relation].opaque()) {
      const auto& get = source.node->Cast<duckdb::LogicalGet>();
      expr->name = get.GetColumnName(get.GetColumnIds()[position]);
    }
    expr->relation = source.relation;
    column = std::move(expr);
  }
  return column;
}

}  // namespace cubit::sql
