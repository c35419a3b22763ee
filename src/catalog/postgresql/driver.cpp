#include "catalog/driver.hpp"

#include <exception>
#include <utility>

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
      writing_ = true;
    } catch (const std::exception&) {
      roll_back();
      throw;
    }
  }

  void roll_back() noexcept override {
    writing_ = false;
    batch_ = {};
    try {
      session_.run("ROLLBACK");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a broken connection rolls back too.
    }
  }

  bool is_away() const override { return session_.is_away(); }

  bool has_table(std::string_view name) override {
    bool found = false;
    session_.run("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?", {name},
                 [&](Row&) { found = true; });
    return found;
  }

  /// A round trip for each row would keep the other nodes' writers waiting.
  void insert(std::string_view start, std::string_view row, const Parameters& values) override {
    constexpr std::size_t kMostValues = 4000;
    if (!batch_.sql.starts_with(start) || batch_.values.size() >= kMostValues) {
      flush();
    }
    batch_.sql.append(batch_.sql.empty() ? start : ", ").append(row);
    batch_.values.insert(batch_.values.end(), values.begin(), values.end());
    if (!writing_) {
      flush();
    }
  }

  void run(std::string_view sql, const Parameters& parameters, std::size_t /*columns*/,
           const std::function<void(Row&)>& visit) override {
    flush();
    writing_ = writing_ && sql != "COMMIT";
    if (sql.starts_with("CREATE TABLE") || sql.starts_with("ALTER TABLE")) {
      session_.run(with_byte_order(sql));
    } else {
      session_.run(sql, parameters, visit);
    }
  }

 private:
  struct Batch {
    std::string sql;
    Parameters values;
  };

  void flush() {
    if (const Batch batch = std::exchange(batch_, {}); !batch.sql.empty()) {
      session_.run(batch.sql, batch.values);
    }
  }

  postgresql::Session session_;
  bool writing_ = false;
  Batch batch_;
};

}  // namespace

std::unique_ptr<Driver> open_postgresql(const std::string& url) {
  return std::make_unique<PostgresqlDriver>(url);
}

}  // namespace cubit::catalog
