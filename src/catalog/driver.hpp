#pragma once

#include <chrono>
#include <memory>

#include "catalog/connection.hpp"

namespace cubit::catalog {

inline constexpr std::chrono::seconds kLockWait{60};

/// What differs between databases. The contracts are those of Connection.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual void begin_reading() = 0;
  virtual void begin_writing() = 0;
  virtual void roll_back() noexcept = 0;
  virtual bool is_away() const { return false; }
  virtual bool has_table(std::string_view name) = 0;

  /// Runs `start` followed by `row`, whose placeholders stand for `values`. In a writing transaction it may
  /// wait for more rows, until another statement comes.
  virtual void insert(std::string_view start, std::string_view row, const Parameters& values) {
    run(std::string(start).append(row), values, 0, {});
  }

  /// `visit` gets each row of a result that has `columns`.
  virtual void run(std::string_view sql, const Parameters& parameters, std::size_t columns,
                   const std::function<void(Row&)>& visit) = 0;
};

std::unique_ptr<Driver> open_sqlite(const std::string& path);
std::unique_ptr<Driver> open_postgresql(const std::string& url);

/// `sql` with each `?` replaced by `prefix` and its number, from 1.
std::string with_numbered_placeholders(std::string_view sql, std::string_view prefix);

}  // namespace cubit::catalog
