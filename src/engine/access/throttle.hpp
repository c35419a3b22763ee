#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "base/time_range.hpp"

namespace cubit::engine {

/// Slows guessing: past a few failures under one key, each makes it wait, twice as long as the last.
/// Any thread may call any method.
class Throttle {
 public:
  static constexpr int kFreeFailures = 5;
  static constexpr Time kFirstWait = 1000;
  static constexpr Time kLongestWait = 30'000;

  bool is_waiting(const std::string& key, Time now) const;

  /// Throws UserError(kBusy) if `is_waiting`.
  void check(const std::string& key, Time now) const;

  /// The same; else counts a failure. Call it before a slow check, so that guesses gain nothing by running
  /// at once, and `forgive` if the check passes.
  void charge(const std::string& key, Time now);
  void forgive(const std::string& key);

 private:
  struct Failures {
    int count = 0;
    Time waits_until = 0;
  };

  Time time_to_wait(const std::string& key, Time now) const;
  void refuse_if_waiting(const std::string& key, Time now) const;
  void make_room();

  mutable std::mutex mutex_;
  std::unordered_map<std::string, Failures> failures_;
};

}  // namespace cubit::engine
