#include "sql/duck/run/mixed_plan.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/nodes.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

class Rewriter {
 public:
  Rewriter(Session& session, BoundSelect& bound, const Answers& answers, const RawRows& raw_rows)
      : session_(session), answers_(answers), raw_rows_(raw_rows), next_table_index_(bound.next_table_index) {
    CommonTables(*bound.plan).walk(*bound.plan, [&](const duckdb::LogicalOperator& node) {
      const bool is_read = !answers.contains(&node);
      if (is_read && node.type == OperatorType::LOGICAL_CTE_REF) {
        read_clauses_.insert(node.Cast<duckdb::LogicalCTERef>().cte_index);
      }
      return is_read;
    });
  }

  PlanPtr rewrite(PlanPtr plan) {
    swap_nodes(plan);
    replacer_.VisitOperator(*plan);
    return plan;
  }

 private:
  void swap_nodes(PlanPtr& node) {
    if (const auto answer = answers_.find(node.get()); answer != answers_.end()) {
      swap_in(node, rows_of(answer->second, *node));
    } else if (table_of(*node) != nullptr) {
      swap_in(node, raw_rows_of(node->Cast<duckdb::LogicalGet>()));
    } else if (node->type == OperatorType::LOGICAL_MATERIALIZED_CTE &&
               !read_clauses_.contains(node->Cast<duckdb::LogicalMaterializedCTE>().table_index)) {
      swap_in(node, std::move(node->children[1]));
      swap_nodes(node);
    } else {
      for (PlanPtr& child : node->children) {
        swap_nodes(child);
      }
    }
  }

  void swap_in(PlanPtr& node, PlanPtr replacement) {
    removed_.push_back(std::exchange(node, std::move(replacement)));
  }

  PlanPtr rows_of(const Answer& answer, duckdb::LogicalOperator& answered) {
    std::vector<const Column*> columns;
    for (const Column& column : *answer.columns) {
      columns.push_back(&column);
    }
    PlanPtr rows = scan_of(std::move(columns), next_table_index_++);
    if (const std::optional<Correlation>& correlation = answer.site->correlation) {
      rows = joined_with_outer_query(std::move(rows), *correlation);
    }
    const duckdb::vector<duckdb::ColumnBinding> before = answered.GetColumnBindings();
    const duckdb::vector<duckdb::ColumnBinding> after = rows->GetColumnBindings();
    for (std::size_t index = 0; index < after.size(); ++index) {
      replacer_.replacement_bindings.emplace_back(before[answer.site->columns[index]], after[index]);
    }
    return rows;
  }

  PlanPtr joined_with_outer_query(PlanPtr answer, const Correlation& correlation) {
    const duckdb::idx_t outer_index = next_table_index_++;
    const Substitute outer_column = [&](const Expr& expr) {
      const auto position = static_cast<std::size_t>(
          std::ranges::find(correlation.columns, &expr, &ExprPtr::get) - correlation.columns.begin());
      return expr.relation == kOuterQuery ? reference_to({outer_index, position}, correlation.types[position])
                                          : nullptr;
    };
    const auto& scan = answer->Cast<duckdb::LogicalGet>();
    std::size_t taken = 0;
    const auto next_column = [&] {
      const std::size_t position = taken++;
      return reference_to({scan.table_index, position}, scan.returned_types[position]);
    };
    duckdb::vector<ExpressionPtr> columns;
    for (const ExprPtr& group : correlation.groups) {
      columns.push_back(group ? rebuild(*group, outer_column) : next_column());
    }
    duckdb::vector<ExpressionPtr> conjuncts;
    for (const Correlation::Key& key : correlation.keys) {
      conjuncts.push_back(duckdb::make_uniq<duckdb::BoundComparisonExpression>(
          key.comparison, next_column(), rebuild(*key.outer, outer_column)));
    }
    for (const ExprPtr& filter : correlation.filters) {
      conjuncts.push_back(rebuild(*filter, outer_column));
    }
    while (taken < scan.returned_types.size()) {
      columns.push_back(next_column());
    }
    PlanPtr pairs = duckdb::LogicalCrossProduct::Create(
        std::move(answer), duckdb::make_uniq<duckdb::LogicalDelimGet>(outer_index, correlation.types));
    return projected(filtered(std::move(pairs), std::move(conjuncts)), std::move(columns),
                     next_table_index_++);
  }

  /// A projection that takes over the stand-in's table index. The optimizer pushes filters through it.
  PlanPtr raw_rows_of(const duckdb::LogicalGet& stand_in) {
    BoundSelect raw = session_.bind_trusted(raw_rows_(stand_in.GetTable()->name), next_table_index_);
    next_table_index_ = raw.next_table_index;
    raw.plan->ResolveOperatorTypes();
    duckdb::vector<ExpressionPtr> columns;
    for (const duckdb::ColumnIndex& column : stand_in.GetColumnIds()) {
      if (!column.IsVirtualColumn()) {
        columns.push_back(raw_column(raw, stand_in, column));
      }
    }
    if (columns.empty()) {
      columns.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(0)));
    }
    return projected(std::move(raw.plan), std::move(columns), stand_in.table_index);
  }

  ExpressionPtr raw_column(BoundSelect& raw, const duckdb::LogicalGet& stand_in,
                           const duckdb::ColumnIndex& column) {
    const std::string& name = stand_in.GetColumnName(column);
    const auto found =
        std::ranges::find_if(raw.columns, [&](const ResultColumn& at) { return same_name(at.name, name); });
    if (found == raw.columns.end()) {
      throw UserError(ErrorCode::kBadSource,
                      "The source of table '{}' has no column '{}'. Apply its definition again.",
                      stand_in.GetTable()->name, name);
    }
    const auto index = static_cast<std::size_t>(found - raw.columns.begin());
    return duckdb::BoundCastExpression::AddCastToType(
        session_.context(),
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(name, raw.plan->types[index],
                                                            raw.plan->GetColumnBindings()[index]),
        stand_in.GetColumnType(column));
  }

  Session& session_;
  const Answers& answers_;
  const RawRows& raw_rows_;
  duckdb::idx_t next_table_index_;
  std::set<duckdb::idx_t> read_clauses_;
  duckdb::ColumnBindingReplacer replacer_;

  /// Kept to the end: answers know nodes by their addresses, and their expressions point into them.
  std::vector<PlanPtr> removed_;
};

}  // namespace

PlanPtr mixed_plan(Session& session, BoundSelect& bound, const Answers& answers, const RawRows& raw_rows) {
  return guarded(ErrorCode::kInvalidSql, [&] {
    Rewriter rewriter(session, bound, answers, raw_rows);
    return rewriter.rewrite(std::move(bound.plan));
  });
}

}  // namespace cubit::sql
