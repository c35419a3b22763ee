#include "answers/differential/database_copy.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/text.hpp"

namespace cubit::test {
namespace {

/// What PostgreSQL, MariaDB and SQLite store a type as, where that is not its own name.
const std::map<std::string, std::array<const char*, 3>> kStoredTypes = {
    {"TINYINT", {"SMALLINT", "TINYINT", "TINYINT"}},
    {"UINTEGER", {"BIGINT", "INT UNSIGNED", "INTEGER"}},
    {"UBIGINT", {"NUMERIC(20)", "BIGINT UNSIGNED", "TEXT"}},
    {"DECIMAL(30,4)", {"NUMERIC", "DECIMAL(30,4)", "TEXT"}},
    {"BOOLEAN", {"BOOLEAN", "BIT(1)", "BOOLEAN"}},
    {"FLOAT", {"REAL", "FLOAT", "REAL"}},
    {"DOUBLE", {"DOUBLE PRECISION", "DOUBLE", "REAL"}},
    {"VARCHAR", {"TEXT", "VARCHAR(80) CHARACTER SET utf8mb4", "TEXT COLLATE NOCASE"}},
    {"UUID", {"UUID", "CHAR(36)", "TEXT"}},
    {"TIME", {"TIME", "TIME(6)", "TIME"}},
    {"TIMESTAMP", {"TIMESTAMP", "DATETIME(6)", "TIMESTAMP"}},
    {"TIMESTAMPTZ", {"TIMESTAMPTZ", "CHAR(40)", "TEXT"}},
};

}  // namespace

DatabaseCopy::DatabaseCopy(Trial& trial, const std::string& url)
    : trial_(trial),
      url_(url),
      endpoint_({{"copy"}, {{"url", {url}}}}),
      connection_(endpoint_.connect_to_write()) {
  for (const RandomTable& table : trial.star.tables) {
    if (versions_.empty() || trial.random.percent(85)) {
      versions_[&table] = "";
    }
  }
  trial.tables_yaml = [this] { return yaml(); };
}

DatabaseCopy::StoredColumn DatabaseCopy::stored(const RandomColumn& column) const {
  const std::string& product = endpoint_.dialect().name;
  const std::size_t which = product == "PostgreSQL" ? 0 : product == "SQLite" ? 2 : 1;
  const std::string& type = column.domain.type;
  StoredColumn result{kStoredTypes.contains(type) ? kStoredTypes.at(type).at(which) : type,
                      fmt::format("'''' || replace({}::VARCHAR, '''', '''''') || ''''", column.name)};
  if (which != 0 && type == "BOOLEAN") {
    result.literal = column.name + "::INTEGER::VARCHAR";
  } else if (which != 0 && type == "DOUBLE" && !column.domain.extremes.empty()) {
    result.type = "VARCHAR(40)";  // Only PostgreSQL has NaN.
  }
  return result;
}

void DatabaseCopy::write(const RandomTable& table) {
  std::vector<std::string> columns;
  std::vector<std::string> literals;
  for (const RandomColumn& column : table.columns) {
    const StoredColumn as = stored(column);
    columns.push_back(column.name + ' ' + as.type);
    literals.push_back("COALESCE(" + as.literal + ", 'NULL')");
  }
  connection_->execute("DROP TABLE IF EXISTS " + table.name, control_);
  connection_->execute(fmt::format("CREATE TABLE {} ({})", table.name, join(columns, ", ")), control_);
  for (const std::string& rows : trial_.reference.list(fmt::format(
           "SELECT string_agg('(' || concat_ws(',', {}) || ')', ',') FROM {}_rows GROUP BY i // 2000",
           join(literals, ", "), table.name))) {
    connection_->execute(fmt::format("INSERT INTO {} VALUES {}", table.name, rows), control_);
  }
}

void DatabaseCopy::update() {
  for (auto& [table, version] : versions_) {
    const std::string current =
        trial_.reference
            .list(fmt::format("SELECT 'v' || COALESCE(sum(hash(t::VARCHAR)), 0) FROM {} t", table->name))
            .front();
    if (std::exchange(version, current) != current) {
      write(*table);
    }
  }
}

std::string DatabaseCopy::yaml() {
  update();
  std::string text = fmt::format("sources:\n  copy: {{url: {}}}\ntables:\n", quote_text(url_));
  for (const RandomTable& table : trial_.star.tables) {
    std::vector<std::string> columns;
    columns.reserve(table.columns.size());
    for (const RandomColumn& column : table.columns) {
      columns.push_back(column.name + ": " + quote_text(column.domain.type));
    }
    text += versions_.contains(&table)
                ? fmt::format("  {}: {{source: copy, columns: {{{}}}}}\n", table.name, join(columns, ", "))
                : fmt::format("  {0}: {{path: {0}.parquet}}\n", table.name);
  }
  return text;
}

}  // namespace cubit::test
