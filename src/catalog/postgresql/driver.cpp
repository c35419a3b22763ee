#include "catalog/driver.hpp"

#include <exception>

#include "catalog/postgresql/session.hpp"

namespace cubit::catalog {
namespace {

/// Text is to be ordered by its bytes, as in SQLite, whatever the database's locale.
std::string with_byte_order(std::string_view definition) {
  constexpr std::string_view kType = " TEXT";
  std::string sql(definition);
  for (auto at = sql.find(kType); at != std::string::npos; at = sql.find(kType, at + 1)) {
    sql.insert(at + kType.size(), " COLLATE \"C\"");
  }
  return sql;
}

class PostgresqlDriver final : public Driver {
 public:
  explicit PostgresqlDriver(const std::string& url) : session_(url) {}

  void begin_reading() override { session_.run_afresh("BEGIN ISOLATION LEVEL REPEATABLE READ"); }

  void begin_writing() override {
    try {
      // Each statement after the lock sees all that its earlier holders wrote.
      session_.run_afresh(
          "BEGIN; SELECT pg_advisory_xact_lock(hashtext('cubit'), hashtext(current_schema()))");
    } catch (const std::exception&) {
      roll_back();
      throw;
    }
  }

  void roll_back() noexcept override {
    try {
      session_.run("ROLLBACK");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a broken connection rolls back too.
    }
  }

  bool has_table(std::string_view name) override {
    bool found = false;
    session_.run("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?", {name},
                 [&](Row&) { found = true; });
    return found;
  }

  void run(std::string_view sql, const Parameters& parameters, std::size_t /*columns*/,
           const std::function<void(Row&)>& visit) override {
    if (sql.starts_with("CREATE TABLE") || sql.starts_with("ALTER TABLE")) {
      session_.run(with_byte_order(sql));
    } else {
      session_.run(sql, parameters, visit);
    }
  }

 private:
  postgresql::Session session_;
};

}  // namespace

std::unique_ptr<Driver> open_postgresql(const std::string& url) {
  return std::make_unique<PostgresqlDriver>(url);
}

}  // namespace cubit::catalog
