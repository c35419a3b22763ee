#include <soci/soci.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include "base/error.hpp"
#include "catalog/driver.hpp"

namespace cubit::catalog {
namespace {

[[noreturn]] void fail(const std::string& path, const soci::soci_error& error) {
  const auto* sqlite = dynamic_cast<const soci::sqlite3_soci_error*>(&error);
  switch (sqlite == nullptr ? SQLITE_ERROR : sqlite->result()) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      throw UserError(ErrorCode::kCorrupt, "The metastore {} is damaged. Restore a backup into a new home.",
                      path);
    case SQLITE_BUSY:
      throw UserError(ErrorCode::kConflict,
                      "Another process has kept the metastore {} locked for {} s. Try again.", path,
                      kLockWait.count());
    case SQLITE_FULL:
      throw UserError(ErrorCode::kIo, "Cannot write the metastore {}. Free some disk space and try again.",
                      path);
    default:
      throw UserError(ErrorCode::kIo, "Cannot use the metastore {}: {}.{}", path, error.get_error_message(),
                      error.get_error_message().find("no such table") == std::string::npos
                          ? ""
                          : " If it has been moved, start this process again.");
  }
}

class SqliteDriver final : public Driver {
 public:
  explicit SqliteDriver(const std::string& path) : path_(path) {
    if (path.find('"') != std::string::npos) {
      throw UserError(ErrorCode::kInvalidArgument,
                      "The path {} has a double quote in it. Choose another home.", path);
    }
    try {
      session_.open(*soci::factory_sqlite3(), fmt::format("db=\"{}\" timeout={}", path, kLockWait.count()));
    } catch (const soci::soci_error& error) {
      fail(path, error);
    }
  }

  void begin_reading() override { execute("BEGIN"); }

  void begin_writing() override {
    // With a rollback journal, unlike a write-ahead log, a reader creates and writes no file.
    // Truncating it makes the commit durable without a sync of the folder.
    execute("PRAGMA journal_mode = TRUNCATE");
    execute("PRAGMA synchronous = FULL");
    execute("BEGIN IMMEDIATE");
  }

  void roll_back() noexcept override {
    try {
      session_ << "ROLLBACK";
    } catch (
        const soci::soci_error&) {  // NOLINT(bugprone-empty-catch): some failures roll back by themselves.
    }
  }

  bool has_table(std::string_view name) override {
    bool found = false;
    run("SELECT name FROM sqlite_master WHERE name = ?", {name}, 1, [&](Row&) { found = true; });
    return found;
  }

  void run(std::string_view sql, const Parameters& parameters, std::size_t columns,
           const std::function<void(Row&)>& visit) override try {
    std::vector<std::string> values(columns);
    soci::statement statement(session_);
    for (std::string& value : values) {
      statement.exchange(soci::into(value));
    }
    for (const Parameter& parameter : parameters) {
      statement.exchange(soci::use(parameter.text));
    }
    statement.alloc();
    statement.prepare(with_numbered_placeholders(sql, ":p"));
    statement.define_and_bind();
    for (bool found = statement.execute(true); found && columns > 0; found = statement.fetch()) {
      Row row(values);
      visit(row);
    }
  } catch (const soci::soci_error& error) {
    fail(path_, error);
  }

 private:
  void execute(std::string_view sql) { run(sql, {}, 0, {}); }

  std::string path_;
  soci::session session_;
};

}  // namespace

std::unique_ptr<Driver> open_sqlite(const std::string& path) { return std::make_unique<SqliteDriver>(path); }

}  // namespace cubit::catalog
