#include "support/reference_database.hpp"

#include <duckdb.h>

#include "base/error.hpp"

namespace cubit::test {
namespace {

/// Owns a handle of the C interface.
template <class Handle, void (*destroy)(Handle*)>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy(&handle); }

  Handle handle{};
};

void append_text_rows(duckdb_data_chunk chunk, std::vector<Answer::Row>& rows) {
  const std::size_t first = rows.size();
  rows.resize(first + duckdb_data_chunk_get_size(chunk));
  for (idx_t column = 0; column < duckdb_data_chunk_get_column_count(chunk); ++column) {
    duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
    auto* strings = static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector));
    for (idx_t row = 0; first + row < rows.size(); ++row) {
      auto& cell = rows[first + row].emplace_back();
      if (duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row)) {
        cell.emplace(duckdb_string_t_data(&strings[row]), duckdb_string_t_length(strings[row]));
      }
    }
  }
}

}  // namespace

struct ReferenceDatabase::Impl {
  using Result = Owned<duckdb_result, duckdb_destroy_result>;

  void run(const std::string& sql, Result& result) const {
    if (duckdb_query(connection.handle, sql.c_str(), &result.handle) != DuckDBSuccess) {
      throw ReferenceError(std::string(duckdb_result_error(&result.handle)) + "\nin: " + sql);
    }
  }

  std::vector<Answer::Row> text_rows(const std::string& select) const {
    Result result;
    run("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (" + select + "\n)", result);
    std::vector<Answer::Row> rows;
    while (true) {
      Owned<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk;
      chunk.handle = duckdb_fetch_chunk(result.handle);
      if (chunk.handle == nullptr) {
        return rows;
      }
      append_text_rows(chunk.handle, rows);
    }
  }

  Owned<duckdb_database, duckdb_close> database;
  Owned<duckdb_connection, duckdb_disconnect> connection;
};

ReferenceDatabase::ReferenceDatabase() : impl_(std::make_unique<Impl>()) {
  ensure(duckdb_open(nullptr, &impl_->database.handle) == DuckDBSuccess &&
             duckdb_connect(impl_->database.handle, &impl_->connection.handle) == DuckDBSuccess,
         "cannot start DuckDB");
  execute("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'; SET threads = 1");
  // The first has a wrong rule for date_trunc (see truncated_dates.test); the second fails without it.
  execute("SET disabled_optimizers = 'expression_rewriter,statistics_propagation'");
}

ReferenceDatabase::~ReferenceDatabase() = default;

void ReferenceDatabase::execute(const std::string& script) {
  Impl::Result result;
  impl_->run(script, result);
}

Answer ReferenceDatabase::query(const std::string& select) {
  Answer answer{.rows = impl_->text_rows(select)};
  for (const Answer::Row& column : impl_->text_rows("DESCRIBE " + select)) {
    answer.columns.push_back({column[0].value(), column[1].value()});
  }
  return answer;
}

std::vector<std::string> ReferenceDatabase::list(const std::string& select) {
  std::vector<std::string> values;
  for (const Answer::Row& row : impl_->text_rows(select)) {
    values.push_back(row.front().value());
  }
  return values;
}

}  // namespace cubit::test
