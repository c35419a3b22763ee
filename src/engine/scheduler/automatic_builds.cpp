#include "engine/scheduler/automatic_builds.hpp"

#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "catalog/documents.hpp"
#include "engine/freshness/listings.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/scheduler/periodic.hpp"
#include "model/schedule.hpp"

namespace cubit::engine {
namespace {

using catalog::JobStatus;

constexpr std::string_view kScheduleKind = "schedule";
constexpr Duration kFirstRebuild = kMinute;
constexpr Duration kLatestRebuild = 60 * kMinute;

// Files that never lie still are built this often. So is a database, whose changes only a build can find.
constexpr Duration kLongestUnrest = 5 * kMinute;

/// How far a cube's schedule has come.
struct ScheduleState {
  std::string schedule;
  std::string version;     ///< The cube's, at the last build.
  std::string files;       ///< What that build was submitted for.
  Time last = 0;           ///< When; at first, when the schedule was noticed.
  catalog::JobId job = 0;  ///< That build, until its outcome is known.
  int failures = 0;
  Time failed = 0;

  friend bool operator==(const ScheduleState&, const ScheduleState&) = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ScheduleState, schedule, version, files, last, job, failures,
                                                failed)

ScheduleState read_state(catalog::Reader& reader, const catalog::CubeKey& key) {
  const auto text = catalog::find_document(reader, kScheduleKind, key.project, key.cube);
  return text ? nlohmann::json::parse(*text).get<ScheduleState>() : ScheduleState();
}

void note_outcome(catalog::Reader& reader, ScheduleState& state, Time now) {
  const JobStatus status = reader.job_status(state.job).value_or(JobStatus::kFinished);
  if (status == JobStatus::kPending || status == JobStatus::kRunning || status == JobStatus::kPaused) {
    return;
  }
  state.job = 0;
  state.failures = status == JobStatus::kFailed ? state.failures + 1 : 0;
  state.failed = status == JobStatus::kFailed ? now : 0;
}

bool is_due(const Schedule& schedule, const ScheduleState& state, const std::string& version,
            const std::string& files, Time now) {
  const bool changed = !files.empty() && (files != state.files || version != state.version);
  if (state.failures > 0) {
    // A change may be the cure, and so earns the shortest wait.
    const int failures = changed || version != state.version ? 1 : state.failures;
    return now >= state.failed + back_off(kFirstRebuild, failures, kLatestRebuild);
  }
  if (const auto* cron = std::get_if<Cron>(&schedule)) {
    return now >= cron->next_after(state.last);
  }
  if (const auto* interval = std::get_if<Duration>(&schedule)) {
    return state.version.empty() || now >= shifted(state.last, *interval);
  }
  return changed;
}

std::string digest_of_files(const Listings& listings, const Cube& cube, Time now) {
  std::string text;
  for (const Table* table : cube.model->tables) {
    const Check& check = listings.check(*table);
    text += check.failure ? "unreachable\n" : "";
    for (const source::Part& part : check.listing.parts) {
      text += fmt::format("{}\n{}\n", part.name, part.signature);
    }
    for (const std::string& folder : check.listing.unfinished) {
      text += folder + '\n';
    }
    if (table->is_live() || table->is_stream()) {
      text += std::to_string(now / kLongestUnrest);
    }
  }
  return digest(text);
}

}  // namespace

const std::string& AutomaticBuilds::settled_files(const std::shared_ptr<const Project>& project,
                                                  const Cube& cube) {
  const Time now = home_.now();
  Look& look = looks_.try_emplace({cube.key.project, cube.key.cube}, Look{.settled_time = now}).first->second;
  if (now >= shifted(look.time, options_.source_poll.count()) || now < look.time) {
    const std::string files = digest_of_files(Listings(home_, project), cube, now);
    if (files == look.files || now >= look.settled_time + kLongestUnrest) {
      look.settled = files;
      look.settled_time = now;
    }
    look.files = files;
    look.time = now;
  }
  return look.settled;
}

void AutomaticBuilds::submit_if_due(const std::shared_ptr<const Project>& project, const Cube& cube) {
  if (!cube.definition.schedule) {
    return;
  }
  const std::string& text = cube.definition.schedule->text;
  const Schedule schedule = parse_schedule(text);
  const std::string files = std::holds_alternative<OnChange>(schedule) ? settled_files(project, cube) : "";
  const Time now = home_.now();
  ScheduleState state;
  bool due = false;
  // Returns whether there is anything to store.
  const auto decide = [&](catalog::Reader& reader) {
    const ScheduleState stored = state = read_state(reader, cube.key);
    if (state.schedule != text) {
      state = {.schedule = text, .last = now, .job = state.job};
    }
    if (state.job != 0) {
      note_outcome(reader, state, now);
    }
    due = state.job == 0 && is_due(schedule, state, cube.stored->version, files, now) &&
          reader.settings(cube.key).enabled;
    return due || state != stored;
  };
  if (!home_.catalog().read(decide)) {
    return;
  }
  home_.catalog().write([&](catalog::Writer& writer) {
    if (decide(writer) && due) {
      state.job = enqueue(home_, writer, cube, {.request = kAutomatic, .submitter = kScheduler}).id;
      state.version = cube.stored->version;
      state.files = files;
      state.last = now;
    }
    catalog::put_document(writer, kScheduleKind,
                          {cube.key.project, cube.key.cube, nlohmann::json(state).dump()});
  });
}

}  // namespace cubit::engine
