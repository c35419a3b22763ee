#include "sql/duck/statement_limits.hpp"

#include <cstring>
#include <duckdb/parser/tableref/showref.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/script.hpp"

namespace cubit::sql {
namespace {

constexpr std::size_t kMaxConnectives = 50'000;
constexpr std::size_t kMaxWithClauses = 1000;
constexpr std::size_t kMaxNamesBound = 50'000;
constexpr std::size_t kMaxJoinedTables = 128;
constexpr std::size_t kMaxNestedAggregations = 20;
constexpr std::size_t kMaxGroupingCells = 1'000'000;

void check_limit(std::size_t count, std::size_t limit, std::string_view what, std::string_view remedy) {
  if (count > limit) {
    throw UserError(ErrorCode::kLimitExceeded, "The statement is past the limit of {} {}. {}",
                    with_commas(limit), what, remedy);
  }
}

void refuse_variants_in(duckdb::QueryNode& query);

void refuse_variants_in(duckdb::ParsedExpression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::CAST &&
      duckdb::ExpressionBinder::ContainsType(expression.Cast<duckdb::CastExpression>().cast_type,
                                             duckdb::LogicalTypeId::VARIANT)) {
    throw UserError(ErrorCode::kLimitExceeded, "The type VARIANT is not available. Use JSON.");
  }
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY) {
    refuse_variants_in(*expression.Cast<duckdb::SubqueryExpression>().subquery->node);
  }
  duckdb::ParsedExpressionIterator::EnumerateChildren(
      expression, [](duckdb::ParsedExpression& child) { refuse_variants_in(child); });
}

void refuse_variants_in(duckdb::QueryNode& query) {
  duckdb::ParsedExpressionIterator::EnumerateQueryNodeChildren(
      query, [](duckdb::unique_ptr<duckdb::ParsedExpression>& child) { refuse_variants_in(*child); },
      [](duckdb::TableRef& table) {
        if (table.type == duckdb::TableReferenceType::SHOW_REF && table.Cast<duckdb::ShowRef>().query) {
          refuse_variants_in(*table.Cast<duckdb::ShowRef>().query);
        }
      });
}

struct PlanSize {
  std::size_t joined_tables = 1;        ///< Whose order the optimizer is free to choose.
  std::size_t nested_aggregations = 0;  ///< The optimizer visits all below an aggregation twice.
  bool is_one_row = false;
};

class PlanMeasurer {
 public:
  PlanSize measure(duckdb::LogicalOperator& node) {
    if (node.type == OperatorType::LOGICAL_CTE_REF) {
      return clauses_[node.Cast<duckdb::LogicalCTERef>().cte_index];
    }
    if (node.type == OperatorType::LOGICAL_MATERIALIZED_CTE) {
      const PlanSize clause = measure(*node.children[0]);
      clauses_[node.Cast<duckdb::LogicalMaterializedCTE>().table_index] = {1, clause.nested_aggregations,
                                                                           clause.is_one_row};
      return measure(*node.children[1]);
    }
    PlanSize size{.joined_tables = 0};
    for (const PlanPtr& child : node.children) {
      const PlanSize below = measure(*child);
      size.joined_tables += below.is_one_row ? 0 : below.joined_tables;
      size.nested_aggregations = std::max(size.nested_aggregations, below.nested_aggregations);
      size.is_one_row = below.is_one_row && node.children.size() == 1;
    }
    if (node.type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      const auto& aggregate = node.Cast<duckdb::LogicalAggregate>();
      size.is_one_row = aggregate.groups.empty();
      check_limit(++size.nested_aggregations, kMaxNestedAggregations,
                  "aggregations or scalar subqueries inside one another", "Combine some of them.");
      check_limit(aggregate.grouping_sets.size() * aggregate.groups.size(), kMaxGroupingCells,
                  "for the grouping sets times the columns of a GROUP BY", "Split it.");
    }
    size.joined_tables = is_reordered(node) ? size.joined_tables : 1;
    check_limit(size.joined_tables, kMaxJoinedTables, "tables in inner joins with one another", "Split it.");
    return size;
  }

 private:
  static bool is_reordered(const duckdb::LogicalOperator& node) {
    return node.type == OperatorType::LOGICAL_FILTER || node.type == OperatorType::LOGICAL_CROSS_PRODUCT ||
           (node.type == OperatorType::LOGICAL_COMPARISON_JOIN &&
            node.Cast<duckdb::LogicalComparisonJoin>().join_type == duckdb::JoinType::INNER);
  }

  std::map<duckdb::idx_t, PlanSize> clauses_;
};

}  // namespace

void check_text_limits(std::string_view sql) {
  if (sql.size() < kMaxWithClauses * std::string_view("a AS(FROM t)").size()) {
    return;
  }
  std::size_t connectives = 0;
  std::size_t clauses = 0;
  std::string_view before;
  for (const std::string_view token : tokens_of(sql)) {
    connectives += same_name(token, "and") || same_name(token, "or") ? 1 : 0;
    clauses += token == "(" && (same_name(before, "as") || same_name(before, "materialized")) ? 1 : 0;
    before = token;
  }
  check_limit(connectives, kMaxConnectives, "ANDs and ORs", "Use IN, or join a table of the values.");
  check_limit(clauses, kMaxWithClauses, "WITH clauses", "Split it.");
}

void refuse_variants(const std::string& sql, duckdb::SelectStatement& select) {
  if (strcasestr(sql.c_str(), "variant") != nullptr) {
    refuse_variants_in(*select.node);
  }
}

void check_names_bound(std::size_t count, std::size_t text_bytes) {
  check_limit(count - std::min(count, text_bytes), kMaxNamesBound,
              "calls and tables that its views, macros and aliases add",
              "Put what is used several times into a WITH clause.");
}

void check_plan_limits(duckdb::LogicalOperator& plan) { PlanMeasurer().measure(plan); }

}  // namespace cubit::sql
