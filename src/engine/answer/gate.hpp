#pragma once

#include <span>
#include <string>

#include "engine/reports.hpp"

namespace cubit::engine {

/// What a query asks before it does anything costly. Either call may wait, or refuse with a UserError.
class Gate {
 public:
  virtual void before_heavy_work() = 0;

  /// `obstacles` tell why no cube has those rows.
  virtual void before_reading_facts(const std::string& table, std::span<const Obstacle> obstacles) = 0;

 protected:
  ~Gate() = default;
};

/// A line for each, to end a message with.
std::string describe_as_list(std::span<const Obstacle> obstacles);

}  // namespace cubit::engine
