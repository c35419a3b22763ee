#include <numeric>

#include "model/derived.hpp"
#include "query/matched.hpp"

namespace cubit::query {
namespace {

std::uint64_t dimensions_read(const Match& match) {
  std::uint64_t dimensions = 0;
  const auto add = [&](const CellExpr& expr) { dimensions |= expr.dimensions; };
  for (const auto* list : {&match.filters, &match.groups, &match.outside_conditions}) {
    std::ranges::for_each(*list, add);
  }
  match.for_each_operand(add);
  return dimensions;
}

}  // namespace

std::vector<const Measure*> estimates_used(const Match& match) {
  std::vector<const Measure*> measures;
  for (const MatchedCall& call : match.calls) {
    if (call.recipe.stands_in) {
      measures.push_back(call.recipe.measure);
    }
  }
  return measures;
}

BoundCube smallest_cube(const Match& match) {
  const BoundCube& whole = *match.cube;
  std::vector<int> kept_as(whole.model.nodes.size(), -1);
  const auto renumber = [&](const BoundExpr& expr) { return renumbered(expr, kept_as); };

  BoundCube cube{.name = whole.name, .model = {.name = whole.model.name}};
  for (int node = 0; node < static_cast<int>(kept_as.size()); ++node) {
    if (node == 0 || std::ranges::find(match.joins, node, &MatchedJoin::node) != match.joins.end()) {
      kept_as[node] = static_cast<int>(cube.model.nodes.size());
      ModelNode& kept = cube.model.nodes.emplace_back(whole.model.nodes[node]);
      kept.parent = node == 0 ? -1 : kept_as[kept.parent];
      for (JoinKey& key : kept.keys) {
        key = {renumber(key.foreign), renumber(key.primary)};
      }
    }
  }
  if (match.has_model_filter) {
    std::ranges::transform(whole.model.filter, std::back_inserter(cube.model.filter), renumber);
  }
  for (std::uint64_t rest = dimensions_read(match); rest != 0; rest &= rest - 1) {
    const Dimension& dimension = whole.dimensions[std::countr_zero(rest)];
    cube.dimensions.push_back({dimension.name, renumber(dimension.expr)});
  }
  for (const Measure* measure : std::span(match.measures).subspan(1)) {
    Measure& kept = cube.measures.emplace_back(*measure);
    std::ranges::transform(kept.arguments, kept.arguments.begin(), renumber);
  }
  Cuboid& all = cube.cuboids.emplace_back(cube.dimensions.size());
  std::iota(all.begin(), all.end(), 0);
  return cube;
}

}  // namespace cubit::query
