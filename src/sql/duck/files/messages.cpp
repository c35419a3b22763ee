#include <fmt/core.h>

#include <array>

#include "model/text/value.hpp"
#include "sql/duck/files/functions.hpp"

namespace cubit::sql {
namespace {

/// The rest of the line of `message` that has `label`.
std::string_view after(std::string_view message, std::string_view label) {
  const std::size_t start = message.find(label);
  message.remove_prefix(start == std::string_view::npos ? message.size() : start + label.size());
  return message.substr(0, message.find('\n'));
}

std::string csv_cause(std::string_view message) {
  if (const std::string_view counts = after(message, "Expected Number of Columns: "); !counts.empty()) {
    const std::string_view expected = counts.substr(0, counts.find(' '));
    const bool fewer = std::stoi(std::string(after(counts, "Found: "))) < std::stoi(std::string(expected));
    return fmt::format(
        "the row has {} fields than the {} of the first. Correct or remove it, put quotes around "
        "values that hold the delimiter, or set the table's 'delimiter' or 'skip'.",
        fewer ? "fewer" : "more", expected);
  }
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kCauses = {
      {{"Invalid unicode",
        "this is not text in the table's 'encoding', which is utf-8 unless set. Save the file as "
        "UTF-8, or set that option (windows-1252, latin-1, utf-16, ...)."},
       {"unterminated quote",
        "a quote is not closed where its field ends, or this line ends unlike those above (LF or CRLF). "
        "Correct it, or set the table's 'quote' or 'escape'."},
       {"Maximum line size", "the row is over the limit of 2 MB. Look for a quote that is not closed."},
       {"invalid state",
        "its lines do not all end alike (LF or CRLF), or a quote is misplaced. Save it again with one kind "
        "of line end."}}};
  for (const auto& [sign, cause] : kCauses) {
    if (message.find(sign) != std::string_view::npos) {
      return std::string(cause);
    }
  }
  return std::string(message.substr(0, message.find("\nPossible")));
}

}  // namespace

std::optional<std::string> reword_reader_error(std::string_view message) {
  if (message.starts_with("Malformed JSON in file")) {
    return fmt::format("{} Correct the file: each row must be one JSON object.",
                       message.substr(0, message.find('\n')));
  }
  const std::string_view file = after(message, "\n  file = ");
  if (file.empty()) {
    return std::nullopt;
  }
  const std::string_view line = after(message, "CSV Error on Line: ");
  const std::string_view text = after(message, "Original Line: ");
  std::string place = line.empty() ? "" : fmt::format(", line {}", line);
  if (!line.empty() && !text.empty()) {
    place += fmt::format(" ({})", excerpt(text));
  }
  return fmt::format("{}{}: {}", file, place, csv_cause(message));
}

}  // namespace cubit::sql
