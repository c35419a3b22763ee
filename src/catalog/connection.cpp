#include "catalog/connection.hpp"

#include <soci/soci.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubit::catalog {
namespace {

constexpr int kLockWaitSeconds = 60;
constexpr std::size_t kKeysPerStatement = 100;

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
                      kLockWaitSeconds);
    case SQLITE_FULL:
      throw UserError(ErrorCode::kIo, "Cannot write the metastore {}. Free some disk space and try again.",
                      path);
    default:
      throw UserError(ErrorCode::kIo, "Cannot use the metastore {}: {}.", path, error.get_error_message());
  }
}

std::string placeholders(std::size_t count) { return join(std::vector<std::string>(count, "?"), ", "); }

/// SOCI names its placeholders.
std::string with_named_placeholders(std::string_view sql) {
  std::string named;
  int count = 0;
  for (const char letter : sql) {
    if (letter == '?') {
      named += ":p" + std::to_string(++count);
    } else {
      named += letter;
    }
  }
  return named;
}

}  // namespace

struct Connection::Impl {
  void run(std::string_view sql, const Parameters& parameters, std::size_t columns,
           const std::function<void(Row&)>& visit) try {
    std::vector<std::string> values(columns);
    soci::statement statement(session);
    for (std::string& value : values) {
      statement.exchange(soci::into(value));
    }
    for (const Parameter& parameter : parameters) {
      statement.exchange(soci::use(parameter.text));
    }
    statement.alloc();
    statement.prepare(with_named_placeholders(sql));
    statement.define_and_bind();
    for (bool found = statement.execute(true); found && columns > 0; found = statement.fetch()) {
      Row row(values);
      visit(row);
    }
  } catch (const soci::soci_error& error) {
    fail(path, error);
  }

  std::string path;
  soci::session session;
};

Connection::Connection(const std::string& path) : impl_(std::make_unique<Impl>()) {
  if (path.find('"') != std::string::npos) {
    throw UserError(ErrorCode::kInvalidArgument, "The path {} has a double quote in it. Choose another home.",
                    path);
  }
  impl_->path = path;
  try {
    impl_->session.open(*soci::factory_sqlite3(),
                        fmt::format("db=\"{}\" timeout={}", path, kLockWaitSeconds));
  } catch (const soci::soci_error& error) {
    fail(path, error);
  }
}

Connection::~Connection() = default;

void Connection::begin_reading() { execute("BEGIN"); }

void Connection::begin_writing() {
  // With a rollback journal, unlike a write-ahead log, a reader creates and writes no file.
  // Truncating it makes the commit durable without a sync of the folder.
  execute("PRAGMA journal_mode = TRUNCATE");
  execute("PRAGMA synchronous = FULL");
  execute("BEGIN IMMEDIATE");
}

void Connection::commit() { execute("COMMIT"); }

void Connection::roll_back() noexcept {
  try {
    impl_->session << "ROLLBACK";
  } catch (const soci::soci_error&) {  // NOLINT(bugprone-empty-catch): some failures roll back by themselves.
  }
}

bool Connection::has_table(std::string_view name) {
  bool found = false;
  select("name", "sqlite_master WHERE name = ?", {name}, [&](Row&) { found = true; });
  return found;
}

void Connection::execute(std::string_view sql, const Parameters& parameters) {
  impl_->run(sql, parameters, 0, {});
}

void Connection::execute_in(std::string_view sql, const Parameters& parameters,
                            std::span<const std::string> keys) {
  for (std::size_t first = 0; first < keys.size(); first += kKeysPerStatement) {
    const auto batch = keys.subspan(first, std::min(kKeysPerStatement, keys.size() - first));
    Parameters all = parameters;
    all.insert(all.end(), batch.begin(), batch.end());
    execute(fmt::format("{} ({})", sql, placeholders(batch.size())), all);
  }
}

void Connection::insert(std::string_view table, std::string_view columns, const Parameters& values) {
  execute(fmt::format("INSERT INTO {} ({}) VALUES ({})", table, columns, placeholders(values.size())),
          values);
}

void Connection::select(std::string_view columns, std::string_view rest, const Parameters& parameters,
                        const std::function<void(Row&)>& visit) {
  impl_->run(fmt::format("SELECT {} FROM {}", columns, rest), parameters, column_count(columns), visit);
}

std::size_t column_count(std::string_view columns) { return std::ranges::count(columns, ',') + 1; }

}  // namespace cubit::catalog
