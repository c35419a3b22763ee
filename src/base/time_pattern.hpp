#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_range.hpp"

namespace cubit {

/// The times that a pattern can spell: years 1 to 9999.
inline constexpr TimeRange kCalendar{-62'135'596'800'000, 253'402'300'800'000};

enum class TimeUnit : std::uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond, kMillisecond };

/// The start of the unit that `time` lies in, and of the one after it.
Time floor_time(Time time, TimeUnit unit);
Time next_time(Time time, TimeUnit unit);

/// A Java-style pattern such as "yyyy-MM-dd HH:mm:ss", in UTC. Its letters are yyyy, yy (1969 to 2068), M,
/// MMM (an English name), d, H, h with a, m, s and SSS; other letters go in single quotes. Fields that it
/// leaves out are those of 1970-01-01 00:00.
class TimePattern {
 public:
  /// Throws UserError(kInvalidArgument), showing what is accepted.
  explicit TimePattern(std::string_view pattern);

  const std::string& text() const { return text_; }

  /// Reads a time from the start of `text` and removes it. If there is none, `text` is left anywhere.
  std::optional<Time> consume(std::string_view& text) const;

  /// The time that all of `text` spells.
  std::optional<Time> parse(std::string_view text) const;

  /// `time` must be in kCalendar, and the pattern sortable.
  std::string format(Time time) const;

  /// The units of its largest and smallest fields. It has every field between them.
  TimeUnit largest() const { return largest_; }
  TimeUnit smallest() const { return smallest_; }

  /// Whether its fields are of fixed width and descend in size, so that texts sort as their times do.
  /// Other patterns also read a field without its leading zero.
  bool sortable() const { return sortable_; }

  /// The number of its digits, if it is sortable and has nothing else; otherwise 0.
  std::size_t digits() const;

 private:
  /// `width` times a pattern letter or, if `width` is 0, a character that stands for itself.
  struct Element {
    char letter;
    std::size_t width;
  };
  struct Fields;

  void find_units();
  bool consume_element(std::size_t index, std::string_view& text, Fields& fields) const;

  std::string text_;
  std::vector<Element> elements_;
  TimeUnit largest_ = TimeUnit::kYear;
  TimeUnit smallest_ = TimeUnit::kYear;
  bool sortable_ = true;
};

/// Reads and removes a number of `fewest` to `most` digits from the start of `text`.
std::optional<int> consume_digits(std::string_view& text, std::size_t fewest, std::size_t most);

}  // namespace cubit
