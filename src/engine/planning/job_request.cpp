#include "engine/planning/job_request.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "engine/planning/tree.hpp"
#include "model/lattice.hpp"

namespace cubit::engine {
namespace {

using advisor::Mask;

Cuboid key_named(const Cube& cube, const std::vector<std::string>& known,
                 const std::vector<std::string>& names) {
  Cuboid key;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) {
      throw UserError(ErrorCode::kInvalidArgument, "Cube {} has no dimension '{}'.{}", cube.name(), name,
                      suggestion(name, known));
    }
    if (std::ranges::count(key, found - known.begin()) > 0) {
      throw UserError(ErrorCode::kInvalidArgument, "'{}' is in one cuboid twice. Remove one.", name);
    }
    key.push_back(found - known.begin());
  }
  return key;
}

}  // namespace

std::string to_job_request(const OptimizeRequest& request) {
  nlohmann::json json = {
      {"budget", request.budget}, {"keeps_key_orders", request.keeps_key_orders}, {"reset", request.reset}};
  if (request.cuboids) {
    json["cuboids"] = *request.cuboids;
  }
  return json.dump();
}

OptimizeRequest from_job_request(const std::string& text) {
  const nlohmann::json json = nlohmann::json::parse(text.empty() ? "{}" : text);
  OptimizeRequest request{.budget = json.value("budget", std::uint64_t{0}),
                          .keeps_key_orders = json.value("keeps_key_orders", true),
                          .reset = json.value("reset", false)};
  if (json.contains("cuboids")) {
    json["cuboids"].get_to(request.cuboids.emplace());
  }
  return request;
}

std::vector<Cuboid> checked_cuboids(const Cube& cube, const CuboidRules& rules,
                                    const std::vector<std::vector<std::string>>& named) {
  if (named.size() > kMaxCuboids) {
    throw UserError(ErrorCode::kLimitExceeded, "A cube may have {} cuboids. List fewer.",
                    with_commas(kMaxCuboids));
  }
  const std::vector<std::string> known = dimension_names(cube.bound());
  const std::vector<Mask> roots = advisor::masks_of(advisor::roots_of(cube.bound().cuboids));
  const std::set<Cuboid> current(cube.bound().cuboids.begin(), cube.bound().cuboids.end());
  std::vector<Cuboid> cuboids = rules.pinned;
  std::set<Cuboid> listed(cuboids.begin(), cuboids.end());
  for (const std::vector<std::string>& names : named) {
    Cuboid key = key_named(cube, known, names);
    const Mask dimensions = advisor::mask_of(key);
    if (!current.contains(key) && std::ranges::count(rules.excluded, dimensions) > 0) {
      throw UserError(ErrorCode::kInvalidArgument,
                      "[{}] is among the exclude_cuboids of cube {}. Leave it out.", join(names, ", "),
                      cube.name());
    }
    if (std::ranges::none_of(roots, [&](Mask root) { return advisor::covers(root, dimensions); })) {
      throw UserError(
          ErrorCode::kInvalidArgument,
          "No cuboid of cube {0} covers [{1}], so only the source can give it. Add it to the cube's "
          "cuboids, then run 'cubit build {0}'.",
          cube.name(), join(names, ", "));
    }
    if (listed.insert(key).second) {
      cuboids.push_back(std::move(key));
    }
  }
  const std::vector<Mask> present = advisor::masks_of(cuboids);
  for (const Mask root : roots) {
    if (std::ranges::count(present, root) == 0) {
      throw UserError(ErrorCode::kInvalidArgument,
                      "The cuboids must include [{}]: it is a base cuboid, which no other could give again.",
                      join(dimension_names(cube.bound(), advisor::dimensions_of(root)), ", "));
    }
  }
  return cuboids;
}

}  // namespace cubit::engine
