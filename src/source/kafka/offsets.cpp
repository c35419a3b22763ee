#include "source/kafka/offsets.hpp"

namespace cubit::source {

void require_held(const std::string& topic, const Spans& held, const Spans& wanted) {
  for (const auto& [partition, span] : wanted) {
    const auto found = held.find(partition);
    if (const std::int64_t end = found == held.end() ? 0 : found->second.end; end < span.end) {
      throw MessagesGone(
          MessagesGone::Cause::kReplaced,
          "Topic {} was created anew or lost its newest messages: partition {} had reached offset "
          "{}, and now ends at {}.",
          topic, partition, span.end, end);
    }
  }
  for (const auto& [partition, span] : wanted) {
    if (span.start < span.end && held.at(partition).start > span.start) {
      throw MessagesGone(
          MessagesGone::Cause::kRemoved,
          "Topic {} no longer has offsets {} to {} of partition {}: retention has removed them.", topic,
          span.start, std::min(span.end, held.at(partition).start) - 1, partition);
    }
  }
}

}  // namespace cubit::source
