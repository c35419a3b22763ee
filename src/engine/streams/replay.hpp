#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/freshness/listings.hpp"
#include "engine/streams/stream.hpp"
#include "source/kafka/reading.hpp"
#include "source/kafka/topic.hpp"

/// Reading the messages of built segments again. Either that gives the rows that it gave then, or it fails.
namespace cubit::engine {

const source::Topic& topic_of(const Project& project, const Table& table);

/// A SELECT of each table that a streaming table's transform reads.
source::TableRows transform_inputs(const Listings& listings, const source::Topic& topic, Control& control);

/// See StreamRecord::ingredients. It reads those tables, so that only a change of their rows counts.
std::string ingredients_of(const Listings& listings, const source::Topic& topic, Control& control);

/// Throws if the topic cannot be reached, or lacks what the cube needs next.
source::Spans unbuilt_spans(const source::Topic& topic, const Stream& stream, Control& control);

/// Why the topic cannot give the messages of `record` again, as far as is known without asking it; or empty.
std::string why_gone(const Stream& stream, const StreamRecord& record);

/// The same for their rows, given the ingredients of today.
std::string why_unrepeatable(const Stream& stream, const StreamRecord& record, const source::Topic& topic,
                             const std::string& ingredients);

/// `count` of a segment's dead letters, from the one numbered `first`.
std::vector<source::DeadLetter> read_dead_letters(Home& home, const StreamRecord& record, std::uint64_t first,
                                                  std::uint64_t count);

/// Throws MessagesGone unless a reading of the spans of `record` found as many messages as it has.
void require_same_messages(const source::Topic& topic, const StreamRecord& record,
                           const source::Tally& tally);

/// The raw rows of some of a cube's segments. `listings` must outlive it, and it the SELECT.
class Replay {
 public:
  /// Throws UserError(kNoCube) if the rows cannot be had again, now or when the SELECT runs.
  Replay(Home& home, const Listings& listings, const Cube& cube, const Stream& stream,
         std::span<const StreamSegment> segments, Control& control);

  const std::string& select() const { return select_; }

 private:
  std::vector<std::unique_ptr<source::Reading>> readings_;
  std::string select_;
};

}  // namespace cubit::engine
