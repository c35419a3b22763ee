#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/net/connection.hpp"
#include "server/pg/values/types.hpp"
#include "sql/result.hpp"

namespace cubit::pg {

/// Output past this is sent at once.
inline constexpr std::size_t kFlushBytes = 64 << 10;

/// Appends a RowDescription, and returns the types that it promises.
std::vector<WireType> put_row_description(std::string& out, std::span<const sql::ResultColumn> columns,
                                          const Formats& formats);

/// Sends a result as DataRows. A small one stays in the connection's output, to go out with what follows it.
class RowWriter final : public sql::ResultSink {
 public:
  /// `promised` are the types that the client last heard of, if any. If `describes`, the rows come after a
  /// RowDescription, which changes them.
  RowWriter(net::Connection& connection, const Formats& formats, std::vector<WireType>& promised,
            bool describes)
      : connection_(connection), formats_(formats), promised_(promised), describes_(describes) {}

  void begin(std::span<const sql::ResultColumn> columns) override;
  void add(std::vector<Column> rows) override { write(rows, Rows::range(0, rows.front().size())); }
  void write(const std::vector<Column>& batch, Rows rows);

  std::uint64_t rows_written() const { return rows_written_; }

 private:
  void put_rows(std::string& text, std::span<const Column> batch) const;

  net::Connection& connection_;
  const Formats& formats_;
  std::vector<WireType>& promised_;
  bool describes_;
  std::vector<WireType> actual_;
  std::uint64_t rows_written_ = 0;
};

}  // namespace cubit::pg
