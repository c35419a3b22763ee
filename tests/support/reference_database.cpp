#include "support/reference_database.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>

namespace cubit::test {

struct ReferenceDatabase::Impl {
  std::unique_ptr<duckdb::MaterializedQueryResult> run(const std::string& sql) {
    auto result = connection.Query(sql);
    for (duckdb::QueryResult* part = result.get(); part != nullptr; part = part->next.get()) {
      if (part->HasError()) {
        throw ReferenceError(part->GetError() + "\nin: " + sql);
      }
    }
    return result;
  }

  void append_text_rows(duckdb::DataChunk& chunk, std::vector<Answer::Row>& rows) const {
    const std::size_t first = rows.size();
    rows.resize(first + chunk.size());
    for (duckdb::Vector& column : chunk.data) {
      duckdb::Vector text(duckdb::LogicalType::VARCHAR);
      duckdb::VectorOperations::Cast(*connection.context, column, text, chunk.size());
      text.Flatten(chunk.size());
      for (std::size_t row = 0; row < chunk.size(); ++row) {
        auto& cell = rows[first + row].emplace_back();
        if (!duckdb::FlatVector::IsNull(text, row)) {
          cell = duckdb::FlatVector::GetData<duckdb::string_t>(text)[row].GetString();
        }
      }
    }
  }

  duckdb::DuckDB database;
  duckdb::Connection connection{database};
};

ReferenceDatabase::ReferenceDatabase() : impl_(std::make_unique<Impl>()) {
  execute("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'; SET threads = 1");
  // The first has a wrong rule for date_trunc (see truncated_dates.test); the second fails without it.
  // The third filters the rows beneath a LIMIT (see joined_leaders.test).
  execute("SET disabled_optimizers = 'expression_rewriter,statistics_propagation,join_filter_pushdown'");
}

ReferenceDatabase::~ReferenceDatabase() = default;

void ReferenceDatabase::execute(const std::string& script) { impl_->run(script); }

Answer ReferenceDatabase::query(const std::string& select) {
  const auto result = impl_->run(select);
  Answer answer;
  for (std::size_t i = 0; i < result->ColumnCount(); ++i) {
    answer.columns.push_back({result->names[i], result->types[i].ToString()});
  }
  for (duckdb::DataChunk& chunk : result->Collection().Chunks()) {
    impl_->append_text_rows(chunk, answer.rows);
  }
  return answer;
}

std::vector<std::string> ReferenceDatabase::list(const std::string& select) {
  std::vector<std::string> values;
  for (const Answer::Row& row : query(select).rows) {
    values.push_back(row.front().value());
  }
  return values;
}

}  // namespace cubit::test
