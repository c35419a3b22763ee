#include <array>

#include "advisor/logs/foreign_sql.hpp"
#include "advisor/logs/query_log.hpp"
#include "fuzz/target.hpp"
#include "server/api/query_text.hpp"
#include "sql/duck/session.hpp"
#include "sql/script.hpp"
#include "sql/statement.hpp"

namespace cubit::fuzz {
namespace {

/// One empty table. Statements are only bound, and DuckDB may reach nothing outside its memory.
struct ClosedDatabase {
  explicit ClosedDatabase(Dialect dialect) : database({.memory_bytes = 256 << 20, .dialect = dialect}) {
    database.define_table("DEFAULT.SALES", std::vector<ColumnDefinition>{{"DT", "DATE"},
                                                                         {"TS", "TIMESTAMP"},
                                                                         {"KIND", "VARCHAR"},
                                                                         {"N", "INTEGER"},
                                                                         {"PRICE", "DECIMAL(9,2)"}});
    duckdb::Connection connection(database.impl().instance);
    for (const char* setting :
         {"threads = 1", "enable_external_access = false", "lock_configuration = true"}) {
      ensure(!connection.Query(std::string("SET ") + setting)->HasError(), "cannot close DuckDB off");
    }
  }

  sql::Database database;
};

const Target kKylinSql("kylin_sql", [](std::string_view input) {
  static ClosedDatabase kylin(Dialect::kKylin);
  sql::Statement(kylin.database, {std::string(input), "query.sql", 1}).aggregations();
});

const Target kScript("script", [](std::string_view input) {
  sql::ends_statement(input);
  for (const Text& statement : sql::split_statements(input, "script.sql")) {
    ensure(input.find(statement.text) != std::string_view::npos, "a statement is a part of its script");
    server::count_parameter_marks(statement.text);
    server::with_paging(server::without_default_catalog(statement.text), {10, 5});
  }
});

const Target kQueryLog("query_log", [](std::string_view input) {
  const std::array<std::string, 2> tables = {"sales", "edw.days"};
  for (const advisor::LoggedQuery& query : advisor::distinct_queries(advisor::read_query_log(input, "log"))) {
    advisor::from_foreign_sql(query.sql, advisor::Quoting::kStandard, tables);
    advisor::from_foreign_sql(query.sql, advisor::Quoting::kHive, tables);
  }
});

}  // namespace
}  // namespace cubit::fuzz
