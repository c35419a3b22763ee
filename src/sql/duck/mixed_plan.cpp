#include "sql/duck/mixed_plan.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

struct AnswerRows final : duckdb::TableFunctionData {
  std::shared_ptr<const std::vector<Column>> columns;
  std::size_t size() const { return columns->front().size(); }
};

struct AnswerCursor final : duckdb::GlobalTableFunctionState {
  std::size_t next_row = 0;
};

void read_answer(duckdb::ClientContext& context, duckdb::TableFunctionInput& input,
                 duckdb::DataChunk& output) {
  const auto& answer = input.bind_data->Cast<AnswerRows>();
  std::size_t& next_row = input.global_state->Cast<AnswerCursor>().next_row;
  const Rows rows =
      Rows::range(next_row, std::min<std::size_t>(STANDARD_VECTOR_SIZE, answer.size() - next_row));
  for (std::size_t index = 0; index < output.ColumnCount(); ++index) {
    fill_vector(context, (*answer.columns)[index], rows, output.data[index]);
  }
  output.SetCardinality(rows.size());
  next_row += rows.size();
}

duckdb::TableFunction answer_function() {
  duckdb::TableFunction function("cubit_answer", {}, read_answer);
  function.init_global = [](duckdb::ClientContext&, duckdb::TableFunctionInitInput&) {
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, AnswerCursor>();
  };
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* answer) {
    const std::size_t rows = answer->Cast<AnswerRows>().size();
    return duckdb::make_uniq<duckdb::NodeStatistics>(rows, rows);
  };
  // The optimizer copies a WITH clause by serializing it; on this exception it shares the clause instead.
  function.serialize = [](duckdb::Serializer&, const duckdb::optional_ptr<duckdb::FunctionData>,
                          const duckdb::TableFunction&) {
    throw duckdb::NotImplementedException("An answer cannot be copied.");
  };
  return function;
}

class Rewriter {
 public:
  Rewriter(Session& session, BoundSelect& bound, const Answers& answers, const RawRows& raw_rows)
      : session_(session), answers_(answers), raw_rows_(raw_rows), next_table_index_(bound.next_table_index) {
    CommonTables(*bound.plan).walk(*bound.plan, [&](const duckdb::LogicalOperator& node) {
      if (node.type == OperatorType::LOGICAL_CTE_REF) {
        read_clauses_.insert(node.Cast<duckdb::LogicalCTERef>().cte_index);
      }
      return !answers.contains(&node);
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
      node = scan_of(answer->second, *node);
      answers_.erase(answer);
    } else if (table_of(*node) != nullptr) {
      node = raw_rows_of(node->Cast<duckdb::LogicalGet>());
    } else if (node->type == OperatorType::LOGICAL_MATERIALIZED_CTE &&
               !read_clauses_.contains(node->Cast<duckdb::LogicalMaterializedCTE>().table_index)) {
      node = PlanPtr(std::move(node->children[1]));
      swap_nodes(node);
    } else {
      for (PlanPtr& child : node->children) {
        swap_nodes(child);
      }
    }
  }

  PlanPtr scan_of(const std::shared_ptr<std::vector<Column>>& columns, duckdb::LogicalOperator& aggregation) {
    auto answer = duckdb::make_uniq<AnswerRows>();
    answer->columns = columns;
    duckdb::vector<duckdb::LogicalType> types;
    for (const Column& column : *columns) {
      types.push_back(logical_type_of(column.type()));
    }
    auto scan =
        duckdb::make_uniq<duckdb::LogicalGet>(next_table_index_++, answer_function(), std::move(answer),
                                              types, duckdb::vector<std::string>(types.size(), "answer"));
    const duckdb::vector<duckdb::ColumnBinding> bindings = aggregation.GetColumnBindings();
    for (std::size_t index = 0; index < bindings.size(); ++index) {
      scan->AddColumnId(index);
      replacer_.replacement_bindings.emplace_back(bindings[index],
                                                  duckdb::ColumnBinding(scan->table_index, index));
    }
    return scan;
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
    auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(stand_in.table_index, std::move(columns));
    projection->children.push_back(std::move(raw.plan));
    return projection;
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
  Answers answers_;  ///< Those still to be put in.
  const RawRows& raw_rows_;
  duckdb::idx_t next_table_index_;
  std::set<duckdb::idx_t> read_clauses_;
  duckdb::ColumnBindingReplacer replacer_;
};

}  // namespace

PlanPtr mixed_plan(Session& session, BoundSelect& bound, const Answers& answers, const RawRows& raw_rows) {
  return guarded(ErrorCode::kInvalidSql, [&] {
    Rewriter rewriter(session, bound, answers, raw_rows);
    return rewriter.rewrite(std::move(bound.plan));
  });
}

}  // namespace cubit::sql
