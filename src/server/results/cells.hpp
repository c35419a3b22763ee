#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/column.hpp"
#include "server/results/appender.hpp"

namespace cubit::results {

/// The values of a column as text. The column must outlive it.
class Cells {
 public:
  explicit Cells(const Column& values);

  bool is_null(std::size_t row) const { return values_.is_null(row); }

  /// As SQL would cast it to VARCHAR. Valid until the next call.
  std::string_view text(std::size_t row);

  /// The same, but that a decimal has a digit before its point.
  void append_text(Appender& out, std::size_t row);

  bool has_plain_dates() const { return plain_dates_; }

  void append_json(Appender& out, std::size_t row);

  /// NULL is an empty field, and the empty string a quoted one.
  void append_csv(Appender& out, std::size_t row);

 private:
  static constexpr std::size_t kLongestNumber = 48;

  /// Gives the end. A decimal has at least `whole_digits` before its point.
  char* write_number(std::size_t row, int whole_digits, char* start) const;
  std::string_view date_text(std::int64_t days);

  const Column& values_;
  bool exact_numbers_;
  bool plain_dates_;
  std::optional<std::int64_t> last_date_;  ///< The one in `digits_`.
  std::optional<Column> texts_;
  std::array<char, kLongestNumber> digits_{};
};

/// `text` must be UTF-8, as all of SQL's is.
void append_json_string(Appender& out, std::string_view text);
void append_json_string(std::string& out, std::string_view text);

/// Text that a spreadsheet would run as a formula gets an apostrophe before it.
void append_csv_text(Appender& out, std::string_view text);

}  // namespace cubit::results
