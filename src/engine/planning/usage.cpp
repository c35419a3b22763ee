#include "engine/planning/usage.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "catalog/history.hpp"

namespace cubit::engine {
namespace {

constexpr double kHalfLife = 14 * 86'400'000.0;

/// The first dimension that is made of the partition column alone, if there is one.
advisor::Mask time_dimension(const Cube& cube) {
  const std::vector<Dimension>& dimensions = cube.bound().dimensions;
  const auto found = std::ranges::find_if(dimensions, [&](const Dimension& dimension) {
    const std::vector<BoundColumn>& read = dimension.expr.columns;
    return cube.model->partitioning && read.size() == 1 && read.front().node == 0 &&
           same_name(read.front().name, cube.model->partitioning->columns().front());
  });
  return found == dimensions.end() ? 0 : advisor::bit(found - dimensions.begin());
}

}  // namespace

Usage read_usage(Home& home, const Cube& cube) {
  std::map<std::string_view, std::uint16_t> by_meaning;
  for (const Dimension& dimension : cube.bound().dimensions) {
    by_meaning.emplace(dimension.expr.meaning, by_meaning.size());
  }
  const auto key_of = [&](const std::vector<std::string>& meanings) {
    Cuboid key;
    for (const std::string& meaning : meanings) {
      if (const auto found = by_meaning.find(meaning); found != by_meaning.end()) {
        key.push_back(found->second);
      }
    }
    return key;
  };
  const std::vector<catalog::QueryShape> shapes =
      home.catalog().read([&](catalog::Reader& reader) { return catalog::query_shapes(reader, cube.key); });
  // Ages count from the last query, so that a cube's design outlasts a quiet season.
  const Time newest =
      shapes.empty() ? 0 : std::ranges::max_element(shapes, {}, &catalog::QueryShape::day)->day;
  Usage usage;
  for (const catalog::QueryShape& shape : shapes) {
    advisor::Demand demand{advisor::mask_of(key_of(shape.grouped)), advisor::mask_of(key_of(shape.equal)),
                           advisor::mask_of(key_of(shape.ranged)), static_cast<double>(shape.queries)};
    usage.counted.push_back(demand);
    demand.weight *= std::exp2(static_cast<double>(shape.day - newest) / kHalfLife);
    usage.recent.push_back(demand);
    usage.queries += shape.queries;
    if (shape.missed) {
      usage.missed += shape.queries;
      continue;
    }
    const Cuboid read = key_of(shape.cuboid);
    Usage::Hits& hits = usage.hits[read];
    hits.all += shape.queries;
    hits.exact += advisor::mask_of(read) == demand.needed() ? shape.queries : 0;
  }
  return usage;
}

std::vector<advisor::Demand> expected_workload(const Cube& cube, const Usage& usage) {
  return advisor::expected_workload(usage.recent, advisor::first_dimensions(cube.bound().dimensions.size()),
                                    time_dimension(cube));
}

}  // namespace cubit::engine
