#include "server/pg/language/time_formats.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "base/text.hpp"
#include "server/pg/wire/error.hpp"
#include "server/pg/wire/messages.hpp"

namespace cubit::pg {
namespace {

struct Field {
  std::string_view pattern;
  std::string_view specifier;  ///< Of strftime and strptime.
  std::string_view sql = {};   ///< Of the time, where strftime cannot give it.
  bool is_name = false;        ///< Its letter case follows the pattern's.
  bool is_padded = false;      ///< To 9 letters.
};

/// Of two that start alike, the longer is first. One with only a pattern is refused.
constexpr auto kFields = std::to_array<Field>({
    {"YYYY", "%Y"},
    {"IYYY", "%G"},
    {"YY", "%y"},
    {"MONTH", "%B", {}, true, true},
    {"MON", "%b", {}, true},
    {"MM", "%m"},
    {"MI", "%M"},
    {"MS", "%g"},
    {"US", "%f"},
    {"DAY", "%A", {}, true, true},
    {"DY", "%a", {}, true},
    {"DDD", "%j"},
    {"DD", "%d"},
    {"D", {}, "CAST(dayofweek({}) + 1 AS VARCHAR)"},
    {"IDDD"},
    {"ID", "%u"},
    {"IW", "%V"},
    {"WW", {}, "printf('%02d', (dayofyear({}) + 6) // 7)"},
    {"W", {}, "CAST((dayofmonth({}) + 6) // 7 AS VARCHAR)"},
    {"Q", {}, "CAST(quarter({}) AS VARCHAR)"},
    {"HH24", "%H"},
    {"HH12", "%I"},
    {"HH", "%I"},
    {"SSSS"},
    {"SS", "%S"},
    {"AM", "%p", {}, true},
    {"PM", "%p", {}, true},
});

/// A field, or else text that stands for itself.
struct Piece {
  std::string_view written;
  const Field* field = nullptr;
  bool is_compact = false;  ///< After FM.
};

[[noreturn]] void refuse_template(std::string_view pattern) {
  throw Error(
      state::kUnsupported,
      "The template '{:.100}' is not supported: only the common fields of dates and times are. Put other "
      "letters in double quotes, or use strftime, strptime or format.",
      pattern);
}

std::vector<Piece> pieces_of(std::string_view pattern) {
  constexpr std::size_t kMaxTemplateBytes = 1024;
  if (pattern.size() > kMaxTemplateBytes) {
    throw Error(state::kLimit, "A template may have {} bytes.", kMaxTemplateBytes);
  }
  std::vector<Piece> pieces;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool is_compact = same_name(rest.substr(0, 2), "FM");
    rest.remove_prefix(is_compact ? 2 : 0);
    const auto* const field = std::ranges::find_if(kFields, [&](const Field& one) {
      return same_name(rest.substr(0, one.pattern.size()), one.pattern);
    });
    const std::size_t closing = rest.starts_with('"') ? rest.find('"', 1) : std::string_view::npos;
    std::size_t length = 1;
    if (field != kFields.end() && !(field->specifier.empty() && field->sql.empty())) {
      length = field->pattern.size();
      const bool is_fraction = field->pattern == "MS" || field->pattern == "US";  // Its zeros count.
      pieces.push_back({rest.substr(0, length), field, is_compact && !is_fraction});
    } else if (closing != std::string_view::npos) {
      length = closing + 1;
      pieces.push_back({rest.substr(1, closing - 1)});
    } else if (!rest.empty() && std::isalpha(static_cast<unsigned char>(rest.front())) == 0 &&
               rest.front() != '9') {
      pieces.push_back({rest.substr(0, 1)});
    } else {
      refuse_template(pattern);
    }
    rest.remove_prefix(length);
  }
  if (std::ranges::none_of(pieces, &Piece::field)) {
    refuse_template(pattern);
  }
  return pieces;
}

void append_specifier(std::string& format, const Piece& piece) {
  if (piece.field != nullptr) {
    format += piece.field->specifier;
    return;
  }
  for (const char letter : piece.written) {
    format.append(letter == '%' ? 2 : 1, letter);
  }
}

std::string strftime_of(std::string_view time, std::string_view format) {
  return fmt::format("strftime({}, {})", time, quote_text(format));
}

/// Empty if the piece is just a specifier of strftime.
std::string sql_of(const Piece& piece, std::string_view time) {
  const Field* field = piece.field;
  if (field == nullptr || (field->sql.empty() && !field->is_name && !piece.is_compact)) {
    return {};
  }
  std::string sql =
      field->sql.empty() ? strftime_of(time, field->specifier) : fmt::format(fmt::runtime(field->sql), time);
  if (!field->is_name) {
    return piece.is_compact ? fmt::format("CAST(CAST({} AS INTEGER) AS VARCHAR)", sql) : sql;
  }
  const auto is_upper = [&](std::size_t at) {
    return std::isupper(static_cast<unsigned char>(piece.written[at])) != 0;
  };
  if (!is_upper(0) || is_upper(1)) {
    sql = fmt::format("{}({})", is_upper(0) ? "upper" : "lower", sql);
  }
  return field->is_padded && !piece.is_compact ? fmt::format("rpad({}, 9, ' ')", sql) : sql;
}

}  // namespace

std::string formatted_time(std::string_view time, std::string_view pattern) {
  const std::vector<Piece> pieces = pieces_of(pattern);
  if (pieces.size() * time.size() > kMaxMessageBytes) {
    throw Error(state::kLimit, "A call of to_char is too long, or nested too deeply.");
  }
  std::vector<std::string> parts;
  std::string format;
  const auto end_format = [&] {
    if (!format.empty()) {
      parts.push_back(strftime_of(time, std::exchange(format, {})));
    }
  };
  for (const Piece& piece : pieces) {
    if (std::string sql = sql_of(piece, time); sql.empty()) {
      append_specifier(format, piece);
    } else {
      end_format();
      parts.push_back(std::move(sql));
    }
  }
  end_format();
  return '(' + join(parts, " || ") + ')';
}

std::string parsed_time(std::string_view text, std::string_view pattern) {
  std::string format;
  bool has_year = false;  // PostgreSQL and strptime assume different ones.
  for (const Piece& piece : pieces_of(pattern)) {
    if (piece.field != nullptr && piece.field->specifier.empty()) {
      refuse_template(pattern);
    }
    has_year = has_year || (piece.field != nullptr && piece.field->pattern.ends_with("YY"));
    append_specifier(format, piece);
  }
  if (!has_year) {
    throw Error(state::kUnsupported, "The template '{:.100}' needs a year.", pattern);
  }
  return fmt::format("strptime({}, {})", text, quote_text(format));
}

}  // namespace cubit::pg
