#include "engine/streams/upkeep.hpp"

#include <algorithm>

#include "engine/definitions/meaning.hpp"
#include "engine/home/wording.hpp"
#include "engine/planning/optimize.hpp"
#include "engine/streams/ranges.hpp"

namespace cubit::engine {
namespace {

/// A segment expires whole, so it should span little of the retention.
constexpr Duration kSegmentsPerRetention = 4;

std::span<const StreamSegment> segments_where(const Stream& stream,
                                              const std::function<bool(TimeRange)>& is_wanted) {
  const auto wanted = [&](const StreamSegment& one) { return is_wanted(one.segment->range); };
  const auto first = std::ranges::find_if(stream.segments, wanted);
  return {first, std::find_if_not(first, stream.segments.end(), wanted)};
}

std::span<const StreamSegment> segments_to_refresh(const Cube& cube, const Stream& stream, TimeRange range) {
  const auto segments = segments_where(stream, [&](TimeRange built) { return built.overlaps(range); });
  if (segments.empty()) {
    throw UserError(ErrorCode::kNotFound, "Cube {} has no segment in {} to refresh.", cube.name(),
                    describe_offsets(range));
  }
  return segments;
}

std::span<const StreamSegment> segments_inside(const Stream& stream, TimeRange range) {
  return segments_where(stream, [&](TimeRange built) { return range.covers(built); });
}

std::string nothing_to_merge(const Cube& cube, TimeRange range, std::size_t segments) {
  return fmt::format("There is nothing to merge: {} cover {} of cube {}.", describe_offsets(range),
                     counted(segments, "segment"), cube.name());
}

void check_merge(Home& home, const Cube& cube, std::span<const StreamSegment> parts, bool force) {
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string name = offsets_name(parts[index].segment->range);
    if (index > 0 && !touches(parts[index - 1], parts[index])) {
      throw UserError(
          ErrorCode::kInvalidArgument,
          "Segment {} does not go on from the offsets of the one before it. Merge each side by itself.",
          name);
    }
    if (!force && build::coverage(cube.bound(), *home.open_segment(parts[index].segment->file)) ==
                      build::Coverage::kLacksData) {
      throw UserError(
          ErrorCode::kNeedsForce,
          "Segment {} lacks part of what cube {} now defines, so the merged segment would too. Leave it "
          "out, or merge with --force.",
          name, cube.name());
    }
  }
}

}  // namespace

void refuse_futile_upkeep(Home& home, const Cube& cube, catalog::JobKind kind, TimeRange range, bool force) {
  const CubeRecords records = read_records(home, cube);
  const Stream stream(records.segments, records.streams);
  if (kind == catalog::JobKind::kRefresh) {
    segments_to_refresh(cube, stream, range);
    return;
  }
  const auto parts = segments_inside(stream, range);
  if (parts.size() < 2) {
    throw UserError(ErrorCode::kInvalidArgument, "{}", nothing_to_merge(cube, range, parts.size()));
  }
  check_merge(home, cube, parts, force);
}

void StreamUpkeep::refresh(TimeRange range) {
  const CubeRecords records = read_records(home_, cube_);
  const Stream stream(records.segments, records.streams);
  std::string refusals;
  for (const StreamSegment& segment : segments_to_refresh(cube_, stream, range)) {
    std::string gone = why_gone(stream, segment.record);
    try {
      if (gone.empty() && segment.record.messages > 0) {
        writer_.rebuild(segment);
      }
    } catch (const source::MessagesGone& error) {
      gone = error.what();
    }
    if (!gone.empty()) {
      refusals +=
          fmt::format("Segment {} is kept as it is. {}\n", offsets_name(segment.segment->range), gone);
    }
  }
  if (!refusals.empty()) {
    throw UserError(ErrorCode::kBadSource, "{}To discard a segment's rows, use 'cubit cube delete-segment'.",
                    refusals);
  }
}

void StreamUpkeep::merge(TimeRange range, bool force) {
  const CubeRecords records = read_records(home_, cube_);
  const Stream stream(records.segments, records.streams);
  const auto parts = segments_inside(stream, range);
  if (parts.size() < 2) {
    writer_.warn(nothing_to_merge(cube_, range, parts.size()));
    return;
  }
  check_merge(home_, cube_, parts, force);
  writer_.merge(parts);
  ++report_.segments_written;
}

void StreamUpkeep::merge_by_size() {
  const CubeDefinition& cube = cube_.definition;
  const Duration max_time = std::min(cube.auto_merge.empty() ? kOpenEnd : cube.auto_merge.back(),
                                     cube.retention.value_or(kOpenEnd) / kSegmentsPerRetention);
  while (true) {
    const CubeRecords records = read_records(home_, cube_);
    const Stream stream(records.segments, records.streams);
    const auto parts = next_size_merge(stream.segments, contents_meaning(cube_), max_time);
    if (parts.empty()) {
      return;
    }
    writer_.merge(parts);
    ++report_.automatic_merges;
  }
}

void StreamUpkeep::reshape() {
  const CubeRecords records = read_records(home_, cube_);
  const Stream stream(records.segments, records.streams);
  for (const Target& target : plan_reshape(home_, cube_, records).targets) {
    writer_.merge({&stream.segments[target.replaced.front() - records.segments.data()], 1});
    ++report_.segments_written;
  }
}

void StreamUpkeep::apply_retention() {
  if (!cube_.definition.retention) {
    return;
  }
  const Time cutoff = shifted(home_.now(), -*cube_.definition.retention);
  const auto drop_expired = [&](catalog::Reader& reader, catalog::Writer* writer) {
    confirm_definition(reader, cube_);
    const std::vector<catalog::SegmentRecord> segments = reader.segments(cube_.key);
    const Stream stream(segments, catalog::read_stream_rows(reader, cube_.key));
    std::size_t count = 0;
    // The last one stays, so that an idle cube still answers for itself.
    for (; count + 1 < segments.size() && stream.segments[count].record.newest < cutoff; ++count) {
      if (const StreamRecord& last = stream.segments[count].record; writer != nullptr) {
        writer->retire_segment(cube_.key, segments[count].file, home_.now());
        catalog::put_stream_row(*writer, cube_.key, catalog::kStreamOrigin,
                                to_row({spans_after(last, {}), last.position, last.generation}));
      }
    }
    return count;
  };
  if (home_.catalog().read([&](catalog::Reader& reader) { return drop_expired(reader, nullptr); }) > 0) {
    report_.segments_dropped +=
        home_.catalog().write([&](catalog::Writer& writer) { return drop_expired(writer, &writer); });
  }
}

void StreamUpkeep::rebuild_or_keep(const Stream& stream, StreamSegment segment, bool has_old_lookups) {
  StreamRecord& record = segment.record;
  const catalog::StreamRow before = to_row(record);
  std::string reason = why_unrepeatable(stream, record, topic_, writer_.ingredients());
  try {
    if (reason.empty()) {
      writer_.rebuild(segment);
      return;
    }
  } catch (const source::MessagesGone& gone) {
    reason = record.gone = gone.what();
  }
  writer_.warn(fmt::format(
      "Segment {} {}, and is kept as it is. {}", offsets_name(segment.segment->range),
      has_old_lookups ? "has older values of a lookup" : "lacks part of what the cube now defines", reason));
  record.has_old_lookups |= has_old_lookups;
  if (to_row(record).offsets != before.offsets) {
    home_.catalog().write([&](catalog::Writer& writer) {
      if (writer.segment_files(cube_.key, segment.segment->range) != std::vector{segment.segment->file}) {
        throw Outdated();
      }
      catalog::put_stream_row(writer, cube_.key, segment.segment->file, to_row(record));
    });
  }
}

void StreamUpkeep::repair() {
  const CubeRecords records = read_records(home_, cube_);
  const Stream stream(records.segments, records.streams);
  const std::string contents = contents_meaning(cube_);
  LookupCheck& lookups = writer_.lookups();
  std::vector<std::string> complete;
  std::vector<std::string> agreeing;
  for (const StreamSegment& one : stream.segments) {
    const catalog::SegmentRecord& segment = *one.segment;
    const bool compares = !one.record.has_old_lookups && segment.lookups != lookups.state();
    const bool is_stale = compares && !lookups.change_since(segment).empty();
    const auto coverage = segment.contents == contents
                              ? build::Coverage::kComplete
                              : build::coverage(cube_.bound(), *home_.open_segment(segment.file));
    if (is_stale || coverage == build::Coverage::kLacksData) {
      rebuild_or_keep(stream, one, is_stale);
    } else if (coverage == build::Coverage::kLacksCuboids) {
      writer_.merge({&one, 1});
      ++report_.segments_written;
    } else if (segment.contents != contents) {
      complete.push_back(segment.file);
    }
    if (compares && !is_stale) {
      agreeing.push_back(segment.file);
    }
  }
  if (!complete.empty() || !agreeing.empty()) {
    home_.catalog().write([&](catalog::Writer& writer) {
      confirm_definition(writer, cube_);
      writer.set_contents(complete, contents);
      writer.set_lookups(agreeing, lookups.state());
      writer_.store_database_check(writer);
    });
  }
}

}  // namespace cubit::engine
