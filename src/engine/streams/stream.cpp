#include "engine/streams/stream.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace cubit::source {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mark, offset, hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, start, end, last)

}  // namespace cubit::source

namespace cubit::engine {

// Keys may be added, but never change.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StreamRecord, spans, position, generation, messages,
                                                bad_messages, lost_offsets, oldest, newest, ingredients, gone,
                                                has_old_lookups)

namespace {

constexpr std::size_t kFewestToMerge = 8;
constexpr std::size_t kMostToMerge = 64;

/// Below this, what a segment costs is that it exists.
constexpr std::uint64_t kLeastBytes = 32 << 10;

StreamRecord from_row(const catalog::StreamRow& row) {
  try {
    auto record = nlohmann::json::parse(row.offsets).get<StreamRecord>();
    record.dead_letter_file = row.dead_letter_file;
    return record;
  } catch (const nlohmann::json::exception& error) {
    throw UserError(ErrorCode::kCorrupt, "A segment's offsets are damaged ({}). Restore a backup.",
                    error.what());
  }
}

source::Offsets offsets_of(const source::Spans& spans, std::int64_t source::Span::* which) {
  source::Offsets offsets;
  for (const auto& [partition, span] : spans) {
    offsets[partition] = span.*which;
  }
  return offsets;
}

/// How many of the first `segments` make the longest run that is due; 0 if none is.
std::size_t due_run(std::span<const StreamSegment> segments, const std::string& contents, Duration max_time) {
  std::size_t due = 0;
  std::uint64_t total = 0;
  std::uint64_t largest = 0;
  Time oldest = kOpenEnd;
  Time newest = kOpenStart;
  for (std::size_t count = 1; count <= std::min(segments.size(), kMostToMerge); ++count) {
    const StreamSegment& last = segments[count - 1];
    oldest = std::min(oldest, last.record.oldest);
    newest = std::max(newest, last.record.newest);
    if (last.segment->contents != contents || (count > 1 && !touches(segments[count - 2], last)) ||
        (oldest < newest && newest - oldest > max_time)) {
      break;
    }
    const std::uint64_t bytes = std::max(last.segment->bytes, kLeastBytes);
    total += bytes;
    largest = std::max(largest, bytes);
    due = count >= kFewestToMerge && largest * 2 <= total ? count : due;
  }
  return due;
}

}  // namespace

catalog::StreamRow to_row(const StreamRecord& record) {
  return {nlohmann::json(record).dump(), record.dead_letter_file};
}

Stream::Stream(std::span<const catalog::SegmentRecord> segment_records, const catalog::StreamRows& rows) {
  if (const auto found = rows.find(catalog::kStreamOrigin); found != rows.end()) {
    origin = from_row(found->second);
  }
  for (const catalog::SegmentRecord& segment : segment_records) {
    ensure(rows.contains(segment.file), "a segment of a stream has no offsets");
    segments.push_back({&segment, from_row(rows.at(segment.file))});
  }
}

const StreamRecord* Stream::cursor() const {
  return !segments.empty() ? &segments.back().record : origin ? &*origin : nullptr;
}

std::vector<Hole> Stream::holes() const {
  std::vector<Hole> holes;
  const StreamRecord* before = origin ? &*origin : nullptr;
  for (const StreamSegment& after : segments) {
    if (before != nullptr && before->position < after.segment->range.start) {
      holes.push_back({before, &after});
    }
    before = &after.record;
  }
  return holes;
}

source::Offsets starts_of(const source::Spans& spans) { return offsets_of(spans, &source::Span::start); }
source::Offsets ends_of(const source::Spans& spans) { return offsets_of(spans, &source::Span::end); }

std::int64_t sum_of(const source::Offsets& offsets) {
  std::int64_t sum = 0;
  for (const auto& [partition, offset] : offsets) {
    if (offset < 0 || __builtin_add_overflow(sum, offset, &sum)) {
      throw UserError(ErrorCode::kInvalidArgument, "Offset {} of partition {} is out of range.", offset,
                      partition);
    }
  }
  return sum;
}

StreamRecord origin_at(const source::Offsets& offsets) {
  StreamRecord origin{.position = sum_of(offsets)};
  for (const auto& [partition, offset] : offsets) {
    origin.spans[partition] = {offset, offset};
  }
  return origin;
}

source::Spans spans_after(const StreamRecord& before, const source::Offsets& ends) {
  source::Spans spans = before.spans;
  for (auto& [partition, span] : spans) {
    span.start = span.end;
  }
  for (const auto& [partition, end] : ends) {
    spans[partition].end = std::max(spans[partition].start, end);
  }
  return spans;
}

source::Spans first_part(source::Spans spans, std::int64_t length) {
  const std::int64_t pieces = (source::length_of(spans) + length - 1) / length;
  for (auto& [partition, span] : spans) {
    span.end = pieces <= 1 ? span.end : span.start + ((span.end - span.start + pieces - 1) / pieces);
  }
  return spans;
}

bool touches(const StreamSegment& first, const StreamSegment& second) {
  return first.segment->range.end == second.segment->range.start &&
         first.record.generation == second.record.generation;
}

StreamRecord joined(std::span<const StreamSegment> parts) {
  const StreamRecord& last = parts.back().record;
  StreamRecord all{.position = last.position, .generation = last.generation};
  for (const auto& [segment, part] : parts) {
    for (const auto& [partition, span] : part.spans) {
      source::Span& whole = all.spans.try_emplace(partition, span).first->second;
      whole = {whole.start, span.end, span.last};
    }
    if (part.messages > 0) {
      all.ingredients = all.messages == 0 || all.ingredients == part.ingredients ? part.ingredients : "";
    }
    all.messages += part.messages;
    all.bad_messages += part.bad_messages;
    all.lost_offsets += part.lost_offsets;
    all.oldest = std::min(all.oldest, part.oldest);
    all.newest = std::max(all.newest, part.newest);
    all.gone = all.gone.empty() ? part.gone : all.gone;
    all.has_old_lookups |= part.has_old_lookups;
  }
  return all;
}

std::span<const StreamSegment> next_size_merge(std::span<const StreamSegment> segments,
                                               const std::string& contents, Duration max_time) {
  std::span<const StreamSegment> longest;
  for (; segments.size() >= kFewestToMerge; segments = segments.subspan(1)) {
    if (const std::size_t count = due_run(segments, contents, max_time); count > longest.size()) {
      longest = segments.first(count);
    }
  }
  return longest;
}

std::string offsets_name(TimeRange range) {
  return fmt::format("{}_{}", std::max<std::int64_t>(range.start, 0), range.end);
}

}  // namespace cubit::engine
