#include "sql/sandbox.hpp"

#include "base/meter.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/stream.hpp"
#include "sql/duck/users_sql.hpp"

namespace cubit::sql {
namespace {

constexpr std::uint64_t kSandboxBytes = std::uint64_t{256} << 20;

/// DuckDB's own limit leaves out the values that expressions make, so a meter bounds them: for each
/// statement, and for those of all sandboxes together.
template <class Work>
auto within_sandbox_memory(Work&& work) {
  static Meter all(2 * kSandboxBytes);
  Meter meter(kSandboxBytes, &all);
  try {
    const Meter::Scope metered(&meter);
    return work();
  } catch (const std::exception&) {
    if (meter.ran_out_of_memory()) {
      throw UserError(ErrorCode::kLimitExceeded, "A query of the catalog may take at most {} MB. Narrow it.",
                      kSandboxBytes >> 20);
    }
    throw;
  }
}

}  // namespace

Sandbox::Sandbox(const std::string& script)
    : database_(std::make_unique<Database>(DatabaseOptions{.memory_bytes = kSandboxBytes})) {
  duckdb::Connection connection(database_->impl().instance);
  for (const std::string& statements :
       {std::string("SET threads = 1; SET enable_external_access = false; SET lock_configuration = true"),
        script}) {
    const auto first = connection.Query(statements);
    for (duckdb::QueryResult* result = first.get(); result != nullptr; result = result->next.get()) {
      if (result->HasError()) {
        throw user_error(result->GetErrorObject(), ErrorCode::kInvalidSql);
      }
    }
  }
}

Sandbox::~Sandbox() = default;

Description Sandbox::describe(const Text& sql, std::span<const Parameter> known) {
  return within_sandbox_memory([&] { return describe_statement(*database_, sql, known); });
}

void Sandbox::query(const Text& sql, std::span<const Parameter> parameters, ResultSink& sink,
                    Control& control) {
  within_sandbox_memory([&] {
    Session session(*database_);
    stream(session, bind_users_sql(session, sql, parameters), sink, control);
  });
}

}  // namespace cubit::sql
