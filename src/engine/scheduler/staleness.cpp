#include "engine/scheduler/staleness.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "catalog/documents.hpp"
#include "catalog/events.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/jobs/planner.hpp"
#include "engine/streams/replay.hpp"

namespace cubit::engine {
namespace {

constexpr std::string_view kArrearsKind = "staleness";

struct Arrears {
  std::map<std::string, Time> since;  ///< When each arrear was first seen.
  bool told = false;

  friend bool operator==(const Arrears&, const Arrears&) = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Arrears, since, told)

std::vector<std::string> arrears_of_stream(const Project& project, const Cube& cube,
                                           const CubeRecords& records, Control& control) {
  const Stream stream(records.segments, records.streams);
  const std::string position = std::to_string(stream.cursor() != nullptr ? stream.cursor()->position : 0);
  try {
    if (source::length_of(unbuilt_spans(topic_of(project, cube.fact()), stream, control)) == 0) {
      return {};
    }
  } catch (const UserError&) {
    control.check();  // A topic that cannot be read counts as ahead.
  }
  return {position};
}

/// A name for each thing that a build would do, which that build makes disappear even if more rows keep
/// coming.
std::vector<std::string> arrears_of(Home& home, const std::shared_ptr<const Project>& project,
                                    const Cube& cube, Control& control) {
  CubeRecords records = read_records(home, cube);
  if (!records.settings.enabled ||
      (records.segments.empty() && !cube.definition.schedule && !cube.definition.interval)) {
    return {};
  }
  if (cube.fact().is_stream()) {
    return arrears_of_stream(*project, cube, records, control);
  }
  const Listings listings(home, project, last_database_check(home, *project, cube, records));
  try {
    Planner planner(home, listings, cube, records, control);
    const std::vector<std::string> reasons = planner.staleness();
    std::vector<std::string> arrears;
    if (reads_databases(cube)) {  // Only a build finds out what they have, so the next check is owed.
      arrears.push_back("after " + digest(records.database_check));
    }
    for (std::size_t index = 0; index < reasons.size(); ++index) {
      if (!reasons[index].empty()) {
        arrears.push_back(records.segments[index].file);
      }
    }
    const Time floor = std::max(cube.definition.start.value_or(kOpenStart), records.settings.retained_from);
    const TimeSet unbuilt = times_of(planner.ledger().uncovered())
                                .without(ranges_of(records.segments))
                                .intersection(TimeRange{floor, kOpenEnd});
    for (const TimeRange range : unbuilt.ranges()) {
      arrears.push_back(std::to_string(range.start));
    }
    return arrears;
  } catch (const UserError& error) {
    if (!is_fault_of_the_rows(error)) {
      throw;
    }
    return {"unreadable"};
  }
}

std::string stale_news(const Cube& cube, Time since) {
  const bool streams = cube.fact().is_stream();
  return fmt::format("Cube {0} has been behind its source{1} since {2} UTC. 'cubit {3} {0}' says more.",
                     cube.name(),
                     !streams && reads_databases(cube) ? ", or has not checked its database," : "",
                     format_time(since / 1000 * 1000), streams ? "stream status" : "segments");
}

}  // namespace

void check_staleness(Home& home, const std::shared_ptr<const Project>& project, const Cube& cube,
                     Duration limit, Control& control) {
  const std::vector<std::string> arrears = arrears_of(home, project, cube, control);
  const auto stored = home.catalog().read([&](catalog::Reader& reader) {
    return catalog::find_document(reader, kArrearsKind, cube.key.project, cube.key.cube);
  });
  const Arrears before = stored ? nlohmann::json::parse(*stored).get<Arrears>() : Arrears();
  const Time now = home.now();
  Arrears state;
  Time oldest = now;
  for (const std::string& arrear : arrears) {
    const auto known = before.since.find(arrear);
    oldest = std::min(oldest, state.since[arrear] = known == before.since.end() ? now : known->second);
  }
  state.told = now - oldest >= limit;
  if (state == before) {
    return;
  }
  home.catalog().write([&](catalog::Writer& writer) {
    catalog::put_document(writer, kArrearsKind,
                          {cube.key.project, cube.key.cube, nlohmann::json(state).dump()});
    if (state.told && !before.told) {
      catalog::add_event(writer,
                         {"cube_stale", cube.key.project, cube.key.cube, stale_news(cube, oldest), 0, now});
    }
  });
}

}  // namespace cubit::engine
