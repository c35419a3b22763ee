#pragma once

#include <cstdint>
#include <map>

#include "base/time_set.hpp"

namespace cubit::engine {

struct Stream;

/// Which messages of its topic a cube has. Cubes of one table differ in that if one was added after retention
/// had removed some, skipped some, or keeps them less long.
class Reach {
 public:
  Reach() = default;
  explicit Reach(const Stream& stream);

  /// Whether `other` has messages that this cube has passed without them. Being behind does not count.
  bool lacks_history_of(const Reach& other) const;

 private:
  std::map<std::int32_t, TimeSet> held_;    ///< Offsets, by partition.
  std::map<std::int32_t, TimeSet> missed_;  ///< The others before its end.
  Time oldest_ = kOpenEnd;
  Time oldest_of_earlier_generations_ = kOpenEnd;  ///< Their offsets may be those of another topic.
};

}  // namespace cubit::engine
