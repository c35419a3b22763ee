#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/column.hpp"

namespace cubit::results {

/// The values of a column as text. The column must outlive it.
class Cells {
 public:
  explicit Cells(const Column& values);

  bool is_null(std::size_t row) const { return values_.is_null(row); }

  /// As SQL would cast it to VARCHAR. Valid until the next call.
  std::string_view text(std::size_t row);

  void append_json(std::string& out, std::size_t row);

  /// NULL is an empty field, and the empty string a quoted one.
  void append_csv(std::string& out, std::size_t row);

 private:
  std::string_view date_text(std::int64_t days);

  const Column& values_;
  bool exact_numbers_;
  bool plain_dates_;
  std::optional<std::int64_t> last_date_;  ///< The one in `digits_`.
  std::optional<Column> texts_;
  std::array<char, 48> digits_{};
};

void append_json_number(std::string& out, std::string_view digits);

/// `text` must be UTF-8, as all of SQL's is.
void append_json_string(std::string& out, std::string_view text);

/// Text that a spreadsheet would run as a formula gets an apostrophe before it.
void append_csv_text(std::string& out, std::string_view text);

}  // namespace cubit::results
