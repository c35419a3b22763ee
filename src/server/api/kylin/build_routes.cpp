#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::kylin_api {
namespace {

using catalog::JobKind;

/// Milliseconds, or 14 digits as yyyyMMddHHmmss. Nothing for what is absent, "" or 0.
std::optional<Time> time_field(const Json& body, std::string_view name) {
  constexpr Time kFirstOf14Digits = 10'000'000'000'000;
  const Time time = integer_field(body, name).value_or(0);
  if (time == kOpenEnd || (time > -kFirstOf14Digits && time < kFirstOf14Digits)) {
    return time == 0 ? std::nullopt : std::optional(time);
  }
  if (time < 0 || time >= 10 * kFirstOf14Digits) {
    throw UserError(ErrorCode::kInvalidArgument, "'{}' must be milliseconds since 1970, or yyyyMMddHHmmss.",
                    name);
  }
  return parse_time(std::to_string(time));
}

/// Where a build that names no start begins. A range that failed does not count, so that it is tried again.
Time next_start(const engine::Cube& cube, const engine::CubeState& state, Time end) {
  Time start = kOpenStart;
  for (const engine::SegmentState& segment : state.segments) {
    start = std::max(start, segment.status == engine::SegmentStatus::kError ? start : segment.range.end);
  }
  if (start >= end) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Cube '{}' has segments up to {} already. Give a later 'endTime', or a 'startTime'.",
                    cube.name(), format_time(start));
  }
  return start == kOpenStart ? cube.definition.start.value_or(start) : start;
}

Json submit(Call& call, const engine::JobRequest& request) {
  return job_instance(call, jobs_of(call).submit(request, &call.caller()));
}

void build(Call& call, JobKind kind, std::optional<Time> start, std::optional<Time> end) {
  const engine::Overview project = overview_of(call);
  const engine::Cube& cube = project.cube(call.path("cube"));
  const engine::CubeState state = project.state(cube);
  engine::JobRequest request{.cube = {cube.name(), project.name()}, .kind = kind};
  if (cube.fact().is_stream() && kind != JobKind::kBuild && (start || end.value_or(kOpenEnd) != kOpenEnd)) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "The segments of cube '{}' go by offsets, not by time. Use build2, or give no times for all.",
        cube.name());
  }
  if (cube.model->partitioning && !cube.fact().is_stream()) {
    request.range = {start.value_or(kOpenStart), end.value_or(kOpenEnd)};
    if (kind == JobKind::kBuild && !start && request.range.end != kOpenEnd) {
      request.range.start = next_start(cube, state, request.range.end);
    }
  }
  request.force = is_forced(call) || (kind == JobKind::kMerge &&
                                      boolean_field(call.body(), "forceMergeEmptySegment").value_or(false));
  request.priority = static_cast<int>(
      std::clamp<std::int64_t>(integer_field(call.body(), "priorityOffset").value_or(0), -1000, 1000));
  const Json job = submit(call, request);
  if (kind == JobKind::kBuild &&
      !state.enabled) {  // Kylin's scripts disable, purge, build, and expect READY.
    call.engine().set_enabled(request.cube, true);
  }
  call.reply(job);
}

void build_range(Call& call) {
  build(call, build_type_in(call.body()), time_field(call.body(), "startTime"),
        time_field(call.body(), "endTime"));
}

void merge_range(Call& call) {
  const auto bound = [&](const char* name, const char* other) {
    const std::optional<Time> time = time_field(call.body(), name);
    return time ? time : time_field(call.body(), other);
  };
  build(call, JobKind::kMerge, bound("mergeStartTime", "startTime"), bound("mergeEndTime", "endTime"));
}

void fill_holes(Call& call) {
  const engine::Overview project = overview_of(call);
  const engine::Cube& cube = project.cube(call.path("cube"));
  Json jobs = Json::array();
  for (const TimeRange gap : project.state(cube).gaps) {
    jobs.push_back(submit(
        call, {.cube = {cube.name(), project.name()}, .range = cube.fact().is_stream() ? TimeRange() : gap}));
  }
  call.reply(jobs);
}

void merge_what_is_due(Call& call) {
  call.reply(job_instance(call, jobs_of(call).submit_automatic_merge(cube_of(call), &call.caller())));
}

/// A build brings segments up to date with every lookup, and leaves alone those that no change affects.
void refresh_lookup(Call& call) {
  const engine::Overview project = overview_of(call);
  const engine::Cube& cube = project.cube(call.path("cube"));
  project.relation(required_text_field(call.body(), "lookupTableName"));
  const std::vector<std::string> wanted = list_field(call.body(), "segmentIDs");
  std::optional<TimeRange> range;
  for (const engine::SegmentState& segment : project.state(cube).segments) {
    if (wanted.empty() || std::ranges::count(wanted, segment_uuid(cube.key, segment.range)) > 0) {
      range = range.value_or(segment.range).hull(segment.range);
    }
  }
  if (!range) {
    throw UserError(ErrorCode::kNotFound, "Cube '{}' has no such segments. Build it first.", cube.name());
  }
  call.reply(submit(call, {.cube = {cube.name(), project.name()},
                           .range = cube.fact().is_stream() ? TimeRange() : *range}));
}

}  // namespace

JobKind build_type_in(const Json& body) {
  const std::string type = text_field(body, "buildType").value_or("");
  if (type.empty() || same_name(type, "BUILD")) {
    return JobKind::kBuild;
  }
  if (!same_name(type, "MERGE") && !same_name(type, "REFRESH")) {
    throw UserError(ErrorCode::kInvalidArgument, "'buildType' must be BUILD, MERGE or REFRESH, not '{}'.",
                    type);
  }
  return same_name(type, "MERGE") ? JobKind::kMerge : JobKind::kRefresh;
}

void add_build_routes(Routes& routes) {
  routes.begin_group("Kylin: builds");
  const auto add = [&](const std::string& action, const char* summary, const char* body,
                       void (*handler)(Call&), std::string reply = kJobExample) {
    routes.add({.method = Method::kPut,
                .pattern = "/kylin/api/cubes/{cube}/" + action,
                .permission = needs(engine::Role::kOperation, project_of_cube()),
                .summary = summary,
                .parameters = {kWhichProject},
                .body = body,
                .reply = std::move(reply),
                .refusals = KylinRefusals::kAlways500,
                .handler = handler});
  };
  for (const char* action : {"build", "rebuild"}) {
    add(action, "Build, refresh or merge a range",
        R"({"startTime":1704067200000,"endTime":1704153600000,"buildType":"BUILD","force":false,"priorityOffset":0})",
        build_range);
  }
  add("merge", "Merge the segments inside a range",
      R"({"mergeStartTime":"20240101000000","mergeEndTime":"20240301000000","force":false})", merge_range);
  add("holes", "Build the gaps between segments", "", fill_holes, fmt::format("[{}]", kJobExample));
  add("automerge", "Start the automatic merge that is due", "", merge_what_is_due);
  add("refresh_lookup", "Bring segments up to date with a lookup table",
      R"({"lookupTableName":"DEFAULT.SHOPS","segmentIDs":["6c1f0e52-8a3b-8c1d-8e4f-0123456789ab"]})",
      refresh_lookup);
}

}  // namespace cubit::server::kylin_api
