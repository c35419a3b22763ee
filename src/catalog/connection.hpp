#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cubit::catalog {

class Driver;

/// The value of a statement's next `?`. It is sent as text, which the database converts to the column's type.
struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor): parameters are written as plain lists.
  Parameter(std::string value) : text(std::move(value)) {}
  Parameter(std::string_view value) : text(value) {}
  Parameter(std::integral auto value) : text(std::to_string(value)) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
};
using Parameters = std::vector<Parameter>;

/// Hands out the values of a result row, from left to right.
class Row {
 public:
  explicit Row(std::vector<std::string>& values) : values_(values) {}

  std::string text() { return std::move(values_.at(next_++)); }
  std::int64_t integer() { return std::stoll(text()); }
  std::uint64_t count() { return std::stoull(text()); }

 private:
  std::vector<std::string>& values_;
  std::size_t next_ = 0;
};

/// A connection to the metastore's database. Only its Driver knows which database that is: the SQL that it is
/// given is common to SQLite and PostgreSQL. No column is ever NULL. For one thread at a time.
/// Failures are UserErrors: kCorrupt, Unreachable, kConflict if the database stays locked, else kIo.
class Connection {
 public:
  /// See catalog/location.hpp.
  explicit Connection(const std::string& location);
  ~Connection();

  /// A reader sees one state throughout; a writer also keeps other writers out.
  void begin_reading();
  void begin_writing();
  void commit();
  void roll_back() noexcept;

  /// Whether the last try to reach the database failed. Any thread may ask.
  bool is_away() const;

  bool has_table(std::string_view name);
  void execute(std::string_view sql, const Parameters& parameters = {});

  /// Runs `sql`, which ends in "IN", for the list of `keys`, however long.
  void execute_in(std::string_view sql, const Parameters& parameters, std::span<const std::string> keys);

  /// Inserts a value for each of `columns`, which commas separate.
  void insert(std::string_view table, std::string_view columns, const Parameters& values);

  /// Runs "SELECT `columns` FROM `rest`". Commas separate the columns, and none contains one.
  void select(std::string_view columns, std::string_view rest, const Parameters& parameters,
              const std::function<void(Row&)>& visit);

 private:
  std::unique_ptr<Driver> driver_;
};

/// "?, ?, ?" for three.
std::string placeholders(std::size_t count);

/// How many names a list of columns has.
std::size_t column_count(std::string_view columns);

}  // namespace cubit::catalog
