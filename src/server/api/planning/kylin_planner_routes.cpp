#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/core.hpp"
#include "engine/jobs/job_queue.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/planning/facade.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

using engine::Role;

/// Kylin's id of a cuboid has a bit for each dimension, the last one lowest.
using CuboidId = std::uint64_t;

constexpr const char* kTree =
    R"({"root": {"cuboid_id": "7", "name": "111", "row_count": 900, "query_count": 4,
  "query_rate": 0.5, "exactly_match_count": 1, "existed": true, "children": []}})";

CuboidId id_of(const Cuboid& key, std::size_t dimensions) {
  CuboidId id = 0;
  for (const std::uint16_t dimension : key) {
    id |= CuboidId{1} << (dimensions - 1 - dimension);
  }
  return id;
}

/// Kylin has each set of dimensions once, and always a base cuboid at the root. So other key orders count as
/// the first, and a cube without a base gets one that does not exist.
Json tree_json(const engine::CuboidTree& tree, std::size_t dimensions, std::uint64_t queries) {
  if (tree.empty()) {
    return {{"root", nullptr}};
  }
  struct Node {
    engine::CuboidStatistics figures;
    std::set<CuboidId> children;
  };
  const CuboidId base = dimensions == 0 ? 0 : ~CuboidId{0} >> (kMaxDimensions - dimensions);
  std::map<CuboidId, Node> nodes = {{base, {}}};
  for (const engine::CuboidStatistics& cuboid : tree) {
    const CuboidId id = id_of(cuboid.key, dimensions);
    const auto [place, is_new] = nodes.try_emplace(id);
    engine::CuboidStatistics& sum = place->second.figures;
    sum = {.rows = cuboid.rows,
           .built = sum.built || cuboid.built,
           .hits = sum.hits + cuboid.hits,
           .exact_hits = sum.exact_hits + cuboid.exact_hits};
    if (is_new) {
      nodes[cuboid.parent ? id_of(tree[*cuboid.parent].key, dimensions) : base].children.insert(id);
    }
  }
  const auto json_of = [&](const auto& self, CuboidId id) -> Json {
    const auto& [figures, children] = nodes.at(id);
    Json json = {
        {"cuboid_id", std::to_string(id)},
        {"name", fmt::format("{:0{}b}", id, dimensions)},
        {"row_count", figures.rows},
        {"query_count", figures.hits},
        {"query_rate", queries == 0 ? 0 : static_cast<double>(figures.hits) / static_cast<double>(queries)},
        {"exactly_match_count", figures.exact_hits},
        {"existed", figures.built},
        {"children", Json::array()}};
    for (const CuboidId child : children) {
      json["children"].push_back(self(self, child));
    }
    return json;
  };
  return {{"root", json_of(json_of, base)}};
}

void get_current(Call& call) {
  const engine::CubeStatistics statistics = planning_of(call).built_statistics(cube_of(call), call.control());
  call.reply(tree_json(statistics.cuboids, statistics.dimensions.size(), statistics.queries));
}

void get_recommended(Call& call) {
  if (planning_of(call).built_statistics(cube_of(call), call.control()).source_rows == 0) {
    call.reply(tree_json({}, 0, 0));
    return;
  }
  const engine::Forecast forecast = planning_of(call).forecast(cube_of(call), 0, call.control());
  call.reply(tree_json(forecast.changes_anything() ? forecast.cuboids : engine::CuboidTree(),
                       forecast.dimensions.size(), forecast.queries));
}

/// Clients send ids as strings or as numbers.
std::set<CuboidId> ids_in(const Json& body, const std::string& name, std::size_t dimensions) {
  const Json listed = body.is_object() ? body.value(name, Json()) : Json();
  std::set<CuboidId> ids;
  for (const Json& item : listed) {
    const std::string text = item.is_string() ? item.get<std::string>() : to_text(item);
    CuboidId id = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
    if (error != std::errc() || end != text.data() + text.size() ||
        std::cmp_greater(std::bit_width(id), dimensions)) {
      throw UserError(ErrorCode::kInvalidArgument, "'{}' in '{}' is not the id of a cuboid of {} dimensions.",
                      text, name, dimensions);
    }
    ids.insert(id);
  }
  return ids;
}

/// `choose` is given the ids of the cuboids that the cube has now.
void submit(Call& call, const std::function<void(std::set<CuboidId>&, std::size_t dimensions)>& choose) {
  engine::Core& core = call.engine().core();
  const std::shared_ptr<const engine::Project> project = core.project(call.project());
  const engine::Cube& cube = project->cube(call.path("cube"));
  const std::vector<Dimension>& dimensions = cube.bound().dimensions;
  if (planning_of(call).built_statistics(cube_of(call), call.control()).segments == 0) {
    throw UserError(ErrorCode::kInvalidArgument, "Cube {} has no segment to optimize. Build it first.",
                    cube.name());
  }
  const std::vector<catalog::Job> busy =
      engine::JobQueue(core).list({.projects = {cube.key.project},
                                   .cube = cube.key.cube,
                                   .statuses = {catalog::JobStatus::kPending, catalog::JobStatus::kRunning}},
                                  {}, &call.caller());
  if (const auto other = std::ranges::find(busy, false, &catalog::Job::routine); other != busy.end()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Job {} is still to finish on cube {}. Optimize it afterwards.", other->id, cube.name());
  }
  std::set<CuboidId> ids;
  for (const Cuboid& key : cube.bound().cuboids) {
    ids.insert(id_of(key, dimensions.size()));
  }
  choose(ids, dimensions.size());
  engine::OptimizeRequest request{
      .cube = cube_of(call), .cuboids = std::vector<std::vector<std::string>>(), .keeps_key_orders = false};
  for (const CuboidId id : ids) {
    std::vector<std::string>& names = request.cuboids->emplace_back();
    for (std::size_t dimension = 0; dimension < dimensions.size(); ++dimension) {
      if ((id & id_of({static_cast<std::uint16_t>(dimension)}, dimensions.size())) != 0) {
        names.push_back(dimensions[dimension].name);
      }
    }
  }
  call.reply(kylin_api::job_instance(call, planning_of(call).submit(request)));
}

void optimize_to_list(Call& call) {
  submit(call, [&](std::set<CuboidId>& ids, std::size_t dimensions) {
    const bool has_base = std::cmp_equal(std::popcount(*ids.rbegin()), dimensions);
    ids = ids_in(call.body(), "cuboidsRecommend", dimensions);
    // The root that `tree_json` makes up comes back with the others.
    std::erase_if(ids,
                  [&](CuboidId id) { return !has_base && std::cmp_equal(std::popcount(id), dimensions); });
  });
}

void optimize_by_changes(Call& call) {
  submit(call, [&](std::set<CuboidId>& ids, std::size_t dimensions) {
    ids.merge(ids_in(call.body(), "cuboidsAdd", dimensions));
    for (const CuboidId id : ids_in(call.body(), "cuboidsDelete", dimensions)) {
      ids.erase(id);
    }
  });
}

}  // namespace

void add_kylin_planner_routes(Routes& routes) {
  routes.begin_group("Kylin's cube planner");
  routes.add({.pattern = "/kylin/api/cubes/{cube}/cuboids/current",
              .permission = needs(Role::kQuery, project_of_cube()),
              .summary = "The tree of built cuboids, with their rows and hits",
              .parameters = {kylin_api::kWhichProject},
              .reply = kTree,
              .handler = get_current});
  routes.add({.pattern = "/kylin/api/cubes/{cube}/cuboids/recommend",
              .permission = needs(Role::kOperation, project_of_cube()),
              .summary = "The tree that the planner would choose; its root is null if that is no change",
              .parameters = {kylin_api::kWhichProject},
              .reply = kTree,
              .handler = get_recommended});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/cubes/{cube}/optimize",
              .permission = needs(Role::kOperation, project_of_cube()),
              .summary = "Queue a job that gives the cube these cuboids",
              .parameters = {kylin_api::kWhichProject},
              .body = R"({"cuboidsRecommend": ["7", "5"]})",
              .reply = kylin_api::kJobExample,
              .handler = optimize_to_list});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/cubes/{cube}/optimize2",
              .permission = needs(Role::kOperation, project_of_cube()),
              .summary = "Queue a job that adds some cuboids and drops others",
              .parameters = {kylin_api::kWhichProject},
              .body = R"({"cuboidsAdd": ["3"], "cuboidsDelete": ["5"]})",
              .reply = kylin_api::kJobExample,
              .handler = optimize_by_changes});
}

}  // namespace cubit::server
