#include "sql/duck/run/bypass.hpp"

#include <algorithm>
#include <limits>
#include <list>
#include <numeric>

#include "base/by_column.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/sort.hpp"

namespace cubit::sql {
namespace {

constexpr std::size_t kAllRows = std::numeric_limits<std::size_t>::max();

using Steps = std::vector<duckdb::LogicalOperator*>;

bool is_column(const duckdb::Expression& expression) {
  return expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
}

bool is_other(const duckdb::Expression& expression) {
  return type_of(expression.return_type).id == TypeId::kOther;
}

/// Between steps such a column is only its text, which will do for the result but for nothing else.
bool reads_other_type(const duckdb::Expression& expression) {
  bool found = false;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
      expression, [&](const duckdb::BoundColumnRefExpression& column) { found = found || is_other(column); });
  return found;
}

bool is_known(const duckdb::BoundLimitNode& count) {
  return count.Type() == duckdb::LimitNodeType::UNSET ||
         count.Type() == duckdb::LimitNodeType::CONSTANT_VALUE;
}

std::size_t count_or(const duckdb::BoundLimitNode& count, std::size_t otherwise) {
  return count.Type() == duckdb::LimitNodeType::UNSET ? otherwise : count.GetConstantValue();
}

bool can_run(const duckdb::LogicalOperator& step) {
  switch (step.type) {
    case OperatorType::LOGICAL_PROJECTION:
    case OperatorType::LOGICAL_FILTER:
      return std::ranges::none_of(step.expressions, [](const ExpressionPtr& expression) {
        return !is_column(*expression) && reads_other_type(*expression);
      });
    case OperatorType::LOGICAL_ORDER_BY:
      return std::ranges::none_of(step.Cast<duckdb::LogicalOrder>().orders,
                                  [](const duckdb::BoundOrderByNode& key) {
                                    return is_other(*key.expression) || reads_other_type(*key.expression);
                                  });
    case OperatorType::LOGICAL_LIMIT:
      return is_known(step.Cast<duckdb::LogicalLimit>().limit_val) &&
             is_known(step.Cast<duckdb::LogicalLimit>().offset_val);
    default:
      return false;
  }
}

/// The nodes from an answered one up to `plan`; or none.
Steps steps_of(duckdb::LogicalOperator& plan, const CommonTables& common_tables, const Answers& answers) {
  Steps steps;
  duckdb::LogicalOperator* node = &plan;
  while (!answers.contains(node)) {
    if (node->type == OperatorType::LOGICAL_MATERIALIZED_CTE) {
      node = node->children[1].get();
      continue;
    }
    duckdb::LogicalOperator* definition = common_tables.definition_of(*node);
    if (definition == nullptr && !can_run(*node)) {
      return {};
    }
    steps.push_back(node);
    node = definition != nullptr ? definition : node->children[0].get();
  }
  steps.push_back(node);
  std::ranges::reverse(steps);
  return steps;
}

/// How many of their first rows the steps after a sort can use.
std::size_t rows_wanted(std::span<duckdb::LogicalOperator* const> later) {
  const auto next = std::ranges::find_if(later, [](const duckdb::LogicalOperator* step) {
    return step->type != OperatorType::LOGICAL_PROJECTION;
  });
  if (next == later.end() || (*next)->type != OperatorType::LOGICAL_LIMIT) {
    return kAllRows;
  }
  const auto& limit = (*next)->Cast<duckdb::LogicalLimit>();
  const std::size_t count = count_or(limit.limit_val, kAllRows);
  return count == kAllRows ? kAllRows : count + count_or(limit.offset_val, 0);  // Each is below 2^62.
}

/// The rows between two steps. Filters, sorts and limits change only a selection; no value moves until an
/// expression needs its inputs lined up, or the end.
class Frame {
 public:
  Frame(duckdb::ClientContext& context, std::shared_ptr<std::vector<Column>> answer,
        duckdb::LogicalOperator& aggregation, Control& control)
      : context_(context),
        control_(control),
        answer_(std::move(answer)),
        bindings_(aggregation.GetColumnBindings()),
        size_(answer_->front().size()) {
    for (Column& column : *answer_) {
      columns_.push_back(&column);
    }
  }

  void run(std::span<duckdb::LogicalOperator* const> steps) {
    for (; !steps.empty(); steps = steps.subspan(1)) {
      duckdb::LogicalOperator& step = *steps.front();
      if (step.type == OperatorType::LOGICAL_PROJECTION) {
        project(step);
      } else if (step.type == OperatorType::LOGICAL_FILTER) {
        filter(step);
      } else if (step.type == OperatorType::LOGICAL_ORDER_BY) {
        sort(step.Cast<duckdb::LogicalOrder>(), rows_wanted(steps.subspan(1)));
      } else if (step.type == OperatorType::LOGICAL_LIMIT) {
        limit(step.Cast<duckdb::LogicalLimit>());
      } else {
        bindings_ = step.GetColumnBindings();  // A reference to a WITH clause only renames.
      }
    }
  }

  std::vector<Column> finish() {
    apply_selection();
    std::vector<Column> result;
    result.reserve(columns_.size());
    for (auto column = columns_.begin(); column != columns_.end(); ++column) {
      const bool used_again = std::find(column + 1, columns_.end(), *column) != columns_.end();
      Column& taken = result.emplace_back(used_again ? (*column)->take(rows()) : std::move(**column));
      if (taken.type().layout() == Layout::kString) {
        taken.keep_alive(answer_);
        taken.keep_alive(made_);
      }
    }
    return result;
  }

 private:
  Rows rows() const { return selection_ ? Rows::list(*selection_) : Rows::range(0, size_); }

  std::vector<std::uint32_t>& selection() {
    if (!selection_) {
      selection_.emplace(size_);
      std::iota(selection_->begin(), selection_->end(), 0);
    }
    return *selection_;
  }

  void apply_selection() {
    if (!selection_) {
      return;
    }
    const std::vector<Column*> whole = columns_;
    for (Column*& column : columns_) {
      column = &made_->emplace_back(column->type());
    }
    for_each_column(whole.size(), selection_->size(),
                    [&](std::size_t index) { columns_[index]->append_views(*whole[index], rows()); });
    size_ = selection_->size();
    selection_.reset();
  }

  Column& column_of(const duckdb::Expression& reference) {
    const std::size_t position =
        position_of(bindings_, reference.Cast<duckdb::BoundColumnRefExpression>().binding);
    ensure(position < bindings_.size(), "a step reads a column that its input lacks");
    return *columns_[position];
  }

  void bind_operands(ExpressionPtr& expression, Operands& operands) {
    if (is_column(*expression)) {
      expression = operands.read(column_of(*expression), expression->return_type);
    } else {
      duckdb::ExpressionIterator::EnumerateChildren(
          *expression, [&](ExpressionPtr& child) { bind_operands(child, operands); });
    }
  }

  /// A value for each selected row.
  Column compute(const duckdb::Expression& expression) {
    Operands operands;
    ExpressionPtr bound = expression.Copy();
    bind_operands(bound, operands);
    return operands.compute(context_, *bound, rows(), control_);
  }

  /// For each of `expressions`, a column whose rows line up with those of the frame.
  std::vector<Column*> columns_for(const std::vector<const duckdb::Expression*>& expressions) {
    if (!std::ranges::all_of(expressions, [](const duckdb::Expression* at) { return is_column(*at); })) {
      apply_selection();
    }
    std::vector<Column*> columns;
    columns.reserve(expressions.size());
    for (const duckdb::Expression* expression : expressions) {
      columns.push_back(is_column(*expression) ? &column_of(*expression)
                                               : &made_->emplace_back(compute(*expression)));
    }
    return columns;
  }

  void project(duckdb::LogicalOperator& step) {
    std::vector<const duckdb::Expression*> expressions(step.expressions.size());
    std::ranges::transform(step.expressions, expressions.begin(),
                           [](const ExpressionPtr& at) { return at.get(); });
    columns_ = columns_for(expressions);
    bindings_ = step.GetColumnBindings();
  }

  void filter(const duckdb::LogicalOperator& step) {
    for (const ExpressionPtr& condition : step.expressions) {
      const Column passes = compute(*condition);
      std::vector<std::uint32_t>& rows = selection();
      std::size_t kept = 0;
      for (std::size_t position = 0; position < rows.size(); ++position) {
        rows[kept] = rows[position];
        kept += static_cast<std::size_t>(passes.values<std::int64_t>()[position] != 0);  // NULL holds zero.
      }
      rows.resize(kept);
    }
  }

  void sort(const duckdb::LogicalOrder& step, std::size_t wanted) {
    std::vector<const duckdb::Expression*> expressions(step.orders.size());
    std::ranges::transform(step.orders, expressions.begin(),
                           [](const duckdb::BoundOrderByNode& key) { return key.expression.get(); });
    const std::vector<Column*> columns = columns_for(expressions);
    std::vector<SortKey> keys;
    keys.reserve(columns.size());
    for (std::size_t index = 0; index < columns.size(); ++index) {
      keys.push_back({columns[index], step.orders[index].type == duckdb::OrderType::DESCENDING,
                      step.orders[index].null_order == duckdb::OrderByNullType::NULLS_FIRST});
    }
    sort_rows(keys, selection(), wanted, control_);
  }

  void limit(const duckdb::LogicalLimit& step) {
    std::vector<std::uint32_t>& rows = selection();
    const std::size_t skipped = std::min(rows.size(), count_or(step.offset_val, 0));
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(skipped));
    rows.resize(std::min(rows.size(), count_or(step.limit_val, kAllRows)));
  }

  duckdb::ClientContext& context_;
  Control& control_;
  std::shared_ptr<std::vector<Column>> answer_;
  std::shared_ptr<std::list<Column>> made_ = std::make_shared<std::list<Column>>();
  std::vector<Column*> columns_;  ///< In `answer_` or `made_`.
  duckdb::vector<duckdb::ColumnBinding> bindings_;
  std::size_t size_;
  std::optional<std::vector<std::uint32_t>> selection_;
};

}  // namespace

std::optional<std::vector<Column>> run_bypass(duckdb::ClientContext& context, duckdb::LogicalOperator& plan,
                                              const CommonTables& common_tables, const Answers& answers,
                                              Control& control) {
  const Steps steps = steps_of(plan, common_tables, answers);
  if (steps.empty() ||
      answers.at(steps.front()).columns->front().size() > std::numeric_limits<std::uint32_t>::max()) {
    return std::nullopt;
  }
  Frame frame(context, answers.at(steps.front()).columns, *steps.front(), control);
  try {
    frame.run(std::span(steps).subspan(1));
  } catch (const UserError&) {
    throw;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return frame.finish();
}

}  // namespace cubit::sql
