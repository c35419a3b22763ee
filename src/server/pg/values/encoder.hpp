#pragma once

#include <optional>
#include <string>

#include "base/column.hpp"
#include "server/pg/values/types.hpp"
#include "server/results/cells.hpp"

namespace cubit::pg {

/// Writes the values of one column as PostgreSQL would. The column must outlive it.
class Encoder {
 public:
  /// `actual` is the column's own type, and `promised` the one that the client expects. Throws StaleStatement
  /// unless the values can be given as that without changing them.
  Encoder(const Column& values, WireType actual, WireType promised, bool binary);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() = default;

  /// With its length before it. Throws Error(kOutOfRange) if the promised type cannot hold the value.
  void put_value(results::Appender& out, std::size_t row);

 private:
  void put_text(results::Appender& out, std::size_t row);
  void put_binary(results::Appender& out, std::size_t row);
  void put_array(results::Appender& out, std::size_t row);
  results::Cells& cells();
  std::string_view own_text(std::size_t row) { return cells().text(row); }

  template <class Integer>
  void put_integer(results::Appender& out, std::size_t row) const;

  std::optional<Column> microseconds_;  ///< Stands in for timestamps of another precision.
  const Column* values_;
  WireType type_;
  bool binary_;
  std::optional<results::Cells> cells_;  ///< Made when first needed.
};

}  // namespace cubit::pg
