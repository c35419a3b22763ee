#include "sql/duck/session.hpp"

#include <chrono>
#include <thread>

#include "sql/duck/confinement.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/feeds.hpp"
#include "sql/duck/metering.hpp"
#include "sql/duck/optimizer_faults.hpp"
#include "sql/duck/statement_limits.hpp"
#include "sql/duck/variation.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/duck/watch.hpp"
#include "sql/interruption.hpp"

namespace cubit::sql {
namespace {

using std::chrono_literals::operator""us;

/// When it ends, so has every task of the query.
class Execution {
 public:
  explicit Execution(duckdb::ClientContext& context) : context_(context) {}
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  ~Execution() {
    context_.Interrupt();
    context_.CancelTransaction();
  }

 private:
  duckdb::ClientContext& context_;
};

void throw_if_failed(duckdb::BaseQueryResult& result) {
  if (result.HasError()) {
    throw user_error(result.GetErrorObject(), ErrorCode::kEvaluation);
  }
}

void work_until_done(duckdb::PendingQueryResult& pending, Control& control,
                     const std::function<void()>& between_tasks) {
  // It must not yield while it waits: beside a busy process, each yield would cost a whole time slice.
  constexpr auto kSpinning = 300us;
  auto last_work = std::chrono::steady_clock::now();
  while (true) {
    const duckdb::PendingExecutionResult state = pending.ExecuteTask();
    if (duckdb::PendingQueryResult::IsResultReady(state)) {
      return throw_if_failed(pending);
    }
    control.check();
    between_tasks();
    const auto now = std::chrono::steady_clock::now();
    if (state == duckdb::PendingExecutionResult::RESULT_NOT_READY) {
      last_work = now;
    } else if (now - last_work > kSpinning) {
      std::this_thread::sleep_for(50us);
    }
  }
}

std::unique_ptr<duckdb::Connection> take_connection(Database::Impl& database) {
  {
    const std::lock_guard lock(database.mutex);
    if (!database.idle.empty()) {
      auto connection = std::move(database.idle.back());
      database.idle.pop_back();
      return connection;
    }
  }
  auto connection = std::make_unique<duckdb::Connection>(database.instance);
  connection->context->config.use_replacement_scans = false;
  return connection;
}

duckdb::unique_ptr<duckdb::SQLStatement> parse_one(const std::string& sql) {
  if (sql.find('\0') != std::string::npos || !duckdb::Value::StringIsValid(sql)) {
    throw UserError(ErrorCode::kInvalidSql, "The SQL is not UTF-8 text. Save it as UTF-8.");
  }
  duckdb::Parser parser;
  parser.ParseQuery(sql);
  if (parser.statements.size() != 1) {
    throw UserError(ErrorCode::kInvalidSql, "Expected one statement, but found {}.",
                    parser.statements.size());
  }
  return std::move(parser.statements.front());
}

BoundSelect create_plan(duckdb::Planner& planner, duckdb::unique_ptr<duckdb::SQLStatement> statement,
                        duckdb::idx_t first_table_index) {
  for (duckdb::idx_t taken = 0; taken < first_table_index; ++taken) {
    planner.binder->GenerateTableIndex();
  }
  if (planner.parameter_data.empty() && !statement->named_param_map.empty()) {
    throw UserError(ErrorCode::kInvalidSql, "Only a query can have parameters; write their values here.");
  }
  planner.CreatePlan(std::move(statement));
  ensure(planner.plan != nullptr, "a statement whose parameters have values has no plan");
  BoundSelect bound{std::move(planner.plan), {}, planner.binder->GenerateTableIndex()};
  bound.columns.reserve(planner.names.size());
  for (std::size_t index = 0; index < planner.names.size(); ++index) {
    const duckdb::LogicalType& type = planner.types[index];
    bound.columns.push_back({std::move(planner.names[index]), type_of(type), type.ToString()});
  }
  return bound;
}

}  // namespace

duckdb::unique_ptr<duckdb::SelectStatement> parse_select(const std::string& sql) {
  check_text_limits(sql);
  auto statement = parse_one(sql);
  if (statement->type == duckdb::StatementType::MULTI_STATEMENT) {
    throw UserError(ErrorCode::kInvalidSql,
                    "Only SELECT statements can be run. A PIVOT must list its values: ON column IN (...).");
  }
  if (statement->type != duckdb::StatementType::SELECT_STATEMENT) {
    throw UserError(ErrorCode::kInvalidSql, "Only SELECT statements can be run; this is {}.",
                    duckdb::StatementTypeToString(statement->type));
  }
  refuse_variants(sql, statement->Cast<duckdb::SelectStatement>());
  return duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(statement));
}

Session::Session(Database& database) : database_(database.impl()), connection_(take_connection(database_)) {
  context().transaction.SetAutoCommit(false);
}

Session::~Session() {
  try {
    if (context().transaction.HasActiveTransaction()) {
      context().transaction.Rollback(nullptr);
    }
    const std::lock_guard lock(database_.mutex);
    database_.idle.push_back(std::move(connection_));
  } catch (const std::exception&) {
    connection_.reset();  // It is in an unknown state, and nothing was to be kept.
  }
}

BoundSelect Session::bind_confined(duckdb::unique_ptr<duckdb::SelectStatement> select,
                                   std::span<const duckdb::Value> parameters,
                                   duckdb::idx_t first_table_index) {
  duckdb::Planner planner(context());
  std::size_t names = 0;
  const std::size_t text_bytes = select->query.size();
  planner.binder->SetCatalogLookupCallback([this, &names, text_bytes](duckdb::CatalogEntry& entry) {
    check_names_bound(++names, text_bytes);
    if (Interruptible::is_cancelled()) {
      throw duckdb::InterruptException();
    }
    refuse_unless_harmless(entry);
    variation_met_ = std::max(variation_met_, variation_of(entry));
  });
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    planner.parameter_data.emplace(std::to_string(index + 1), duckdb::BoundParameterData(parameters[index]));
  }
  BoundSelect bound;
  try {
    bound = create_plan(planner, std::move(select), first_table_index);
  } catch (const std::exception&) {
    check_names_bound(names, text_bytes);  // The binder keeps only the text of an exception.
    throw;
  }
  refuse_row_ids(*bound.plan);
  check_plan_limits(*bound.plan);
  return bound;
}

BoundSelect Session::bind_trusted(const std::string& sql, duckdb::idx_t first_table_index) {
  return guarded(ErrorCode::kInvalidSql, [&] {
    duckdb::Planner planner(context());
    return create_plan(planner, parse_one(sql), first_table_index);
  });
}

const duckdb::TableCatalogEntry* Session::find_table(const std::string& name) {
  const auto entry = duckdb::Catalog::GetEntry(
      context(), kCatalogName, DEFAULT_SCHEMA,
      duckdb::EntryLookupInfo(duckdb::CatalogType::TABLE_ENTRY, name), duckdb::OnEntryNotFound::RETURN_NULL);
  const bool is_table = entry && entry->type == duckdb::CatalogType::TABLE_ENTRY;
  return is_table ? &entry->Cast<duckdb::TableCatalogEntry>() : nullptr;
}

std::vector<std::string> Session::table_names(bool with_views) {
  std::vector<std::string> names;
  duckdb::Catalog::GetSchema(context(), kCatalogName, DEFAULT_SCHEMA)
      .Scan(context(), duckdb::CatalogType::TABLE_ENTRY, [&](duckdb::CatalogEntry& entry) {
        if (!entry.internal && (with_views || entry.type == duckdb::CatalogType::TABLE_ENTRY)) {
          names.push_back(entry.name);
        }
      });
  return names;
}

void Session::run(PlanPtr plan, Control& control, const std::function<void()>& between_tasks) {
  control.check();
  const RunningFeeds feeds(context(), control);
  const MeteredTasks metered(context());
  const Execution execution(context());
  const Watch watch(context(), control);
  const auto pending = guarded(ErrorCode::kEvaluation, [&] {
    avoid_optimizer_faults(*plan);
    plan->ResolveOperatorTypes();
    return connection_->PendingQuery(duckdb::make_uniq<duckdb::LogicalPlanStatement>(std::move(plan)),
                                     /*allow_stream_result=*/false);
  });
  try {
    throw_if_failed(*pending);
    work_until_done(*pending, control, between_tasks);
  } catch (const UserError&) {
    feeds.rethrow_failure();
    throw;
  }
}

void Session::commit() { context().transaction.Commit(); }

}  // namespace cubit::sql
