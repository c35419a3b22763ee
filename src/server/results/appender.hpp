#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/short_text.hpp"

namespace cubit::results {

/// Appends to a string several times faster than the string's own methods do, for the many short pieces of a
/// result. Until it ends, the string has spare bytes, and nothing else may use it.
class Appender {
 public:
  explicit Appender(std::string& text)
      : text_(text), first_(text.size()), next_(text.data() + first_), end_(next_) {}
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;
  ~Appender() { text_.resize(size()); }

  char* data() { return text_.data(); }
  std::size_t size() const { return static_cast<std::size_t>(next_ - text_.data()); }
  char& back() { return next_[-1]; }

  /// Only to a smaller size.
  void resize(std::size_t size) { next_ = data() + size; }

  /// Appends what `write(start)` does, which is at most `most` bytes. It returns their end.
  template <class Write>
  void append_up_to(std::size_t most, Write&& write) {
    if (static_cast<std::size_t>(end_ - next_) < most) [[unlikely]] {
      grow(most);
    }
    next_ = write(next_);
  }

  Appender& operator+=(std::string_view more) {
    append_up_to(more.size(), [&](char* start) { return copy_text(more, start) + more.size(); });
    return *this;
  }

  Appender& operator+=(char letter) {
    append_up_to(1, [&](char* start) { return &(*start = letter) + 1; });
    return *this;
  }

 private:
  /// The string fills spare bytes with zeros, so it gets few at a time. It doubles its memory by itself.
  [[gnu::noinline]] void grow(std::size_t wanted) {
    constexpr std::size_t kLeastSpare = 128;
    constexpr std::size_t kMostSpare = 8 << 10;
    const std::size_t used = size();
    text_.resize(used + wanted + std::clamp(used - std::min(used, first_), kLeastSpare, kMostSpare));
    next_ = data() + used;
    end_ = data() + text_.size();
  }

  std::string& text_;
  std::size_t first_;
  char* next_;
  char* end_;
};

}  // namespace cubit::results
