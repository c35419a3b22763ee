#include "sql/text/csv_cursor.hpp"

#include <array>
#include <cstring>

#include "base/simd/kernels.hpp"

namespace cubit::sql {
namespace {

/// Has no branches, so that it is vectorized.
void flag_letters(const char* __restrict text, std::size_t size, std::array<char, 3> letters,
                  std::uint8_t* __restrict flags) {
  for (std::size_t at = 0; at < size; ++at) {
    const auto is = [letter = text[at]](char wanted) { return static_cast<std::uint8_t>(letter == wanted); };
    flags[at] = is('\n') | is('\r') | is(letters[0]) | is(letters[1]) | is(letters[2]);
  }
}

}  // namespace

CsvCursor::CsvCursor(const CsvDialect& dialect)
    : delimiter_(dialect.delimiter),
      quote_(dialect.quote.empty() ? '\n' : dialect.quote[0]),
      escape_(dialect.escape.empty() || dialect.quote.empty() ? quote_ : dialect.escape[0]) {}

void CsvCursor::start(Buffer<char>& text) {
  constexpr std::size_t kStretch = 4096;
  text_ = text.data();
  size_ = text.size();
  position_ = 0;
  marks_.clear();
  std::array<std::uint8_t, kStretch> flags;
  for (std::size_t first = 0; first < size_; first += kStretch) {
    const std::size_t size = std::min(kStretch, size_ - first);
    const std::size_t known = marks_.size();
    flag_letters(text_ + first, size, {delimiter_[0], quote_, escape_}, flags.data());
    marks_.resize(known + simd::kernels().find_marks(flags.data(), size, marks_.extend(size)));
    for (std::uint32_t& mark : std::span(marks_).subspan(known)) {
      mark += static_cast<std::uint32_t>(first);
    }
  }
  if (delimiter_.size() > 1) {
    drop_partial_delimiters();
  }
  if (size_ > 0) {
    text_[size_] = '\n';
  }
  marks_.push_back(static_cast<std::uint32_t>(size_));
  next_mark_ = marks_.data();
}

void CsvCursor::drop_partial_delimiters() {
  const std::string_view text(text_, size_);
  std::size_t kept = 0;
  std::size_t free = 0;
  for (const std::uint32_t mark : marks_) {
    const bool is_delimiter = text[mark] == delimiter_[0];
    if (mark >= free && (!is_delimiter || text.substr(mark).starts_with(delimiter_))) {
      marks_[kept++] = mark;
      free = mark + (is_delimiter ? delimiter_.size() : 1);
    }
  }
  marks_.resize(kept);
}

std::string_view CsvCursor::take_unusual(std::size_t start) {
  const bool quoted = text_[*next_mark_] == quote_ && trimmed({text_ + start, *next_mark_ - start}).empty();
  return quoted ? take_quoted() : take_plain(start);
}

std::string_view CsvCursor::take_plain(std::size_t start) {
  while (!ends_field(text_[*next_mark_])) {
    ++next_mark_;
  }
  return {text_ + start, *next_mark_ - start};
}

bool CsvCursor::escapes(char letter, char next) const {
  return letter == quote_ ? next == quote_ : letter == escape_ && (next == quote_ || next == escape_);
}

std::string_view CsvCursor::take_quoted() {
  std::size_t unmoved = *next_mark_++ + 1;
  char* const first = text_ + unmoved;
  char* end = first;
  const auto keep_up_to = [&](std::size_t place) {
    if (end != text_ + unmoved) {
      std::memmove(end, text_ + unmoved, place - unmoved);
    }
    end += place - unmoved;
    unmoved = place + 1;
  };
  for (; *next_mark_ < size_; ++next_mark_) {
    const std::size_t place = *next_mark_;
    if (escapes(text_[place], text_[place + 1])) {
      keep_up_to(place);
      ++next_mark_;
    } else if (text_[place] == quote_) {
      keep_up_to(place);
      bad_quote_ = !trimmed(take_plain(place + 1)).empty() || bad_quote_;
      return {first, end};
    }
  }
  bad_quote_ = true;
  keep_up_to(size_);
  return {first, end};
}

bool CsvCursor::opens_quotes(std::string_view before) const {
  while ((before.ends_with(' ') || before.ends_with('\t')) && !before.ends_with(delimiter_)) {
    before.remove_suffix(1);
  }
  return before.empty() || before.ends_with(delimiter_) || before.ends_with('\n') || before.ends_with('\r');
}

/// A lone quote in the midst of a field either closes it or means nothing, so what follows is outside quotes.
std::size_t CsvCursor::place_outside_quotes(std::string_view text, std::size_t before) const {
  while (const void* found = memrchr(text.data(), quote_, before)) {
    before = static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
    if (!opens_quotes(text.substr(0, before)) && text[before - 1] != quote_ && text[before - 1] != escape_ &&
        text[before + 1] != quote_) {
      return before + 1;
    }
  }
  return 0;
}

std::size_t CsvCursor::last_row_end(std::string_view text, std::size_t from) const {
  std::size_t end = 0;
  while (from < text.size()) {
    const std::size_t quote = quote_ == '\n' ? text.size() : std::min(text.find(quote_, from), text.size());
    const std::size_t line_end = text.substr(from, quote - from).find_last_of("\r\n");
    end = line_end == std::string_view::npos ? end : from + line_end + 1;
    from = quote + 1;
    for (bool quoted = from < text.size() && opens_quotes(text.substr(0, quote));
         quoted && from < text.size(); ++from) {
      if (from + 1 < text.size() && escapes(text[from], text[from + 1])) {
        ++from;
      } else {
        quoted = text[from] != quote_;
      }
    }
  }
  return end;
}

std::size_t CsvCursor::cut(std::string_view text) const {
  constexpr std::size_t kUsualTail = 4096;
  text.remove_suffix(text.ends_with('\r') ? 1 : 0);  // Its line feed may follow.
  const bool may_skip = quote_ != '\n' && text.size() > kUsualTail;
  const std::size_t from = may_skip ? place_outside_quotes(text, text.size() - kUsualTail) : 0;
  const std::size_t end = last_row_end(text, from);
  return end == 0 && from != 0 ? last_row_end(text, 0) : end;
}

}  // namespace cubit::sql
