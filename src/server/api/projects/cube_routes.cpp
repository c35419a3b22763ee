#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/admin/cubes.hpp"
#include "engine/core.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/streams/stream_job.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::native {
namespace {

using catalog::JobKind;
using engine::Role;

constexpr const char* kCube =
    R"json({"name":"sales_cube","description":"","model":"star","status":"ready","enabled":true,"partitioned":true,
        "streaming":false,"cuboids":8,"segments":3,"rows":6000,"bytes":12000,"input_bytes":192000,"expansion_rate":0.06,
        "built":"2024-01-31T08:30:15.250Z","from":"2024-01-01T00:00:00.000Z","to":"2024-01-04T00:00:00.000Z",
        "dimensions":[{"name":"dt","type":"DATE"}],"derived":[{"name":"manager","type":"VARCHAR"}],
        "measures":["SUM(amount)"]})json";
constexpr const char* kSegments =
    R"({"segments":[{"name":"20240101000000_20240102000000","from":"2024-01-01T00:00:00.000Z",
                     "to":"2024-01-02T00:00:00.000Z","status":"ready","rows":2000,"cells":300,"bytes":4000,
                     "built":"2024-01-31T08:30:15.250Z","job":7,"stale":"a file has changed","frozen":false}],
        "gaps":[{"from":"2024-01-02T00:00:00.000Z","to":"2024-01-03T00:00:00.000Z"}],"warnings":["..."]})";

void add_columns(Json& list, const std::vector<Dimension>& columns) {
  for (const Dimension& column : columns) {
    list.push_back({{"name", column.name}, {"type", column.expr.type.name()}});
  }
}

Json json_of(const engine::Overview& project, const engine::Cube& cube) {
  const engine::CubeState state = project.state(cube);
  const BoundCube& bound = cube.bound();
  const std::uint64_t input = state.input_bytes(state.rows);
  Json json = labelled(cube.name(), project.labels(engine::kCubeKind, cube.name()));
  json.update({{"model", cube.model->definition.name.text},
               {"status", state.is_ready() ? "ready"
                          : state.enabled  ? "empty"
                                           : "disabled"},
               {"enabled", state.enabled},
               {"partitioned", cube.model->partitioning.has_value()},
               {"streaming", cube.fact().is_stream()},
               {"cuboids", bound.cuboids.size()},
               {"segments", state.ready_segments},
               {"rows", state.rows},
               {"bytes", state.bytes},
               {"input_bytes", input},
               {"expansion_rate",
                input == 0 ? Json() : Json(static_cast<double>(state.bytes) / static_cast<double>(input))},
               {"built", moment(state.built)},
               {"dimensions", Json::array()},
               {"derived", Json::array()},
               {"measures", Json::array()}});
  add_range(json, state.covered, cube.fact().is_stream());
  add_columns(json["dimensions"], bound.dimensions);
  for (const DerivedTable& table : bound.derived) {
    add_columns(json["derived"], table.columns);
  }
  std::ranges::transform(bound.measures, std::back_inserter(json["measures"]), &Measure::name);
  return json;
}

void list_cubes(Call& call) {
  const engine::Overview project = overview_of(call);
  Json cubes = Json::array();
  for (const engine::Cube* cube : project.cubes()) {
    cubes.push_back(json_of(project, *cube));
  }
  call.reply(cubes);
}

void reply_cube(Call& call, const std::string& name, int status = 200) {
  const engine::Overview project = overview_of(call);
  call.reply(json_of(project, project.cube(name)), status);
}

void show_cube(Call& call) { reply_cube(call, call.path("cube")); }

Json segments_of(const engine::Cube& cube, const engine::CubeState& state,
                 const engine::SegmentListing& checked) {
  std::map<std::string, const engine::SegmentInfo*> verdicts;
  for (const engine::SegmentInfo& info : checked.segments) {
    if (info.status == engine::SegmentStatus::kReady) {
      verdicts[info.name] = &info;
    }
  }
  Json segments = Json::array();
  for (const engine::SegmentState& segment : state.segments) {
    const engine::SegmentInfo* verdict = segment.job == 0 ? verdicts[segment.name] : nullptr;
    add_range(segments.emplace_back(Json{
                  {"name", segment.name},
                  {"status", lower_case(name_of(segment.status))},
                  {"rows", segment.rows},
                  {"cells", segment.cells},
                  {"bytes", segment.bytes},
                  {"built", moment(segment.built)},
                  {"job", segment.job == 0 ? Json() : Json(segment.job)},
                  {"stale", verdict == nullptr || verdict->stale.empty() ? Json() : Json(verdict->stale)},
                  {"frozen", verdict != nullptr && verdict->frozen}}),
              segment.range, cube.fact().is_stream());
  }
  return segments;
}

void list_segments(Call& call) {
  engine::until_current([&] {
    const engine::Overview project = overview_of(call);
    const engine::Cube& cube = project.cube(call.path("cube"));
    const engine::CubeState state = project.state(cube);
    const auto checked =
        call.query_boolean("check").value_or(true) ? project.check(cube) : engine::SegmentListing();
    Json gaps = Json::array();
    for (const TimeRange gap : state.gaps) {
      add_range(gaps.emplace_back(), gap, cube.fact().is_stream());
    }
    call.reply({{"segments", segments_of(cube, state, checked)},
                {"gaps", std::move(gaps)},
                {"warnings", checked.warnings}});
  });
}

TimeRange range_of(Call& call, const std::optional<std::string>& from, const std::optional<std::string>& to) {
  return engine::parse_range(overview_of(call).cube(call.path("cube")), from.value_or(""), to.value_or(""));
}

void submit(Call& call, JobKind kind) {
  const Json& body = call.body();
  allow_only_fields(body, {"from", "to", "force", "priority"});
  const engine::JobRequest request{.cube = cube_of(call),
                                   .kind = kind,
                                   .range = range_of(call, text_field(body, "from"), text_field(body, "to")),
                                   .force = boolean_field(body, "force").value_or(false),
                                   .priority = static_cast<int>(std::clamp<std::int64_t>(
                                       integer_field(body, "priority").value_or(0), -1000, 1000))};
  call.reply(job_json(call, jobs_of(call).submit(request, &call.caller())), kAccepted);
}

void delete_range(Call& call) {
  const TimeRange range = range_of(call, call.query("from"), call.query("to"));
  if (range == TimeRange() || range.empty()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Give 'from', a later 'to', or both. To delete every segment, purge the cube.");
  }
  engine::Core& core = call.engine().core();
  call.reply(
      {{"deleted", core.with_cube(cube_of(call), [&](const auto& /*project*/, const engine::Cube& cube) {
          return engine::delete_segments(core.home(), cube, range);
        })}});
}

void set_enabled(Call& call, bool enabled) {
  call.engine().set_enabled(cube_of(call), enabled);
  show_cube(call);
}

void purge(Call& call) {
  call.engine().purge_cube(cube_of(call));
  show_cube(call);
}

void clone(Call& call) {
  const std::string name = required_text_field(call.body(), "name");
  definitions_of(call).clone(call.project(), engine::kCubeKind, call.path("cube"), name);
  reply_cube(call, name, kCreated);
}

void verify(Call& call) {
  call.caller().require_no_rules(call.project(), "verify cubes");
  const engine::VerifyReport report = call.engine().verify(cube_of(call), call.control());
  call.reply({{"segments", report.segments},
              {"compared", report.compared},
              {"problems", report.problems},
              {"warnings", report.warnings}});
}

}  // namespace

void add_cube_routes(Routes& routes) {
  const auto add = [&](Role role, Method method, const std::string& ending, Route route) {
    route.method = method;
    route.pattern = "/api/projects/{project}/cubes" + ending;
    route.permission = needs(role, project_in_path());
    routes.add(std::move(route));
  };
  using enum Method;
  routes.begin_group("Cubes");
  add(Role::kQuery, kGet, "",
      {.summary = "List the cubes", .reply = fmt::format("[{}]", kCube), .handler = list_cubes});
  add(Role::kQuery, kGet, "/{cube}",
      {.summary = "Show a cube's status and size", .reply = kCube, .handler = show_cube});
  add(Role::kManagement, kPatch, "/{cube}",
      {.summary = "Change a cube's description", .body = kDescriptionExample, .handler = [](Call& call) {
         set_description(call, engine::kCubeKind, call.path("cube"));
       }});
  add(Role::kManagement, kDelete, "/{cube}",
      {.summary = "Drop a cube, and cancel its jobs",
       .handler = [](Call& call) { call.engine().drop_cube(cube_of(call)); }});
  add(Role::kManagement, kPost, "/{cube}/enable",
      {.summary = "Let a cube answer queries", .reply = kCube, .handler = [](Call& call) {
         set_enabled(call, true);
       }});
  add(Role::kManagement, kPost, "/{cube}/disable",
      {.summary = "Keep a cube from answering queries", .reply = kCube, .handler = [](Call& call) {
         set_enabled(call, false);
       }});
  add(Role::kManagement, kPost, "/{cube}/clone",
      {.summary = "Copy a cube, without its segments",
       .body = R"({"name":"copy"})",
       .reply = kCube,
       .handler = clone});
  add(Role::kOperation, kPost, "/{cube}/purge",
      {.summary = "Delete every segment", .reply = kCube, .handler = purge});
  add(Role::kOperation, kPost, "/{cube}/verify",
      {.summary = "Check the checksums, and compare answers with the source",
       .reply = R"({"segments":3,"compared":3,"problems":["..."],"warnings":["..."]})",
       .handler = verify});
  add(Role::kQuery, kGet, "/{cube}/segments",
      {.summary = "List the segments and gaps, and why any segment is stale",
       .parameters = {{"check", "Whether to compare the segments with the source, as is the default",
                       "boolean"}},
       .reply = kSegments,
       .handler = list_segments});
  add(Role::kOperation, kDelete, "/{cube}/segments",
      {.summary = "Delete the segments that lie wholly inside a range",
       .parameters = {{"from", "The range's start, such as 2024-01-31"},
                      {"to", "The first time after the range"}},
       .reply = R"({"deleted":["20240101000000_20240102000000"]})",
       .handler = delete_range});
  add(Role::kOperation, kDelete, "/{cube}/segments/{segment}",
      {.summary = "Delete one segment",
       .handler = [](Call& call) { call.engine().delete_segment(cube_of(call), call.path("segment")); }});
  for (const auto& [kind, summary] :
       {std::pair{JobKind::kBuild, "Queue a build of what is missing or stale in a range"},
        {JobKind::kRefresh, "Queue a rebuild of the segments that touch a range"},
        {JobKind::kMerge, "Queue a merge of the segments inside a range"}}) {
    add(Role::kOperation, kPost, fmt::format("/{{cube}}/{}", name_of(kind)),
        {.summary = summary,
         .body = R"({"from":"2024-01-01","to":"2024-01-02","force":false,"priority":0})",
         .reply = kQueuedJobExample,
         .handler = [wanted = kind](Call& call) { submit(call, wanted); }});
  }
}

}  // namespace cubit::server::native
