#include "sql/sandbox.hpp"

#include "sql/duck/errors.hpp"
#include "sql/duck/stream.hpp"
#include "sql/duck/users_sql.hpp"

namespace cubit::sql {

Sandbox::Sandbox(const std::string& script)
    : database_(std::make_unique<Database>(DatabaseOptions{.memory_bytes = std::uint64_t{256} << 20})) {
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
  return describe_statement(*database_, sql, known);
}

void Sandbox::query(const Text& sql, std::span<const Parameter> parameters, ResultSink& sink,
                    Control& control) {
  Session session(*database_);
  stream(session, bind_users_sql(session, sql, parameters), sink, control);
}

}  // namespace cubit::sql
