#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.hpp"

namespace cubit::sql {

/// Walks over JSON and checks it, leaving each value as the text that it is. Libraries either pass numbers
/// through a double or refuse the NaN and Infinity that people's files have. A comma may end a list.
class JsonCursor {
 public:
  static constexpr int kMostNesting = 1000;

  /// What is thrown where the text is not JSON.
  struct Fault {
    bool too_deep = false;
  };

  JsonCursor();
  ~JsonCursor();

  /// The padding of `text`, which is not empty, is written to.
  void start(Buffer<char>& text);

  char* place() const { return place_; }
  std::string_view rest() const { return {place_, end_}; }

  /// Passes `text` if that comes next.
  bool pass(std::string_view text) {
    if (text.size() > rest().size() || std::memcmp(place_, text.data(), text.size()) != 0) {
      return false;
    }
    place_ += text.size();
    return true;
  }

  /// Passes white space, and then `letter` if that comes next.
  bool pass(char letter) {
    pass_spaces();
    const bool found = *place_ == letter;
    place_ += found ? 1 : 0;
    return found;
  }

  void pass_spaces() {
    while (*place_ <= ' ' && (*place_ == ' ' || *place_ == '\n' || *place_ == '\r' || *place_ == '\t')) {
      ++place_;
    }
  }

  /// A key with its quotes. Passes its colon too.
  std::string_view take_key();

  /// The value that starts right here, as it is written.
  std::string_view take_value(int depth = 1) {
    const char* const first = place_;
    if (*place_ == '"') {
      pass_string();
    } else if (!pass_number()) {
      pass_other(depth);
    }
    return {first, place_};
  }

  /// Whether the last string had an escape.
  bool had_escape() const { return had_escape_; }

  /// What a string with its quotes stands for. Valid until the next call.
  std::string_view unescaped(std::string_view quoted);

  /// An object or array without its white space, and with one spelling for each text. Valid until the next
  /// call.
  std::string_view compacted(std::string_view json);

 private:
  struct Unescaper;

  /// Eight bytes at a time, it looks for a quote, a backslash or a control character.
  void pass_string() {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    had_escape_ = false;
    for (char* place = place_ + 1;;) {
      std::uint64_t word = 0;
      std::memcpy(&word, place, sizeof(word));
      const std::uint64_t found =
          (((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) | (word - kOnes * ' ')) & ~word &
          kOnes * 0x80;
      if (found == 0) {
        place += sizeof(word);
        continue;
      }
      place += std::countr_zero(found) / 8;
      if (*place == '"') {
        place_ = place + 1;
        return;
      }
      place_ = place;
      pass_escape();
      place = place_;
    }
  }

  static char* after_digits(char* place) {
    while (*place >= '0' && *place <= '9') {
      ++place;
    }
    return place;
  }

  bool pass_number() {
    char* const first = place_ + (*place_ == '-' ? 1 : 0);
    char* place = *first == '0' ? first + 1 : after_digits(first);
    if (place == first) {
      return false;
    }
    if (*place == '.') {
      place = after_some_digits(place + 1);
    }
    if (*place == 'e' || *place == 'E') {
      place = after_some_digits(place + (place[1] == '-' || place[1] == '+' ? 2 : 1));
    }
    place_ = place;
    return true;
  }

  static char* after_some_digits(char* first) {
    char* const end = after_digits(first);
    if (end == first) {
      throw Fault{};
    }
    return end;
  }

  void pass_escape();
  void pass_other(int depth);
  void pass_list(char closing, int depth);

  char* place_ = nullptr;
  char* end_ = nullptr;  ///< Zeros follow.
  bool had_escape_ = false;
  std::unique_ptr<Unescaper> unescaper_;
  std::string compact_;
};

/// The position after the string that starts at `start`, or the end of `text`.
std::size_t end_of_json_string(std::string_view text, std::size_t start);

}  // namespace cubit::sql
