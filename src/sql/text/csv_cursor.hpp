#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"
#include "sql/text/reading.hpp"

namespace cubit::sql {

/// Takes CSV apart, row by row. A row ends with LF, CRLF or CR. A quote counts as one only at the start of
/// a field, spaces aside. The cursor lists where the bytes that matter are, and visits only those.
class CsvCursor {
 public:
  explicit CsvCursor(const CsvDialect& dialect);

  /// As Splitter::cut.
  std::size_t cut(std::string_view text) const;

  /// Escapes are undone in `text` itself, and its padding is written to.
  void start(Buffer<char>& text);

  std::size_t position() const { return position_; }
  bool at_end() const { return position_ >= size_; }

  /// Whether, since the last call, a quote was not closed where its field ends.
  bool met_bad_quote() { return std::exchange(bad_quote_, false); }

  /// Calls `take(index, text)` for each field of the next row, and returns their number.
  template <class Take>
  std::size_t take_row(Take&& take) {
    const char* const text = text_;
    const char delimiter = delimiter_.front();
    const std::size_t delimiter_size = delimiter_.size();
    const std::uint32_t* mark = next_mark_;
    for (std::size_t index = 0, start = position_;; ++index) {
      std::string_view field(text + start, *mark - start);
      if (const char letter = text[*mark]; letter != delimiter && letter != '\n' && letter != '\r') {
        if (letter == quote_ && field.empty() && text[mark[1]] == quote_ && ends_field(text[mark[1] + 1]) &&
            mark[2] == mark[1] + 1) {
          field = {text + start + 1, mark[1] - start - 1};
          mark += 2;
        } else {
          next_mark_ = mark;
          field = take_unusual(start);
          mark = next_mark_;
        }
      }
      take(index, field);
      const std::size_t end = *mark++;
      if (text[end] != delimiter) {
        const std::size_t second = text[end] == '\r' && text[end + 1] == '\n' ? 1 : 0;
        next_mark_ = mark + second;
        position_ = end + second + 1;
        return index + 1;
      }
      start = end + delimiter_size;
    }
  }

 private:
  bool ends_field(char letter) const { return letter == delimiter_[0] || letter == '\n' || letter == '\r'; }
  void drop_partial_delimiters();

  /// These leave `next_mark_` where the field ends.
  std::string_view take_unusual(std::size_t start);
  std::string_view take_quoted();
  std::string_view take_plain(std::size_t start);

  bool escapes(char letter, char next) const;
  bool opens_quotes(std::string_view before) const;
  std::size_t place_outside_quotes(std::string_view text, std::size_t before) const;
  std::size_t last_row_end(std::string_view text, std::size_t from) const;

  std::string delimiter_;
  char quote_;   ///< A line feed if there is none.
  char escape_;  ///< The quote if there is none.
  char* text_ = nullptr;
  std::size_t size_ = 0;
  std::size_t position_ = 0;
  Buffer<std::uint32_t> marks_;  ///< Where the delimiters, line ends, quotes and escapes are; then the end.
  const std::uint32_t* next_mark_ = nullptr;
  bool bad_quote_ = false;
};

}  // namespace cubit::sql
