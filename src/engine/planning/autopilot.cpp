#include "engine/planning/autopilot.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "catalog/documents.hpp"
#include "engine/core.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/job_queue.hpp"
#include "engine/planning/forecast.hpp"
#include "engine/planning/job_request.hpp"
#include "engine/serving/query_service.hpp"

namespace cubit::engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DesignFigures, cuboids, rows, bytes, query_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AutopilotDecision, time, action, reason, job, budget, queries,
                                                before, after)

namespace {

constexpr std::string_view kDocumentKind = "autopilot";
constexpr std::size_t kMaxDecisions = 200;
constexpr const char* kOptimize = "optimize";
constexpr const char* kKeep = "keep";

constexpr Duration kPeriod = 10'000;
constexpr std::uint64_t kLeastQueries = 20;

/// Plans leave this share of the budget free, or every build would call for another.
constexpr double kHeadroom = 0.1;

// A change must gain this much of the time or of the size. One for size may cost so little time that
// undoing it could never be worth it.
constexpr double kLeastGain = 0.2;
constexpr double kMostSlowdown = 0.02;

double change(double before, double after) { return before > 0 ? after / before - 1 : 0; }
double change(std::uint64_t before, std::uint64_t after) {
  return change(static_cast<double>(before), static_cast<double>(after));
}

/// Whether enough has happened to think again. `now` has the time, the budget, the queries and the bytes.
bool is_due(const AutopilotDecision& now, std::span<const AutopilotDecision> past) {
  const bool over_budget = now.before.bytes > now.budget;
  if (past.empty() || past.front().budget != now.budget) {
    return over_budget || now.queries >= kLeastQueries;
  }
  const AutopilotDecision& last = past.front();
  const Duration since = now.time - last.time;
  const bool has_changed = last.action == kOptimize;
  if (over_budget && (has_changed ? since >= kHour / 12
                                  : std::abs(change(last.before.bytes, now.before.bytes)) >= 0.05 ||
                                        last.before.bytes <= now.budget)) {
    return true;
  }
  const auto news =
      static_cast<std::uint64_t>(std::abs(static_cast<std::int64_t>(now.queries - last.queries)));
  return now.queries >= kLeastQueries && (!has_changed || since >= kHour) &&
         (news >= std::max(kLeastQueries, last.queries / 4) || (news > 0 && since >= 24 * kHour));
}

void judge(const Forecast& forecast, AutopilotDecision& decision) {
  const double time = change(forecast.before.query_seconds, forecast.after.query_seconds);
  const double size = change(forecast.before.bytes, forecast.after.bytes);
  const std::string plan =
      fmt::format("Adding {} and dropping {} changes query time by {:+.0f}% and size by {:+.0f}%",
                  counted(forecast.added.size(), "cuboid"), forecast.dropped.size(), 100 * time, 100 * size);
  const bool over_budget = decision.before.bytes > decision.budget;
  const bool pays = time <= -kLeastGain || (size <= -kLeastGain && time <= kMostSlowdown);
  decision.action = forecast.changes_anything() && (over_budget || pays) ? kOptimize : kKeep;
  if (!forecast.changes_anything()) {
    decision.reason =
        over_budget
            ? "The cube is over its budget, but every cuboid left is pinned or a base. Raise the budget."
            : "No better cuboids fit the budget.";
  } else if (over_budget) {
    decision.reason = fmt::format("The cube takes {}, which is over its budget. {}.",
                                  format_size(decision.before.bytes), plan);
  } else {
    decision.reason = plan + (pays ? "." : ", which is too little to rewrite the segments for.");
  }
}

bool is_being_optimized(Core& core, const Cube& cube) {
  return !JobQueue(core)
              .list({.projects = {cube.key.project},
                     .cube = cube.key.cube,
                     .kinds = {catalog::JobKind::kOptimize},
                     .statuses = {catalog::JobStatus::kPending, catalog::JobStatus::kRunning,
                                  catalog::JobStatus::kPaused}},
                    {.limit = 1}, nullptr)
              .empty();
}

void record(Home& home, const Cube& cube, const AutopilotDecision& decision) {
  home.catalog().write([&](catalog::Writer& writer) {
    std::vector<AutopilotDecision> decisions = read_decisions(writer, cube.key);
    decisions.insert(decisions.begin(), decision);
    decisions.resize(std::min(decisions.size(), kMaxDecisions));
    catalog::put_document(writer, kDocumentKind,
                          {cube.key.project, cube.key.cube, nlohmann::json(decisions).dump()});
  });
}

}  // namespace

std::optional<Duration> autopilot_period(const Cube& cube) {
  return cube.definition.autopilot ? std::optional(kPeriod) : std::nullopt;
}

void run_autopilot(Core& core, const std::shared_ptr<const Project>& project, const Cube& cube,
                   Control& control) {
  Home& home = core.home();
  core.queries().save_history();
  AutopilotDecision decision{.time = home.now(),
                             .budget = cube.definition.autopilot.value(),
                             .queries = read_usage(home, cube).queries};
  bool has_rows = false;
  for (const catalog::SegmentRecord& segment : read_records(home, cube).segments) {
    decision.before.bytes += segment.bytes;
    has_rows |= segment.rows > 0;
  }
  const std::vector<AutopilotDecision> past =
      home.catalog().read([&](catalog::Reader& reader) { return read_decisions(reader, cube.key); });
  if (!has_rows || !is_due(decision, past) || is_being_optimized(core, cube)) {
    return;
  }
  Forecaster forecaster(home, *project, cube, control);
  // A cube that fits is not made to shrink just for the headroom.
  const auto roomy = static_cast<std::uint64_t>(static_cast<double>(decision.budget) * (1 - kHeadroom));
  const std::uint64_t budget =
      decision.before.bytes > decision.budget ? roomy : std::max(roomy, decision.before.bytes + 1);
  const Forecast forecast = forecaster.describe(forecaster.plan(budget), budget);
  judge(forecast, decision);
  decision.before = forecast.before;
  decision.after = forecast.after;
  if (decision.action == kOptimize) {
    decision.job =
        JobQueue(core)
            .submit({.cube = {cube.name(), project->name()},
                     .kind = catalog::JobKind::kOptimize,
                     .priority = -1,
                     .request = to_job_request({.budget = decision.budget, .cuboids = forecast.keys()}),
                     .submitter = "autopilot"},
                    nullptr)
            .id;
  }
  record(home, cube, decision);
}

std::vector<AutopilotDecision> read_decisions(catalog::Reader& reader, const catalog::CubeKey& cube) {
  return nlohmann::json::parse(
      catalog::find_document(reader, kDocumentKind, cube.project, cube.cube).value_or("[]"));
}

void forget_decisions(catalog::Writer& writer, const catalog::CubeKey& cube) {
  catalog::remove_document(writer, kDocumentKind, cube.project, cube.cube);
}

}  // namespace cubit::engine
