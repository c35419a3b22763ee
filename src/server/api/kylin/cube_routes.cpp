#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/streams/hooks.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::kylin_api {
namespace {

using engine::Role;

/// The cube that the path names, as it is now.
struct Found {
  explicit Found(Call& call)
      : project(overview_of(call)), cube(project.cube(call.path("cube"))), state(project.state(cube)) {}

  engine::CubeName name() const { return {cube.name(), project.name()}; }

  /// By its name or its uuid. While it is being replaced, that is the one in the making.
  const engine::SegmentState& segment(const std::string& wanted) const {
    const auto found = std::find_if(state.segments.rbegin(), state.segments.rend(), [&](const auto& one) {
      return same_name(one.name, wanted) || segment_uuid(cube.key, one.range) == wanted;
    });
    if (found == state.segments.rend()) {
      throw UserError(ErrorCode::kNotFound, "Cannot find segment '{}' of cube '{}'.", wanted, cube.name());
    }
    return *found;
  }

  engine::Overview project;
  const engine::Cube& cube;
  engine::CubeState state;
};

void show_cube(Call& call) {
  const engine::Overview project = overview_of(call);
  call.reply(cube_instance(project, project.cube(call.path("cube"))));
}

void list_cubes(Call& call) {
  const std::string part = lower_case(call.query("cubeName").value_or(""));
  const std::optional<std::string> model = call.query("modelName");
  std::vector<Json> cubes;
  for (const std::string& name : listed_projects(call)) {
    const engine::Overview project = overview_of(call, name);
    for (const engine::Cube* cube : project.cubes()) {
      if (cube->key.cube.find(part) != std::string::npos &&
          (!model || same_name(cube->definition.model.text, *model))) {
        cubes.push_back(cube_instance(project, *cube));
      }
    }
  }
  // Clients take the first match for the cube that they named.
  std::ranges::stable_sort(cubes, std::greater(), [&](const Json& cube) {
    return std::pair(same_name(cube["name"].get<std::string>(), part), cube["create_time_utc"].get<Time>());
  });
  reply_page(call, std::move(cubes));
}

void enable(Call& call) {
  const Found found(call);
  if (found.state.is_ready() || found.state.ready_segments == 0) {
    throw UserError(ErrorCode::kConflict, "Cube '{}' {}.", found.cube.name(),
                    found.state.is_ready() ? "is READY already" : "has no READY segment. Build it first");
  }
  call.engine().set_enabled(found.name(), true);
  show_cube(call);
}

void disable(Call& call) {
  const Found found(call);
  if (!found.state.is_ready()) {
    throw UserError(ErrorCode::kConflict, "Cube '{}' is DISABLED already.", found.cube.name());
  }
  call.engine().set_enabled(found.name(), false);
  show_cube(call);
}

void purge(Call& call) {
  const Found found(call);
  if (found.state.is_ready()) {
    throw UserError(ErrorCode::kConflict, "Cube '{}' is READY. Disable it before you purge it.",
                    found.cube.name());
  }
  call.engine().purge_cube(found.name());
  show_cube(call);
}

void delete_segment(Call& call) {
  const Found found(call);
  const engine::SegmentState& segment = found.segment(call.path("segment"));
  if (segment.job != 0) {
    throw UserError(ErrorCode::kConflict, "Job {} has that segment's range. Cancel it first.",
                    job_uuid(segment.job));
  }
  call.engine().delete_segment(found.name(), segment.name);
  show_cube(call);
}

void list_holes(Call& call) {
  const Found found(call);
  Json holes = Json::array();
  for (const TimeRange gap : found.state.gaps) {
    holes.push_back(segment_instance(
        found.cube, found.state, {engine::segment_name(found.cube, gap), gap, engine::SegmentStatus::kNew}));
  }
  call.reply(holes);
}

void show_sql(Call& call, bool of_segment) {
  const Found found(call);
  const TimeRange range = of_segment ? found.segment(call.path("segment")).range : TimeRange();
  call.reply({{"sql", found.project.flat_select(*found.cube.model, range)}});
}

void list_storage(Call& call) {
  const Found found(call);
  Json tables = Json::array();
  for (const engine::SegmentState& state : found.state.segments) {
    const Json segment = segment_instance(found.cube, found.state, state);
    tables.push_back({{"segmentName", segment["name"]},
                      {"segmentUUID", segment["uuid"]},
                      {"segmentStatus", segment["status"]},
                      {"tableName", segment["storage_location_identifier"]},
                      {"tableSize", state.bytes},
                      {"regionCount", 1},
                      {"dateRangeStart", segment["date_range_start"]},
                      {"dateRangeEnd", segment["date_range_end"]},
                      {"sourceOffsetStart", segment["source_offset_start"]},
                      {"sourceOffsetEnd", segment["source_offset_end"]},
                      {"sourceCount", state.rows}});
  }
  call.reply(tables);
}

void set_cost(Call& call) {
  const std::optional<std::int64_t> cost = call.query_integer("cost");
  if (!cost) {
    throw UserError(ErrorCode::kInvalidArgument, "The request has no cost. Add ?cost=NUMBER.");
  }
  definitions_of(call).label(call.project(), engine::kCubeKind, call.path("cube"),
                             [&](Labels& labels) { labels.cost = *cost; });
  show_cube(call);
}

void set_notify_list(Call& call) {
  const std::vector<std::string> list = list_field({{"The body", call.body()}}, "The body");
  definitions_of(call).label(call.project(), engine::kCubeKind, call.path("cube"),
                             [&](Labels& labels) { labels.notify_list = list; });
}

}  // namespace

void add_cube_routes(Routes& routes) {
  routes.begin_group("Kylin: cubes");
  routes.add({.pattern = "/kylin/api/cubes",
              .permission = signed_in(),
              .summary = "List cubes with their segments, newest first",
              .parameters = {kProjectName,
                             {"cubeName", "A part of the name"},
                             {"modelName", "Only this model's"},
                             kLimit,
                             kOffset},
              .reply = fmt::format("[{}]", kCubeExample),
              .handler = list_cubes});
  const auto add = [&](Role role, const std::string& ending, Route route) {
    route.pattern = "/kylin/api/cubes/{cube}" + ending;
    route.permission = needs(role, project_of_cube());
    route.parameters.push_back(kWhichProject);
    routes.add(std::move(route));
  };
  const auto action = [](const char* summary, void (*handler)(Call&)) {
    return Route{.method = Method::kPut,
                 .summary = summary,
                 .reply = kCubeExample,
                 .refusals = KylinRefusals::kAlways500,
                 .handler = handler};
  };
  add(Role::kQuery, "",
      {.summary = "Show a cube with its segments", .reply = kCubeExample, .handler = show_cube});
  add(Role::kManagement, "",
      {.method = Method::kDelete, .summary = "Drop a cube, and cancel its jobs", .handler = [](Call& call) {
         call.engine().drop_cube(cube_of(call));
       }});
  add(Role::kManagement, "/enable", action("Let a built cube answer queries", enable));
  add(Role::kManagement, "/disable", action("Keep a cube from answering queries", disable));
  add(Role::kOperation, "/purge", action("Delete the segments of a disabled cube", purge));
  for (const char* ending : {"/segs/{segment}", "/segs2/{segment}"}) {
    add(Role::kOperation, ending,
        {.method = Method::kDelete,
         .summary = "Delete a segment, by its name or its uuid",
         .reply = kCubeExample,
         .handler = delete_segment});
  }
  add(Role::kQuery, "/holes",
      {.summary = "List the gaps between segments",
       .reply = R"([{"date_range_start":1704067200000,"date_range_end":1704153600000}])",
       .handler = list_holes});
  add(Role::kQuery, "/sql",
      {.summary = "Show the SELECT of the joined rows",
       .reply = R"({"sql":"SELECT ..."})",
       .handler = [](Call& call) { show_sql(call, /*of_segment=*/false); }});
  add(Role::kQuery, "/segs/{segment}/sql",
      {.summary = "Show the SELECT of a segment's joined rows",
       .reply = R"({"sql":"SELECT ..."})",
       .handler = [](Call& call) { show_sql(call, /*of_segment=*/true); }});
  add(Role::kQuery, "/hbase",
      {.summary = "List what each segment stores",
       .reply = R"([{"segmentName":"FULL_BUILD","tableSize":421888,"sourceCount":10000}])",
       .handler = list_storage});
  add(Role::kManagement, "/cost",
      {.method = Method::kPut,
       .summary = "Set a cube's cost, which is only shown",
       .parameters = {{"cost", "The new cost", "integer"}},
       .reply = kCubeExample,
       .handler = set_cost});
  add(Role::kManagement, "/notify_list",
      {.method = Method::kPut,
       .summary = "Set a cube's notify list, which is only shown",
       .body = R"(["data@example.com"])",
       .handler = set_notify_list});
}

}  // namespace cubit::server::kylin_api
