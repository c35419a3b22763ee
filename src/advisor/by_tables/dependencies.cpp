#include "advisor/by_tables/dependencies.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "build/model_sql.hpp"

namespace cubit::advisor {
namespace {

constexpr double kRowsForDependencies = 100'000;
constexpr double kMostCuboidsWithoutCap = 128;

/// The hashes of each dimension's values in some rows.
class DimensionSample {
 public:
  DimensionSample(Profiler& profiler, const BoundCube& cube) {
    std::vector<std::string> selects;
    std::set<int> nodes;
    for (const ModelNode& node : cube.model.nodes) {
      nodes.insert(static_cast<int>(selects.size()));
      selects.push_back(profiler.source(node.table).select);
    }
    std::string hashes;
    for (const Dimension& dimension : cube.dimensions) {
      hashes += fmt::format("CAST(hash({}) >> 1 AS BIGINT), ", dimension.expr.sql);
    }
    const build::ModelSql model(cube.model, selects);
    rows_ = profiler.setting.database.query(
        fmt::format("SELECT {} FROM {}{}", hashes,
                    model.table(0, profiler.sample(cube.model.nodes.front().table, kRowsForDependencies)),
                    model.left_joins(0, nodes)),
        profiler.setting.control);
    for (std::size_t dimension = 0; dimension < cube.dimensions.size(); ++dimension) {
      values_.push_back(std::unordered_set<std::int64_t>(of(dimension).begin(), of(dimension).end()).size());
    }
  }

  std::size_t values(std::size_t dimension) const { return values_[dimension]; }

  /// Values that hardly repeat decide anything by chance, and a constant is decided by all.
  bool decides(std::size_t from, std::size_t to) const {
    if (values_[to] < 2 || 2 * values_[from] > rows_.row_count()) {
      return false;
    }
    std::unordered_map<std::int64_t, std::int64_t> decided;
    return std::ranges::equal(of(from), of(to), [&](std::int64_t cause, std::int64_t effect) {
      return decided.try_emplace(cause, effect).first->second == effect;
    });
  }

 private:
  std::span<const std::int64_t> of(std::size_t dimension) const {
    return rows_.values[dimension].values<std::int64_t>();
  }

  sql::Result rows_;
  std::vector<std::size_t> values_;
};

using Chains = std::vector<std::vector<std::size_t>>;

/// Puts each dimension at the end of the longest chain whose last it `follows`, or starts a chain with it.
template <class Follows>
Chains chain_up(const std::vector<std::size_t>& dimensions, Follows follows) {
  Chains chains;
  for (const std::size_t dimension : dimensions) {
    std::vector<std::size_t>* best = nullptr;
    for (std::vector<std::size_t>& chain : chains) {
      best = (best == nullptr || chain.size() > best->size()) && follows(dimension, chain.back()) ? &chain
                                                                                                  : best;
    }
    (best != nullptr ? *best : chains.emplace_back()).push_back(dimension);
  }
  return chains;
}

}  // namespace

void add_dependencies(Profiler& profiler, const BoundCube& cube, CubeDesign& design) {
  if (design.dimensions.size() < 2) {
    return;
  }
  const DimensionSample sample(profiler, cube);
  std::vector<std::size_t> all(design.dimensions.size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::stable_sort(all, {}, [&](std::size_t dimension) { return sample.values(dimension); });
  const auto listed = [&](const std::vector<std::size_t>& chain, const char* reason) {
    ReasonedList list{.reason = reason};
    for (const std::size_t dimension : chain) {
      list.names.push_back(design.dimensions[dimension].text);
    }
    return list;
  };
  double cuboids = 1;
  std::vector<std::size_t> single;
  for (const auto& chain : chain_up(all, [&](std::size_t one, std::size_t other) {
         return sample.values(one) == sample.values(other) && sample.decides(one, other);
       })) {
    if (chain.size() == 1) {
      single.push_back(chain.front());
    } else {
      design.joints.push_back(listed(chain, "Each decides the others."));
      cuboids *= 2;
    }
  }
  for (const auto& chain : chain_up(
           single, [&](std::size_t finer, std::size_t coarser) { return sample.decides(finer, coarser); })) {
    if (chain.size() > 1) {
      design.hierarchies.push_back(listed(chain, "Each decides those before it."));
    }
    cuboids *= static_cast<double>(chain.size() + 1);
  }
  design.dimension_cap = cuboids > kMostCuboidsWithoutCap ? 2 : 0;
}

}  // namespace cubit::advisor
