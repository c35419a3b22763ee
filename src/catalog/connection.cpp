#include "catalog/connection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "catalog/driver.hpp"
#include "catalog/location.hpp"

namespace cubit::catalog {
namespace {

constexpr std::size_t kKeysPerStatement = 100;

}  // namespace

std::string with_numbered_placeholders(std::string_view sql, std::string_view prefix) {
  std::string numbered;
  int count = 0;
  for (const char letter : sql) {
    if (letter == '?') {
      numbered += fmt::format("{}{}", prefix, ++count);
    } else {
      numbered += letter;
    }
  }
  return numbered;
}

Connection::Connection(const std::string& location)
    : driver_(is_postgresql(location) ? open_postgresql(location) : open_sqlite(location)) {}

Connection::~Connection() = default;

void Connection::begin_reading() { driver_->begin_reading(); }
void Connection::begin_writing() { driver_->begin_writing(); }
void Connection::commit() { execute("COMMIT"); }
void Connection::roll_back() noexcept { driver_->roll_back(); }
bool Connection::is_away() const { return driver_->is_away(); }
bool Connection::has_table(std::string_view name) { return driver_->has_table(name); }

void Connection::execute(std::string_view sql, const Parameters& parameters) {
  driver_->run(sql, parameters, 0, {});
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
  driver_->insert(fmt::format("INSERT INTO {} ({}) VALUES ", table, columns),
                  '(' + placeholders(values.size()) + ')', values);
}

void Connection::select(std::string_view columns, std::string_view rest, const Parameters& parameters,
                        const std::function<void(Row&)>& visit) {
  driver_->run(fmt::format("SELECT {} FROM {}", columns, rest), parameters, column_count(columns), visit);
}

std::string placeholders(std::size_t count) { return join(std::vector<std::string>(count, "?"), ", "); }

std::size_t column_count(std::string_view columns) { return std::ranges::count(columns, ',') + 1; }

}  // namespace cubit::catalog
