#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "server/results/writers.hpp"

namespace cubit::results {

/// The JDBC type under which Kylin's clients can read a type's values.
struct KylinType {
  std::string_view name;  ///< "DECIMAL", without its size.
  int code = 0;           ///< Of java.sql.Types.
  int precision = 0;
  int scale = 0;
};

KylinType kylin_type_of(Type type);

/// {"results": [[...]], "columnMetas": [...], ...}, in which every cell is a string or null. The columns come
/// last, because a wide integer is a BIGINT only if all its values turn out to fit one.
class KylinWriter final : public RowWriter {
 public:
  /// `for_driver` cuts times to what Kylin's own drivers can parse: milliseconds, and for a TIME seconds.
  KylinWriter(Output& output, bool for_driver) : RowWriter(output), for_driver_(for_driver) {}

  void begin(std::span<const sql::ResultColumn> columns) override;
  void finish(std::string_view more_json) override;

 private:
  void write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t number) override;
  void write_cell(Appender& out, std::size_t column, Cells& cells, std::size_t row);
  void write_time(Appender& out, std::string_view text, std::size_t digits_for_driver) const;

  bool for_driver_;
  std::vector<KylinType> types_;
  std::mutex widening_;
};

}  // namespace cubit::results
