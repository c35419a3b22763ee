#include "sql/statement.hpp"

#include <algorithm>

#include "sql/duck/errors.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/flat/aggregations.hpp"
#include "sql/duck/optimizer_faults.hpp"
#include "sql/duck/row_filters.hpp"
#include "sql/duck/run/bypass.hpp"
#include "sql/duck/run/mixed_plan.hpp"
#include "sql/duck/run/outside_join.hpp"
#include "sql/duck/stream.hpp"
#include "sql/duck/users_sql.hpp"
#include "sql/duck/variation.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

bool is_result_of(const std::vector<Column>& columns, const Aggregation& aggregation) {
  std::vector<Type> types;
  types.reserve(columns.size());
  for (const ExprPtr& group : aggregation.groups) {
    types.push_back(group->type);
  }
  for (const AggregateCall& call : aggregation.calls) {
    types.push_back(call.type);
  }
  types.insert(types.end(), aggregation.grouping_functions.size(), Type{TypeId::kBigInt});
  return !aggregation.obstacle && std::ranges::equal(columns, types, {}, &Column::type) &&
         std::ranges::all_of(columns,
                             [&](const Column& column) { return column.size() == columns.front().size(); });
}

/// Applies the casts that were moved out of the calls of `node`, whose results start at column `first`.
void cast_calls(duckdb::ClientContext& context, const duckdb::LogicalOperator& node, std::size_t first,
                std::vector<Column>& result) {
  for (const ExpressionPtr& call : node.expressions) {
    if (Column& column = result[first++]; column.type() != type_of(call->return_type)) {
      column = cast_column(context, column, call->return_type);
    }
  }
}

}  // namespace

struct Statement::Impl final : Evaluator {
  Impl(Database& database, Text text, std::span<const Parameter> values)
      : database(database),
        sql(std::move(text)),
        parameters(values.begin(), values.end()),
        session(database),
        bound(bind_users_sql(session, sql, parameters)),
        common_tables(*bound.plan),
        translator(session.context(), Translator::Lifetime::kStatement),
        aggregations(guarded(ErrorCode::kInvalidSql,
                             [&] { return find_aggregations(*bound.plan, translator, common_tables); })) {}

  Column evaluate(const Expr& expr, std::span<const Input> inputs, std::size_t rows) override {
    return sql::evaluate(session.context(), expr, inputs, rows);
  }

  JoinedRows join(const Aggregation& aggregation, std::span<const Input> inputs, std::size_t rows,
                  std::span<const int> outside, std::span<const Expr* const> filters,
                  std::span<const Expr* const> outputs, Control& control) override {
    const auto bind_copy = [&](duckdb::idx_t first) {
      return bind_users_sql(session, sql, parameters, first);
    };
    const Site& site = aggregations.sites.at(&aggregation - aggregations.flat.data());
    return run_outside_join({session, *bound.plan, answers, joined_rows, bind_copy},
                            {aggregation, site, inputs, rows, outside, filters, outputs}, control);
  }

  /// The same statement, bound afresh, with the same answers.
  std::unique_ptr<Impl> copy() const {
    auto other = std::make_unique<Impl>(database, sql, parameters);
    for (const auto& [node, answer] : answers) {
      const Site& site = other->aggregations.sites.at(answer.site - aggregations.sites.data());
      other->answers[site.node] = {&site, answer.columns};
    }
    return other;
  }

  /// Consumes the plan.
  BoundSelect with_answers(const RawRows& raw_rows) {
    guard_row_filters(session, *bound.plan);
    bound.plan = mixed_plan(session, bound, answers, raw_rows);
    return std::move(bound);
  }

  Database& database;
  Text sql;
  std::vector<Parameter> parameters;
  Session session;
  BoundSelect bound;
  CommonTables common_tables;
  Translator translator;
  Aggregations aggregations;
  Answers answers;
  RawRows joined_rows;
  bool has_run = false;
};

Statement::Statement(Database& database, const Text& sql, std::span<const Parameter> parameters)
    : impl_(std::make_unique<Impl>(database, sql, parameters)) {}

Statement::~Statement() = default;

std::span<const Aggregation> Statement::aggregations() const { return impl_->aggregations.flat; }

Evaluator& Statement::evaluator() { return *impl_; }

Variation Statement::variation() const {
  return std::max(impl_->session.variation_met(), variation_of(*impl_->bound.plan));
}

void Statement::join_with(RawRows raw_rows) { impl_->joined_rows = std::move(raw_rows); }

void Statement::answer(std::size_t index, std::vector<Column> result) {
  const Aggregation& aggregation = impl_->aggregations.flat.at(index);
  const Site& site = impl_->aggregations.sites[index];
  ensure(is_result_of(result, aggregation), "an answer does not fit its aggregation");
  if (!aggregation.calls.empty()) {
    cast_calls(impl_->session.context(), *site.node, aggregation.groups.size(), result);
  }
  impl_->answers[site.node] = {&site, std::make_shared<std::vector<Column>>(std::move(result))};
}

std::vector<std::string> Statement::tables_to_read() const {
  ensure(!impl_->has_run, "a statement's tables were asked for after it ran");
  std::vector<std::string> tables;
  impl_->common_tables.walk(*impl_->bound.plan, [&](const duckdb::LogicalOperator& node) {
    if (impl_->answers.contains(&node)) {
      return false;
    }
    const duckdb::TableCatalogEntry* table = table_of(node);
    if (table != nullptr && std::ranges::find(tables, table->name) == tables.end()) {
      tables.push_back(table->name);
    }
    return true;
  });
  return tables;
}

void Statement::run(const RawRows& raw_rows, ResultSink& sink, Control& control) {
  ensure(!std::exchange(impl_->has_run, true), "a statement was run twice");
  control.check();
  Session& session = impl_->session;
  BoundSelect& bound = impl_->bound;
  if (auto rows = run_bypass(session.context(), *bound.plan, impl_->common_tables, impl_->answers, control)) {
    sink.begin(bound.columns);
    if (rows->front().size() != 0) {
      sink.add(std::move(*rows));
    }
    return;
  }
  try {
    stream(session, impl_->with_answers(raw_rows), sink, control);
  } catch (const UserError& error) {
    if (!optimizer_lost_a_column(error)) {
      throw;
    }
    const std::unique_ptr<Impl> copy = impl_->copy();
    BoundSelect select = copy->with_answers(raw_rows);
    hide_statistics(*select.plan);
    stream(copy->session, std::move(select), sink, control);
  }
}

}  // namespace cubit::sql
