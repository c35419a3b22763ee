#include "engine/streams/reach.hpp"

#include <algorithm>

#include "engine/streams/stream.hpp"

namespace cubit::engine {

Reach::Reach(const Stream& stream) {
  if (stream.segments.empty()) {
    return;
  }
  const StreamRecord& last = stream.segments.back().record;
  for (const auto& [segment, record] : stream.segments) {
    if (record.messages > 0) {
      oldest_ = std::min(oldest_, record.oldest);
    }
    if (record.messages > 0 && record.generation != last.generation) {
      oldest_of_earlier_generations_ = std::min(oldest_of_earlier_generations_, record.oldest);
    }
    if (record.messages > 0 || record.lost_offsets == 0) {
      for (const auto& [partition, span] : record.spans) {
        held_[partition].add(TimeRange{span.start, span.end});
      }
    }
  }
  for (const auto& [partition, span] : last.spans) {
    missed_[partition] = TimeSet(TimeRange{0, span.end}).without(held_[partition]);
  }
}

bool Reach::lacks_history_of(const Reach& other) const {
  return other.oldest_of_earlier_generations_ < oldest_ ||
         std::ranges::any_of(
             missed_,
             [&](const auto& missed) {
               const auto held = other.held_.find(missed.first);
               return held != other.held_.end() && !held->second.intersection(missed.second).empty();
             });
}

}  // namespace cubit::engine
