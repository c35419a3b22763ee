#include "engine/streams/hooks.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/answer/snapshot.hpp"
#include "engine/freshness/lookup_check.hpp"
#include "engine/home/wording.hpp"
#include "engine/streams/replay.hpp"
#include "model/mistake.hpp"

namespace cubit::engine {
namespace {

template <class Definition>
const Definition& named(const std::vector<Definition>& definitions, const Text& name) {
  return *std::ranges::find_if(definitions,
                               [&](const Definition& one) { return same_name(one.name.text, name.text); });
}

std::string hole_name(const Hole& hole) {
  return offsets_name({hole.before->position, hole.after->segment->range.start});
}

}  // namespace

bool is_stream(const ProjectDefinition& project, const Text& table) {
  const std::optional<Text>& source = named(project.tables, table).source;
  return source && kind_of(named(project.sources, *source)) == SourceKind::kKafka;
}

void check_streams(const ProjectDefinition& project) {
  for (const ModelDefinition& model : project.models) {
    for (const JoinDefinition& join : model.joins) {
      if (is_stream(project, join.table)) {
        throw mistake(join.table, "Table '{}' comes from a topic, so it can only be a model's fact table.",
                      join.table.text);
      }
    }
  }
  for (const CubeDefinition& cube : project.cubes) {
    const bool streams = is_stream(project, named(project.models, cube.model).fact);
    if (cube.interval && !streams) {
      throw mistake(cube.name,
                    "Cube '{}' sets 'interval', but its fact table comes from no topic. Use 'schedule'.",
                    cube.name.text);
    }
    if (cube.interval && *cube.interval < 1000) {
      throw mistake(cube.name, "The 'interval' of cube '{}' must be at least 1s.", cube.name.text);
    }
    if (streams && (cube.start || cube.freeze_after || cube.volatile_range != 0)) {
      throw mistake(
          cube.name,
          "Cube '{}' sets start, freeze_after or volatile, but its segments go by offsets, not by time. "
          "Remove them; the table's 'start_offsets' says where to start.",
          cube.name.text);
    }
  }
}

std::string select_whole_topic(const Listings& listings, const Table& table, Control& control) {
  const source::Topic& topic = topic_of(listings.project(), table);
  return topic.all_rows(transform_inputs(listings, topic, control));
}

const Cube* cube_with_more_history(const Snapshot& snapshot, const ServedCube& served, Control& control) {
  const Table& fact = served.cube().fact();
  if (!fact.is_stream()) {
    return nullptr;
  }
  for (const Cube& other : snapshot.project().cubes()) {
    if (&other.fact() == &fact && &other != &served.cube() &&
        served.reach().lacks_history_of(snapshot.served(other, control).reach())) {
      return &other;
    }
  }
  return nullptr;
}

StreamingRows streaming_rows(const Snapshot& snapshot, const Table& table, Control& control) {
  const ServedCube* latest = nullptr;
  std::pair<bool, Time> best{false, kOpenStart};
  for (const Cube& cube : snapshot.project().cubes()) {
    if (&cube.fact() != &table) {
      continue;
    }
    const ServedCube& served = snapshot.served(cube, control);
    if (served.records().segments.empty()) {
      continue;
    }
    const std::pair merit(cube_with_more_history(snapshot, served, control) == nullptr,
                          served.records().segments.back().checked);
    if (merit > best) {
      latest = &served;
      best = merit;
    }
  }
  if (latest == nullptr) {
    return {std::make_shared<std::string>(snapshot.listings().select(table, control)), snapshot.home().now()};
  }
  const Stream stream(latest->records().segments, latest->records().streams);
  const auto replay = std::make_shared<Replay>(snapshot.home(), snapshot.listings(), latest->cube(), stream,
                                               stream.segments, control);
  return {{replay, &replay->select()}, best.second};
}

std::optional<Obstacle> judge_stream(Home& home, const Listings& listings, const Cube& cube,
                                     const CubeRecords& records, bool checks_lookups,
                                     std::vector<std::string>& warnings, Control& control) {
  const Stream stream(records.segments, records.streams);
  if (const std::vector<Hole> holes = stream.holes(); !holes.empty()) {
    warnings.push_back(fmt::format("Cube {} lacks the messages of offsets {}, whose segment was deleted.",
                                   cube.name(), hole_name(holes.front())));
  }
  if (!checks_lookups) {
    return std::nullopt;
  }
  LookupCheck lookups(home, listings, cube, control);
  bool has_old_lookups = false;
  for (const auto& [segment, record] : stream.segments) {
    has_old_lookups |= record.has_old_lookups;
    if (const std::string change = record.has_old_lookups ? "" : lookups.change_or_failure_since(*segment);
        !change.empty()) {
      return Obstacle{
          cube.name(), fmt::format("It is stale in {}: {}", offsets_name(segment->range), sentence(change)),
          fmt::format("Run 'cubit build {}', or give the join 'history: as_built'.", cube.name())};
    }
  }
  if (has_old_lookups &&
      !std::ranges::all_of(std::span(cube.model->bound.nodes).subspan(1), &ModelNode::as_built)) {
    warnings.push_back(
        fmt::format("Older rows of cube {} keep the lookup values that they were built with, as their "
                    "messages cannot be read "
                    "again. To accept that, give its joins 'history: as_built'.",
                    cube.name()));
  }
  return std::nullopt;
}

std::string segment_name(const Cube& cube, TimeRange range) {
  return cube.fact().is_stream() ? offsets_name(range) : segment_name(range);
}

void describe_stream(const Cube& cube, const CubeRecords& records, SegmentListing& listing) {
  const Stream stream(records.segments, records.streams);
  std::uint64_t bad = 0;
  std::int64_t lost = 0;
  for (std::size_t index = 0; index < stream.segments.size(); ++index) {
    const auto& [segment, record] = stream.segments[index];
    SegmentInfo& info = listing.segments[index];
    info.name = offsets_name(segment->range);
    info.start = std::to_string(segment->range.start);
    info.end = std::to_string(segment->range.end);
    info.frozen = !why_gone(stream, record).empty();
    bad += record.bad_messages;
    lost += record.lost_offsets;
  }
  std::ranges::transform(stream.holes(), std::back_inserter(listing.gaps), hole_name);
  if (bad > 0) {
    listing.warnings.push_back(
        fmt::format("The segments leave out {}. 'cubit stream dead-letters {}' shows them.",
                    counted(bad, "bad message"), cube.name()));
  }
  if (lost > 0) {
    listing.warnings.push_back(
        fmt::format("Retention removed {} before they were read.", counted(lost, "offset")));
  }
}

}  // namespace cubit::engine
