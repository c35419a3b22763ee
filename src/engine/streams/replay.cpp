#include "engine/streams/replay.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/home/wording.hpp"

namespace cubit::engine {
namespace {

UserError no_raw_rows(const Cube& cube, const std::string& cause) {
  return {ErrorCode::kNoCube,
          "The raw rows of table {} that cube {} was built from cannot be had again. {} Only a cube can "
          "answer for them; 'cubit explain' tells why none does.",
          cube.fact().name(), cube.name(), cause};
}

/// Reads the messages of segments that touch, with the same ones bad as then.
source::ReadingRequest request_for(Home& home, const Cube& cube, const source::Topic& topic,
                                   std::span<const StreamSegment> run) {
  const StreamRecord whole = joined(run);
  source::ReadingRequest request{.spans = whole.spans};
  for (const auto& [segment, record] : run) {
    for (const source::DeadLetter& letter : read_dead_letters(home, record, 0, record.bad_messages)) {
      request.rejections[{letter.partition, letter.offset}];
    }
  }
  request.check = [&cube, &topic, whole](const source::Tally& tally, bool is_complete) {
    if (tally.bad_messages > whole.bad_messages) {
      throw no_raw_rows(cube, "Messages that were good then do not fit the table's columns now.");
    }
    try {
      if (is_complete) {
        require_same_messages(topic, whole, tally);
      }
    } catch (const source::MessagesGone& gone) {
      throw no_raw_rows(cube, gone.what());
    }
  };
  return request;
}

}  // namespace

const source::Topic& topic_of(const Project& project, const Table& table) {
  return dynamic_cast<const source::Topic&>(project.source(table));
}

source::TableRows transform_inputs(const Listings& listings, const source::Topic& topic, Control& control) {
  source::TableRows rows;
  for (const std::string& name : topic.transform().tables) {
    rows[name] = listings.select(*listings.project().find_table(name), control);
  }
  return rows;
}

std::string ingredients_of(const Listings& listings, const source::Topic& topic, Control& control) {
  const Project& project = listings.project();
  std::string all = topic.parser_version();
  for (const auto& [name, select] : transform_inputs(listings, topic, control)) {
    const sql::Result sum = project.database().query(
        fmt::format("SELECT concat(count(*), ' ', sum(hash(*COLUMNS(*)))) FROM ({})", select), control);
    all += fmt::format("\n{} {}", name, sum.values.front().values<std::string_view>().front());
  }
  return digest(all);
}

source::Spans unbuilt_spans(const source::Topic& topic, const Stream& stream, Control& control) {
  const source::Spans held = topic.held(control);
  source::Offsets starts = topic.start_offsets();
  starts.merge(starts_of(held));
  source::Spans unbuilt =
      spans_after(stream.cursor() != nullptr ? *stream.cursor() : origin_at(starts), ends_of(held));
  source::require_held(topic.name(), held, unbuilt);
  return unbuilt;
}

std::string why_gone(const Stream& stream, const StreamRecord& record) {
  return record.messages > 0 && record.generation != stream.cursor()->generation
             ? "The cube has since been moved to other offsets, or to a new topic of the same name."
             : record.gone;
}

std::string why_unrepeatable(const Stream& stream, const StreamRecord& record, const source::Topic& topic,
                             const std::string& ingredients) {
  if (std::string gone = why_gone(stream, record); !gone.empty() || record.messages == 0) {
    return gone;
  }
  if (!topic.transform().repeatable) {
    return "The transform depends on the clock, on chance, or on which messages are read together.";
  }
  return record.ingredients == ingredients
             ? ""
             : "The transform's tables, the plug-in or the Avro schema changed since the messages came.";
}

std::vector<source::DeadLetter> read_dead_letters(Home& home, const StreamRecord& record, std::uint64_t first,
                                                  std::uint64_t count) {
  std::vector<source::DeadLetter> letters;
  if (count == 0) {
    return letters;
  }
  const auto file = home.map_segment(record.dead_letter_file);
  std::string_view rest = as_text(file->bytes());
  for (std::uint64_t number = 0; number < first + count; ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (number >= first) {
      letters.push_back(source::parse_dead_letter(line));
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return letters;
}

void require_same_messages(const source::Topic& topic, const StreamRecord& record,
                           const source::Tally& tally) {
  if (tally.messages != record.messages) {
    throw source::MessagesGone(source::MessagesGone::Cause::kRemoved,
                               "Topic {} now has {} where it had {}, as after compaction.", topic.name(),
                               counted(tally.messages, "message"), with_commas(record.messages));
  }
}

Replay::Replay(Home& home, const Listings& listings, const Cube& cube, const Stream& stream,
               std::span<const StreamSegment> segments, Control& control) {
  const source::Topic& topic = topic_of(listings.project(), cube.fact());
  const std::string ingredients = ingredients_of(listings, topic, control);
  for (const StreamSegment& segment : segments) {
    if (const std::string cause = why_unrepeatable(stream, segment.record, topic, ingredients);
        !cause.empty()) {
      throw no_raw_rows(cube, cause);
    }
  }
  const source::Spans held = topic.held(control);
  std::vector<std::string> selects;
  while (!segments.empty()) {
    std::size_t count = 1;
    while (count < segments.size() && touches(segments[count - 1], segments[count])) {
      ++count;
    }
    source::ReadingRequest request = request_for(home, cube, topic, segments.first(count));
    if (joined(segments.first(count)).messages == 0) {
      request.spans->clear();
    }
    try {
      source::require_held(topic.name(), held, *request.spans);
    } catch (const source::MessagesGone& gone) {
      throw no_raw_rows(cube, gone.what());
    }
    selects.push_back(
        readings_.emplace_back(std::make_unique<source::Reading>(topic, std::move(request)))->select());
    segments = segments.subspan(count);
  }
  select_ = topic.rows_of(join(selects, " UNION ALL "), transform_inputs(listings, topic, control));
}

}  // namespace cubit::engine
