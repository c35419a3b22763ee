#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/column.hpp"
#include "source/messages/format.hpp"
#include "source/messages/parser.hpp"

namespace cubit::source {

/// Parses messages into columns of their format's types. For one thread at a time; `format` must outlive it.
class RowWriter {
 public:
  explicit RowWriter(const MessageFormat& format);

  /// Adds all the rows of `message`; or none, and returns why. A tombstone has no rows.
  std::optional<std::string> write(const Message& message);

  /// For parsers: a value for each of the format's fields. Throws BadMessage if one does not fit its column.
  void add_row(const FieldValue* values);

  std::size_t rows() const { return rows_; }

  /// The rows so far, which it then forgets.
  std::vector<Column> take();

 private:
  /// The last time that a field gave as a number, since the rows of one message often repeat it.
  struct LastTime {
    std::int64_t number = 0;
    std::optional<Int128> nanoseconds;
  };

  void reserve(std::size_t capacity);
  void put(std::size_t column, const FieldValue& value);
  void put_text(std::size_t column, std::string_view text);
  void put_time(std::size_t column, const std::optional<Int128>& nanoseconds);
  void fill(const FilledColumn& filled, const std::optional<Int128>& event_time);
  std::optional<Int128> time_of(std::size_t field, const FieldValue& value);
  std::optional<Int128> kafka_time() const;

  const MessageFormat& format_;
  std::unique_ptr<Parser> parser_;
  std::vector<Column> columns_;  ///< Of `capacity_` rows.
  std::vector<LastTime> last_times_;
  std::size_t rows_ = 0;
  std::size_t capacity_ = 0;
  const Message* message_ = nullptr;
  std::size_t first_row_ = 0;  ///< Of the message.
  std::optional<Int128> last_event_time_;
};

}  // namespace cubit::source
