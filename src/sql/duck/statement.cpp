#include "sql/statement.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/duck/aggregations.hpp"
#include "sql/duck/bypass.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/mixed_plan.hpp"
#include "sql/duck/session.hpp"
#include "sql/duck/stream.hpp"
#include "sql/duck/top.hpp"
#include "sql/kylin/dialect.hpp"

namespace cubit::sql {
namespace {

/// For a missing table DuckDB would also suggest its own system views.
std::string explain_mistake(Session& session, const duckdb::ErrorData& error) {
  if (detail_of(error, "error_subtype") != "MISSING_ENTRY" || detail_of(error, "type") != "Table") {
    return message_of(error);
  }
  const std::string name = detail_of(error, "name");
  if (session.find_table(name) != nullptr) {
    return fmt::format("Table '{}' is not in that schema. Write its name alone.", name);
  }
  return fmt::format("There is no table '{}'.{}", name,
                     suggestion(name, session.table_names(/*with_views=*/true)));
}

BoundSelect bind_users_sql(Session& session, const Text& sql) {
  std::string text = sql.text;
  try {
    const auto bind = [&](auto select) { return session.bind_confined(std::move(select)); };
    if (!session.speaks_kylin()) {
      return bind(parse_select(text));
    }
    text = kylin::respell(session, text);
    return kylin::bind_query(session, parse_select(text), bind);
  } catch (const UserError& error) {
    throw UserError(error.code(), "{}{}", sql.where(), error.what());
  } catch (const InternalError&) {
    throw;
  } catch (const std::exception& exception) {
    const duckdb::ErrorData error(exception);
    const Text place{{}, sql.file, sql.line == 0 ? 0 : sql.line + lines_before(error, text)};
    throw UserError(ErrorCode::kInvalidSql, "{}{}", place.where(), explain_mistake(session, error));
  }
}

/// Whether some table's rows reach `aggregation` without being aggregated on the way.
bool reads_a_table(duckdb::LogicalOperator& aggregation, const CommonTables& common_tables) {
  bool found = false;
  common_tables.walk(*aggregation.children[0], [&](const duckdb::LogicalOperator& node) {
    found = found || table_of(node) != nullptr;
    return !found && !is_aggregation(node);
  });
  return found;
}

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

}  // namespace

struct Statement::Impl {
  Impl(Database& database, const Text& sql)
      : session(database),
        bound(bind_users_sql(session, sql)),
        common_tables(*bound.plan),
        translator(session.context(), Translator::Lifetime::kStatement),
        evaluator(session.context()) {}

  Session session;
  BoundSelect bound;
  CommonTables common_tables;
  Translator translator;
  ContextEvaluator evaluator;
  std::vector<Aggregation> aggregations;
  std::vector<const duckdb::LogicalOperator*> nodes;  ///< Of `aggregations`.
  Answers answers;
  bool has_run = false;
};

Statement::Statement(Database& database, const Text& sql) : impl_(std::make_unique<Impl>(database, sql)) {
  guarded(ErrorCode::kInvalidSql, [&] {
    const auto tops = tops_of(*impl_->bound.plan);
    impl_->common_tables.walk(*impl_->bound.plan, [&](duckdb::LogicalOperator& node) {
      if (!is_aggregation(node) || !reads_a_table(node, impl_->common_tables)) {
        return true;
      }
      impl_->nodes.push_back(&node);
      impl_->aggregations.push_back(aggregation_of(node, impl_->translator, impl_->common_tables));
      if (const auto top = tops.find(&node); top != tops.end()) {
        impl_->aggregations.back().top = top->second;
      }
      return impl_->aggregations.back().obstacle.has_value();
    });
  });
}

Statement::~Statement() = default;

std::span<const Aggregation> Statement::aggregations() const { return impl_->aggregations; }

Evaluator& Statement::evaluator() { return impl_->evaluator; }

void Statement::answer(std::size_t index, std::vector<Column> result) {
  ensure(is_result_of(result, impl_->aggregations.at(index)), "an answer does not fit its aggregation");
  impl_->answers[impl_->nodes[index]] = std::make_shared<std::vector<Column>>(std::move(result));
}

std::vector<std::string> Statement::tables_to_read() const {
  ensure(!impl_->has_run, "a statement's tables were asked for after it ran");
  std::vector<std::string> tables;
  impl_->common_tables.walk(*impl_->bound.plan, [&](const duckdb::LogicalOperator& node) {
    const duckdb::TableCatalogEntry* table = table_of(node);
    if (table != nullptr && std::ranges::find(tables, table->name) == tables.end()) {
      tables.push_back(table->name);
    }
    return !impl_->answers.contains(&node);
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
  bound.plan = mixed_plan(session, bound, impl_->answers, raw_rows);
  stream(session, std::move(bound), sink, control);
}

}  // namespace cubit::sql
