#pragma once

#include <bitset>
#include <string_view>
#include <variant>

#include "base/time_range.hpp"

namespace cubit {

/// The five fields of a crontab line, in UTC.
class Cron {
 public:
  /// Throws UserError(kInvalidArgument), also for a date that never comes.
  explicit Cron(std::string_view text);

  /// The first minute after `time` that it names.
  Time next_after(Time time) const;

 private:
  using Field = std::bitset<60>;

  bool names_day(Time day) const;

  Field minutes_;
  Field hours_;
  Field days_;
  Field months_;
  Field weekdays_;
  bool either_day_ = false;  ///< Both kinds of day are restricted, and so a match of one is enough.
};

struct OnChange {};

/// When the server builds a cube by itself.
using Schedule = std::variant<Cron, Duration, OnChange>;

/// "0 2 * * *", "@daily", "15m" or "on_change". Throws UserError(kInvalidArgument).
Schedule parse_schedule(std::string_view text);

}  // namespace cubit
