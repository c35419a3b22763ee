#include "server/results/cells.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "sql/result.hpp"

namespace cubit::results {
namespace {

bool looks_like_a_formula(std::string_view text) {
  if (text.size() < 2 || std::string_view("=+-@\t\r").find(text.front()) == std::string_view::npos) {
    return false;
  }
  const bool signed_number = (text.front() == '+' || text.front() == '-') &&
                             text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  return !signed_number;
}

/// Turns the digits of an unscaled decimal into its text, in place, and returns the new end.
char* insert_point(char* digits, char* end, int whole_digits, int scale) {
  if (const std::ptrdiff_t zeros = whole_digits + scale - (end - digits); zeros > 0) {
    std::copy_backward(digits, end, end + zeros);
    std::fill_n(digits, zeros, '0');
    end += zeros;
  }
  char moved = '.';
  for (char* digit = end - scale; digit <= end; ++digit) {
    std::swap(moved, *digit);
  }
  return end + 1;
}

/// The fewest digits that read back as the same number. Gives the end.
char* write_double(double number, char* start) {
  char* const end = fmt::format_to(start, FMT_COMPILE("{}"), number);
  const bool is_whole = std::all_of(start, end, [](char letter) { return letter <= '9' && letter != '.'; });
  return is_whole ? std::copy_n(".0", 2, end) : end;
}

bool needs_escape(char letter) {
  return static_cast<unsigned char>(letter) < ' ' || letter == '"' || letter == '\\';
}

/// Whether `text` has a control character or one of `kLetters`. It looks at eight bytes at a time.
template <char... kLetters>
bool has_control_or(std::string_view text) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  if (text.size() < sizeof(kOnes)) {
    return std::ranges::any_of(text, [](char letter) {
      return static_cast<unsigned char>(letter) < ' ' || ((letter == kLetters) || ...);
    });
  }
  const auto below = [](std::uint64_t word, std::uint64_t bound) { return (word - kOnes * bound) & ~word; };
  std::uint64_t found = 0;
  for (std::size_t at = 0; at < text.size(); at += sizeof(kOnes)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + std::min(at, text.size() - sizeof(word)), sizeof(word));
    found |= below(word, ' ') | (below(word ^ (kOnes * kLetters), 1) | ...);
  }
  return (found & (kOnes << 7)) != 0;
}

void append_escape(Appender& out, char letter) {
  constexpr std::string_view kShort = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (const std::size_t found = kShort.find(letter); found != std::string_view::npos) {
    (out += '\\') += kLetters[found];
  } else {
    out += fmt::format("\\u{:04x}", static_cast<int>(letter));
  }
}

/// Whether they are dates of years with four digits, which need no era or other special form.
bool are_plain_dates(const Column& values) {
  constexpr std::chrono::sys_days kFirst = std::chrono::year(1) / 1 / 1;
  constexpr std::chrono::sys_days kLast = std::chrono::year(9999) / 12 / 31;
  return values.type().id == TypeId::kDate &&
         std::ranges::all_of(values.values<std::int64_t>(), [&](std::int64_t days) {
           return days >= kFirst.time_since_epoch().count() && days <= kLast.time_since_epoch().count();
         });
}

}  // namespace

Cells::Cells(const Column& values)
    : values_(values),
      exact_numbers_(values.type().is_integer() || values.type().id == TypeId::kDecimal),
      plain_dates_(are_plain_dates(values)) {
  const TypeId id = values.type().id;
  if (!exact_numbers_ && !plain_dates_ && id != TypeId::kDouble && id != TypeId::kVarchar &&
      id != TypeId::kOther) {
    texts_ = sql::to_text(values);
  }
}

std::string_view Cells::text(std::size_t row) {
  if (plain_dates_) {
    return date_text(values_.values<std::int64_t>()[row]);
  }
  if (values_.type().id == TypeId::kDouble) {
    return {digits_.data(), write_double(values_.values<double>()[row], digits_.data())};
  }
  if (!exact_numbers_) {
    return (texts_ ? *texts_ : values_).values<std::string_view>()[row];
  }
  const Type type = values_.type();
  return {digits_.data(), write_number(row, type.precision > type.scale ? 1 : 0, digits_.data())};
}

void Cells::append_text(Appender& out, std::size_t row) {
  if (exact_numbers_) {
    out.append_up_to(kLongestNumber, [&](char* start) { return write_number(row, 1, start); });
  } else {
    out += text(row);
  }
}

char* Cells::write_number(std::size_t row, int whole_digits, char* start) const {
  const Type type = values_.type();
  const Int128 number =
      type.layout() == Layout::kInt64 ? values_.values<std::int64_t>()[row] : values_.values<Int128>()[row];
  // Sums are 128 bits wide, but seldom need to be divided as such.
  const auto narrow = static_cast<std::int64_t>(number);
  char* const end = narrow == number ? fmt::format_to(start, FMT_COMPILE("{}"), narrow)
                                     : fmt::format_to(start, FMT_COMPILE("{}"), number);
  return type.scale == 0 ? end : insert_point(start + (number < 0 ? 1 : 0), end, whole_digits, type.scale);
}

std::string_view Cells::date_text(std::int64_t days) {
  if (std::exchange(last_date_, days) != days) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    fmt::format_to(digits_.data(), FMT_COMPILE("{:04}-{:02}-{:02}"), static_cast<int>(date.year()),
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  }
  return {digits_.data(), std::string_view("yyyy-mm-dd").size()};
}

void Cells::append_json(Appender& out, std::size_t row) {
  const Type type = values_.type();
  if (is_null(row)) {
    out += "null";
  } else if (exact_numbers_ || type.id == TypeId::kBoolean ||
             (type.layout() == Layout::kDouble && std::isfinite(values_.values<double>()[row]))) {
    append_text(out, row);
  } else if (plain_dates_) {
    ((out += '"') += text(row)) += '"';
  } else {
    append_json_string(out, text(row));
  }
}

void Cells::append_csv(Appender& out, std::size_t row) {
  if (is_null(row)) {
    return;
  }
  if (values_.type().layout() == Layout::kString) {
    append_csv_text(out, text(row));
  } else if (values_.type().precision > values_.type().scale || values_.type().is_integer()) {
    append_text(out, row);
  } else {
    out += text(row);
  }
}

void append_json_string(Appender& out, std::string_view text) {
  out += '"';
  if (!has_control_or<'"', '\\'>(text)) {
    (out += text) += '"';
    return;
  }
  for (const char* next = std::ranges::find_if(text, needs_escape); next != text.end();
       next = std::ranges::find_if(text, needs_escape)) {
    out += std::string_view(text.begin(), next);
    append_escape(out, *next);
    text = {next + 1, text.end()};
  }
  (out += text) += '"';
}

void append_json_string(std::string& out, std::string_view text) {
  Appender appender(out);
  append_json_string(appender, text);
}

void append_csv_text(Appender& out, std::string_view text) {
  if (!text.empty() && !has_control_or<',', '"', ';'>(text) && !looks_like_a_formula(text)) {
    out += text;
    return;
  }
  // Semicolons and tabs separate fields for spreadsheets in some locales.
  const bool quoted =
      text.empty() || std::ranges::any_of(text, [](char letter) {
        return letter == ',' || letter == '"' || letter == ';' || (letter >= '\t' && letter <= '\r');
      });
  const std::string_view mark = quoted ? "\"" : "";
  (out += mark) += looks_like_a_formula(text) ? "'" : "";
  for (std::size_t quote = text.find('"'); quoted && quote != std::string_view::npos;
       quote = text.find('"')) {
    (out += text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  (out += text) += mark;
}

}  // namespace cubit::results
