#include "sql/duck/run/outside_join.hpp"

#include <algorithm>
#include <numeric>

#include "sql/duck/errors.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/nodes.hpp"
#include "sql/duck/plan.hpp"
#include "sql/duck/run/mixed_plan.hpp"
#include "sql/duck/stream.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

/// A join may give this many rows more than it was given. Past that the raw rows, which stream, are cheaper.
constexpr std::size_t kMaxAddedRows = 10'000'000;

/// Builds the plan that gives, for each joined row, the number of its input row and then the outputs.
class JoinPlanner {
 public:
  JoinPlanner(const JoinedStatement& statement, const OutsideJoin& join, const Column& row_numbers)
      : statement_(statement), join_(join) {
    std::vector<const Column*> columns = {&row_numbers};
    slots_.push_back({nullptr, duckdb::LogicalType::UINTEGER, {next_table_index_, 0}});
    for (const Input& input : join.inputs) {
      slots_.push_back(
          {input.node, logical_type_of(input.values->type()), {next_table_index_, columns.size()}});
      columns.push_back(input.values);
    }
    plan_ = scan_of(std::move(columns), next_table_index_++);
  }

  BoundSelect plan() && {
    std::vector<int> order(join_.outside.begin(), join_.outside.end());
    std::ranges::sort(order, {}, [&](int index) { return std::pair(relation(index).outer, index); });
    for (const int index : order) {
      add(relation(index), join_.site.relations[index]);
    }
    BoundSelect select{.columns = {{.type = {TypeId::kUInteger}}}};
    for (const Expr* output : join_.outputs) {
      select.columns.push_back({.type = output->type});
    }
    duckdb::vector<ExpressionPtr> outputs = rebuild_all(join_.outputs);
    outputs.insert(outputs.begin(), slots_.front().reference());
    plan_ = projected(filtered(std::move(plan_), rebuild_all(join_.filters)), std::move(outputs),
                      next_table_index_++);
    for (auto clause = clauses_.rbegin(); clause != clauses_.rend(); ++clause) {
      (*clause)->children[1] = std::move(plan_);
      plan_ = std::move(*clause);
    }
    select.plan = std::move(plan_);
    select.next_table_index = next_table_index_;
    select.plan = mixed_plan(statement_.session, select, answers_, statement_.raw_rows);
    return select;
  }

 private:
  /// A column of `plan_`, and the node that it stands for.
  struct Slot {
    const Expr* node;
    duckdb::LogicalType type;
    duckdb::ColumnBinding binding;

    ExpressionPtr reference() const { return reference_to(binding, type); }
  };

  const Relation& relation(int index) const { return join_.aggregation.relations.at(index); }

  template <class Pointers>
  duckdb::vector<ExpressionPtr> rebuild_all(const Pointers& exprs) const {
    const Substitute slot_for = [&](const Expr& expr) {
      const auto slot = std::find_if(slots_.begin() + 1, slots_.end(), [&](const Slot& candidate) {
        return stands_for(*candidate.node, expr);
      });
      return slot == slots_.end() ? nullptr : slot->reference();
    };
    duckdb::vector<ExpressionPtr> rebuilt;
    for (const auto& expr : exprs) {
      rebuilt.push_back(rebuild(*expr, slot_for));
    }
    return rebuilt;
  }

  void carry_answers(const duckdb::LogicalOperator& original, const duckdb::LogicalOperator& copy) {
    ensure(original.type == copy.type && original.children.size() == copy.children.size(),
           "a statement that was bound again has another plan");
    if (const auto answer = statement_.answers.find(&original); answer != statement_.answers.end()) {
      answers_[&copy] = answer->second;
    }
    for (std::size_t child = 0; child < copy.children.size(); ++child) {
      carry_answers(*original.children[child], *copy.children[child]);
    }
  }

  /// Takes the counterpart of `wanted` out of `copy`, and with it the WITH clauses that it may read.
  PlanPtr cut(const duckdb::LogicalOperator& wanted, const duckdb::LogicalOperator& original, PlanPtr& copy) {
    if (&original == &wanted) {
      return std::move(copy);
    }
    for (std::size_t child = 0; child < original.children.size(); ++child) {
      if (PlanPtr found = cut(wanted, *original.children[child], copy->children[child])) {
        if (original.type == OperatorType::LOGICAL_MATERIALIZED_CTE && child == 1) {
          spare_.push_back(std::move(copy->children[1]));
          clauses_.insert(clauses_.begin(), std::move(copy));
        }
        return found;
      }
    }
    return nullptr;
  }

  PlanPtr copy_of(const duckdb::LogicalOperator& node) {
    BoundSelect copy = statement_.bind_copy(next_table_index_);
    next_table_index_ = copy.next_table_index;
    carry_answers(statement_.plan, *copy.plan);
    PlanPtr found = cut(node, statement_.plan, copy.plan);
    spare_.push_back(std::move(copy.plan));
    return found;
  }

  void add_slots(const RelationSite& site, const duckdb::vector<duckdb::ColumnBinding>& bindings) {
    for (std::size_t position = 0; position < site.columns.size(); ++position) {
      if (const ExprPtr& column = site.columns[position]) {
        slots_.push_back({column.get(), origin_of(*column).return_type, bindings.at(position)});
      }
    }
  }

  void add(const Relation& relation, const RelationSite& site) {
    if (site.join != nullptr && is_subquery_join(*site.join)) {
      return add_subquery(relation, site);
    }
    PlanPtr rows = copy_of(*site.rows);
    add_slots(site, rows->GetColumnBindings());
    if (site.join == nullptr) {
      plan_ = duckdb::LogicalCrossProduct::Create(std::move(plan_), std::move(rows));
      return;
    }
    duckdb::vector<ExpressionPtr> conjuncts = rebuild_all(relation.on);
    duckdb::vector<duckdb::JoinCondition> comparisons;
    duckdb::vector<ExpressionPtr> others;
    duckdb::ClientContext& context = statement_.session.context();
    duckdb::LogicalComparisonJoin::ExtractJoinConditions(context, site.join->join_type,
                                                         duckdb::JoinRefType::REGULAR, plan_, rows, conjuncts,
                                                         comparisons, others);
    plan_ = duckdb::LogicalComparisonJoin::CreateJoin(
        context, site.join->join_type, duckdb::JoinRefType::REGULAR, std::move(plan_), std::move(rows),
        std::move(comparisons), std::move(others));
  }

  /// Makes each of `exprs` a column of `plan_`, and returns references to them.
  duckdb::vector<ExpressionPtr> compute(const std::vector<ExprPtr>& exprs) {
    const duckdb::idx_t table_index = next_table_index_++;
    duckdb::vector<ExpressionPtr> columns = rebuild_all(exprs);
    duckdb::vector<ExpressionPtr> references;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      // DuckDB tells by their columns that a condition and a correlated column are the same.
      const auto first = static_cast<std::size_t>(std::ranges::find(exprs, exprs[index]) - exprs.begin());
      references.push_back(reference_to({table_index, first}, columns[first]->return_type));
    }
    for (Slot& slot : slots_) {
      columns.push_back(slot.reference());
      slot.binding = {table_index, columns.size() - 1};
    }
    plan_ = projected(std::move(plan_), std::move(columns), table_index);
    return references;
  }

  /// The planner's own join is kept, and given our rows as its left side.
  void add_subquery(const Relation& relation, const RelationSite& site) {
    PlanPtr node = copy_of(*site.join);
    auto& join = node->Cast<duckdb::LogicalComparisonJoin>();
    duckdb::vector<ExpressionPtr> references = compute(relation.on);
    auto reference = references.begin();
    for (duckdb::JoinCondition& condition : join.conditions) {
      condition.left = std::move(*reference++);
    }
    for (ExpressionPtr& column : join.duplicate_eliminated_columns) {
      column = std::move(*reference++);
    }
    add_slots(site, columns_added_by(join));
    spare_.push_back(std::exchange(join.children[0], std::move(plan_)));
    plan_ = std::move(node);
  }

  const JoinedStatement& statement_;
  const OutsideJoin& join_;
  duckdb::idx_t next_table_index_ = 0;
  PlanPtr plan_;
  std::vector<Slot> slots_;       ///< The row number comes first.
  std::vector<PlanPtr> clauses_;  ///< WITH clauses that lack a body, outermost first.
  std::vector<PlanPtr> spare_;    ///< Kept, so that no new node gets the address of one in `answers_`.
  Answers answers_;
};

class JoinedRowsSink final : public ResultSink {
 public:
  explicit JoinedRowsSink(const OutsideJoin& join) : max_rows_(join.rows + kMaxAddedRows) {
    for (const Expr* output : join.outputs) {
      rows.outputs.emplace_back(output->type);
    }
  }

  void begin(std::span<const ResultColumn> /*columns*/) override {}

  void add(std::vector<Column> batch) override {
    const std::size_t before = rows.input_rows.size();
    const std::size_t added = batch.front().size();
    if (before + added > max_rows_) {
      throw UserError(ErrorCode::kEvaluation, "Joining a cube's cells gives more than {} rows.", max_rows_);
    }
    rows.input_rows.resize(before + added);
    std::ranges::copy(batch.front().values<std::int64_t>(), rows.input_rows.data() + before);
    for (std::size_t index = 0; index < rows.outputs.size(); ++index) {
      rows.outputs[index].append(batch[index + 1], Rows::range(0, added));
    }
  }

  JoinedRows rows;

 private:
  std::size_t max_rows_;
};

}  // namespace

JoinedRows run_outside_join(const JoinedStatement& statement, const OutsideJoin& join, Control& control) {
  JoinedRowsSink sink(join);
  if (join.rows != 0) {
    Column row_numbers({TypeId::kUInteger}, join.rows);
    const std::span<std::int64_t> numbers = row_numbers.values<std::int64_t>();
    std::iota(numbers.begin(), numbers.end(), 0);
    BoundSelect select =
        guarded(ErrorCode::kEvaluation, [&] { return JoinPlanner(statement, join, row_numbers).plan(); });
    stream(statement.session, std::move(select), sink, control);
  }
  return std::move(sink.rows);
}

}  // namespace cubit::sql
