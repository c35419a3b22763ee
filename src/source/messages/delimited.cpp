#include "source/messages/delimited.hpp"

#include <algorithm>
#include <forward_list>
#include <vector>

#include "base/parse.hpp"
#include "model/text/encoding.hpp"
#include "source/messages/row_writer.hpp"

namespace cubit::source {
namespace {

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

std::string take_quoted(std::string_view& text, char quote) {
  std::string field;
  while (true) {
    const std::size_t end = text.find(quote, 1);
    if (end == std::string_view::npos) {
      throw BadMessage("A quote is never closed.");
    }
    field += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (!text.starts_with(quote)) {
      return field;
    }
    field += quote;
  }
}

std::string_view take_plain(std::string_view& text, std::string_view delimiter) {
  std::size_t end = 0;
  while (end < text.size() && !ends_line(text[end]) &&
         !(text[end] == delimiter.front() && text.substr(end).starts_with(delimiter))) {
    ++end;
  }
  const std::string_view field = text.substr(0, end);
  text.remove_prefix(end);
  return field;
}

class DelimitedParser final : public Parser {
 public:
  explicit DelimitedParser(const MessageFormat& format)
      : format_(format),
        width_(format.positions.empty() ? format.fields.size() : format.positions.size()),
        values_(format.fields.size()) {
    for (const Field& field : format.fields) {
      positions_.push_back(format.positions.empty()
                               ? positions_.size()
                               : std::ranges::find(format.positions, field.name) - format.positions.begin());
    }
  }

  void parse(const Message& message, RowWriter& rows) override {
    split_delimited(bytes_of(message), format_.delimiters, [&](std::span<const FieldValue> line) {
      if (line.size() > width_) {
        throw BadMessage("A line has {} fields, but the table names {}. To skip some, name all in 'fields'.",
                         line.size(), width_);
      }
      for (std::size_t field = 0; field < values_.size(); ++field) {
        values_[field] = positions_[field] < line.size() ? line[positions_[field]] : FieldValue{};
      }
      rows.add_row(values_.data());
    });
  }

 private:
  const MessageFormat& format_;
  std::size_t width_;
  std::vector<std::size_t> positions_;
  std::vector<FieldValue> values_;
};

}  // namespace

void split_delimited(std::string_view text, const Delimiters& delimiters,
                     const std::function<void(std::span<const FieldValue>)>& take) {
  if (!is_utf8(text)) {
    throw BadMessage("It is not UTF-8 text.");
  }
  text = without_byte_order_mark(text);
  std::vector<FieldValue> line;
  std::forward_list<std::string> unquoted;
  while (!text.empty() || !line.empty()) {
    if (line.empty() && ends_line(text.front())) {
      text.remove_prefix(1);
      continue;
    }
    if (!delimiters.quote.empty() && text.starts_with(delimiters.quote)) {
      line.push_back(text_value(unquoted.emplace_front(take_quoted(text, delimiters.quote.front()))));
    } else {
      const std::string_view field = take_plain(text, delimiters.delimiter);
      line.push_back(field.empty() || field == delimiters.null_string ? FieldValue{} : text_value(field));
    }
    if (text.starts_with(delimiters.delimiter)) {
      text.remove_prefix(delimiters.delimiter.size());
    } else if (text.empty() || ends_line(text.front())) {
      take(line);
      line.clear();
      unquoted.clear();
    } else {
      throw BadMessage("Text follows a closing quote. If quotes mean nothing here, set quote: ''.");
    }
  }
}

std::unique_ptr<Parser> make_delimited_parser(const MessageFormat& format) {
  return std::make_unique<DelimitedParser>(format);
}

}  // namespace cubit::source
