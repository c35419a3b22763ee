#include <fmt/core.h>

#include "sql/text/csv_cursor.hpp"
#include "sql/text/splitter.hpp"

namespace cubit::sql {
namespace {

class CsvSplitter final : public Splitter {
 public:
  CsvSplitter(const TextReading& reading, std::span<const std::size_t> wanted)
      : Splitter(wanted.size() + 1),
        shape_(*reading.csv),
        null_string_(reading.null_string),
        wanted_(wanted.size()),
        cursor_(shape_.dialect),
        columns_(shape_.fields, texts(wanted.size())) {
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      columns_[reading.fields[wanted[index]].position] = texts(index);
    }
  }

  std::size_t cut(std::string_view text) const override { return cursor_.cut(text); }

  void start(TextBlock& block) override {
    block_ = block.text.data();
    cursor_.start(block.text);
  }

  std::size_t split() override {
    std::size_t rows = 0;
    while (rows < kScanBatchRows && !cursor_.at_end()) {
      rows += take_row(rows) ? 1 : 0;
    }
    for (std::size_t index = 0; index < wanted_; ++index) {
      find_nulls({texts(index), rows});
    }
    return rows;
  }

 private:
  bool is_null(std::string_view text) const {
    return (text.empty() && !shape_.keep_empty_texts) || text == null_string_;
  }

  /// False for a row that does not count.
  bool take_row(std::size_t row) {
    const std::size_t start = cursor_.position();
    std::string_view* const* const columns = columns_.data();
    const std::size_t width = columns_.size();
    bool has_value = false;
    bool has_surplus = false;
    const std::size_t count = cursor_.take_row([&](std::size_t index, std::string_view text) {
      if (index < width) [[likely]] {
        columns[index][row] = text;
      } else {
        has_surplus = has_surplus || !trimmed(text).empty();
      }
      has_value = has_value || !is_null(text);
    });
    if (cursor_.met_bad_quote()) {
      throw BadRow{start,
                   "a quote is not closed where its field ends. Correct it, or set the table's 'quote' or "
                   "'escape'."};
    }
    if (count == 1 && columns[0][row].data() == block_ + start && trimmed(columns[0][row]).empty()) {
      return width == 1 && shape_.keep_empty_rows;
    }
    if (!has_value && !shape_.keep_empty_rows) {
      return false;
    }
    if (count < shape_.fewest_fields || count > shape_.most_fields || has_surplus) {
      refuse_width(start, count);
    }
    for (std::size_t index = count; index < width; ++index) {
      columns[index][row] = {};
    }
    return true;
  }

  [[noreturn]] void refuse_width(std::size_t start, std::size_t count) const {
    throw BadRow{start,
                 fmt::format("the row has {} fields than the {} of the first. Correct or remove it, put "
                             "quotes around values that hold the delimiter, or set the table's "
                             "'delimiter' or 'skip'.",
                             count < shape_.fields ? "fewer" : "more", shape_.fields)};
  }

  void find_nulls(std::span<std::string_view> column) const {
    if (shape_.spaced) {
      for (std::string_view& text : column) {
        text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
      }
    }
    for (std::string_view& text : column) {
      if (is_null(text)) {
        text = {};
      }
    }
  }

  const CsvShape& shape_;
  std::optional<std::string_view> null_string_;
  std::size_t wanted_;
  CsvCursor cursor_;
  std::vector<std::string_view*> columns_;  ///< By position in a row. Those that are not wanted share one.
  const char* block_ = nullptr;
};

}  // namespace

std::unique_ptr<Splitter> make_csv_splitter(const TextReading& reading, std::span<const std::size_t> wanted) {
  return std::make_unique<CsvSplitter>(reading, wanted);
}

}  // namespace cubit::sql
