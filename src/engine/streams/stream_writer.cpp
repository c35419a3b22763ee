#include "engine/streams/stream_writer.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/home/wording.hpp"
#include "engine/streams/dead_letter_news.hpp"
#include "source/kafka/sample.hpp"

namespace cubit::engine {

StreamWriter::StreamWriter(Home& home, const Listings& listings, const Cube& cube, JobRun& run,
                           JobReport& report)
    : home_(home),
      listings_(listings),
      cube_(cube),
      topic_(topic_of(listings.project(), cube.fact())),
      run_(run),
      report_(report),
      drafts_(home),
      maker_(home, cube, drafts_, run) {}

LookupCheck& StreamWriter::lookups() {
  return lookups_ ? *lookups_ : lookups_.emplace(home_, listings_, cube_, run_);
}

const std::string& StreamWriter::ingredients() {
  return ingredients_.empty() ? ingredients_ = ingredients_of(listings_, topic_, run_) : ingredients_;
}

void StreamWriter::warn(std::string warning) {
  run_.log(warning);
  report_.warnings.push_back(std::move(warning));
}

void StreamWriter::store_database_check(catalog::Writer& writer) const {
  if (lookups_ && listings_.databases() != nullptr) {
    listings_.databases()->store(writer);
  }
}

void StreamWriter::start() {
  if (!run_.started()) {
    run_.start([](catalog::Writer&) {});
  }
}

double StreamWriter::most_bad_messages(std::uint64_t messages) const {
  constexpr double kRoundingError = 1e-6;
  return (topic_.max_bad_share() * static_cast<double>(messages)) + spare_bad_messages_ + kRoundingError;
}

void StreamWriter::check_bad_messages(const source::Tally& tally, std::uint64_t messages) const {
  if (static_cast<double>(tally.bad_messages) <= most_bad_messages(messages)) {
    return;
  }
  const source::DeadLetter& first = tally.dead_letters.front();
  throw UserError(
      ErrorCode::kBadSource,
      "Over {:g}% of the next {} of topic {} are bad, so none of them is built. One is at offset {} of "
      "partition {}: {} Correct table {}, or raise its 'max_bad_messages'.",
      topic_.max_bad_share() * 100, counted(messages, "message"), topic_.name(), first.offset,
      first.partition, sentence(first.reason), cube_.fact().name());
}

source::Tally StreamWriter::aggregate(source::ReadingRequest request, Time checked,
                                      catalog::SegmentRecord& segment) {
  const bool has_row_each = topic_.transform().select.empty() && topic_.parser_version().empty();
  const auto expected_rows = static_cast<std::uint64_t>(has_row_each ? source::length_of(*request.spans) : 0);
  source::Reading reading(topic_, std::move(request));
  const build::Facts facts{topic_.rows_of(reading.select(), transform_inputs(listings_, topic_, run_)),
                           expected_rows};
  const auto write = [&](SegmentMaker::Files files, const build::Resources& resources) {
    return build::build_segments(listings_.project().database(), lookups().lookups(), facts, files,
                                 resources);
  };
  segment = maker_.build(std::array{Target{.range = segment.range}}, write, lookups(), checked).front();
  std::optional<source::Tally> tally = reading.take_tally();
  if (!tally) {
    // A transform need not read every message, as when it joins an empty table.
    listings_.project().database().query(fmt::format("SELECT count(*) FROM ({})", reading.select()), run_);
    tally = reading.take_tally();
  }
  for (const std::string& name : topic_.transform().tables) {
    const Table& table = *listings_.project().find_table(name);
    listings_.confirm(table, listings_.listing(table).parts);
  }
  return std::move(tally.value());
}

StreamWriter::Made StreamWriter::make(TimeRange range, const source::Spans& spans, Time checked,
                                      const StreamRecord* old) {
  start();
  run_.set_subject(fmt::format("Offsets {}: ", offsets_name(range)), "");
  Made made{{.range = range}, {.position = range.end, .ingredients = ingredients()}};
  const auto length = static_cast<std::uint64_t>(source::length_of(spans));
  source::ReadingRequest request{.spans = spans, .keeps_dead_letters = true};
  request.check = [&](const source::Tally& tally, bool is_complete) {
    if (is_complete && old != nullptr) {
      require_same_messages(topic_, *old, tally);
    }
    if (old == nullptr || tally.bad_messages > old->bad_messages) {
      check_bad_messages(tally, is_complete ? tally.messages : length);
    }
  };
  source::Tally tally;
  try {
    tally = aggregate(request, checked, made.segment);
  } catch (const UserError& error) {
    if (topic_.evaluates() &&
        (error.code() == ErrorCode::kEvaluation || error.code() == ErrorCode::kOverflow)) {
      run_.begin_step("Find the messages that the transform fails on", 0, "");
      const auto most = std::max(static_cast<std::uint64_t>(most_bad_messages(length)),
                                 old != nullptr ? old->bad_messages : 0);
      request.rejections =
          source::find_failing_messages(listings_.project().database(), topic_,
                                        transform_inputs(listings_, topic_, run_), spans, most, run_);
    }
    if (request.rejections.empty()) {
      throw;
    }
    tally = aggregate(request, checked, made.segment);
  }
  made.record.spans = std::move(tally.spans);
  made.record.messages = tally.messages;
  made.record.bad_messages = tally.bad_messages;
  // A producer's clock may be anywhere, and a message may have no time.
  made.record.oldest = std::min(tally.oldest, checked);
  made.record.newest = tally.newest == kOpenStart ? checked : std::min(tally.newest, checked);
  made.record.dead_letter_file = write_dead_letters(tally.dead_letters);
  report_.source_rows += made.segment.rows;
  return made;
}

std::string StreamWriter::write_dead_letters(const std::vector<source::DeadLetter>& letters) {
  std::string lines;
  for (const source::DeadLetter& letter : letters) {
    lines += source::to_json_line(letter);
  }
  return lines.empty() ? "" : drafts_.write(kDeadLetterExtension, [&](WritableFile& file) {
    file.write_at(0, std::as_bytes(std::span(lines)));
  });
}

void StreamWriter::confirm_predecessor(catalog::Writer& writer, const StreamRecord& before) const {
  const std::vector<catalog::SegmentRecord> segments = writer.segments(cube_.key);
  const Stream stream(segments, catalog::read_stream_rows(writer, cube_.key));
  const auto is_it = [&](const StreamRecord& other) {
    return other.position == before.position && other.generation == before.generation &&
           ends_of(other.spans) == ends_of(before.spans);
  };
  if (stream.cursor() == nullptr) {
    catalog::put_stream_row(writer, cube_.key, catalog::kStreamOrigin,
                            to_row(origin_at(ends_of(before.spans))));
  } else if (!(stream.origin && is_it(*stream.origin)) &&
             std::ranges::none_of(stream.segments, is_it, &StreamSegment::record)) {
    throw Outdated();
  }
}

void StreamWriter::publish(const Made& made, std::span<const StreamSegment> replaced,
                           const std::function<void(catalog::Writer&)>& also) {
  run_.log(fmt::format("Publishing offsets {}: {}, {}, {}.", offsets_name(made.segment.range),
                       counted(made.record.messages, "message"), counted(made.segment.rows, "row"),
                       format_size(made.segment.bytes)));
  run_.commit([&](catalog::Writer& writer) {
    confirm_definition(writer, cube_);
    if (!std::ranges::equal(writer.segment_files(cube_.key, made.segment.range), replaced, {}, {},
                            [](const StreamSegment& old) { return old.segment->file; })) {
      throw Outdated();
    }
    also(writer);
    for (const StreamSegment& old : replaced) {
      writer.retire_segment(cube_.key, old.segment->file, home_.now());
    }
    writer.add_segment(cube_.key, made.segment);
    store_database_check(writer);
    catalog::put_stream_row(writer, cube_.key, made.segment.file, to_row(made.record));
    writer.forget_files_retired_by(home_.grace_cutoff());
  });
}

StreamRecord StreamWriter::append(const StreamRecord& before, const source::Spans& spans, Time checked) {
  Made made = make({before.position, before.position + source::length_of(spans)}, spans, checked, nullptr);
  made.record.generation = before.generation;
  const std::string news =
      fmt::format("Cube {0} left out {1} of {2} at offsets {3}. 'cubit stream dead-letters {0}' shows them.",
                  cube_.name(), counted(made.record.bad_messages, "bad message"),
                  with_commas(made.record.messages), offsets_name(made.segment.range));
  publish(made, {}, [&](catalog::Writer& writer) {
    confirm_predecessor(writer, before);
    if (made.record.bad_messages > 0) {
      count_dead_letters(writer, cube_, made.record.bad_messages, run_.id(), home_.now());
    }
  });
  ++report_.segments_written;
  if (made.record.bad_messages > 0) {
    warn(news);
  }
  return made.record;
}

StreamRecord StreamWriter::append_empty(const StreamRecord& before, StreamRecord record) {
  record.position = before.position + std::max<std::int64_t>(source::length_of(record.spans), 1);
  record.oldest = record.newest = home_.now();
  publish({make({before.position, record.position}, {}, home_.now(), nullptr).segment, record}, {},
          [&](catalog::Writer& writer) { confirm_predecessor(writer, before); });
  return record;
}

void StreamWriter::rebuild(const StreamSegment& old) {
  Made made = make(old.segment->range, old.record.spans, old.segment->checked, &old.record);
  made.record.generation = old.record.generation;
  publish(made, {&old, 1}, [](catalog::Writer&) {});
  ++report_.segments_written;
}

void StreamWriter::merge(std::span<const StreamSegment> parts) {
  start();
  Target target{Target::Action::kMerge, parts.front().segment->range.hull(parts.back().segment->range)};
  std::ranges::transform(parts, std::back_inserter(target.replaced), &StreamSegment::segment);
  run_.set_subject(fmt::format("Offsets {}: ", offsets_name(target.range)), "");
  Made made{maker_.merge(target), joined(parts)};
  if (made.record.bad_messages > 0) {
    made.record.dead_letter_file = drafts_.write(kDeadLetterExtension, [&](WritableFile& file) {
      std::uint64_t size = 0;
      for (const auto& [segment, record] : parts) {
        if (!record.dead_letter_file.empty()) {
          const auto letters = home_.map_segment(record.dead_letter_file);
          file.write_at(std::exchange(size, size + letters->bytes().size()), letters->bytes());
        }
      }
    });
  }
  publish(made, parts, [](catalog::Writer&) {});
}

}  // namespace cubit::engine
