#include "query/scan/cuboid_choice.hpp"

#include <cmath>

#include "query/scan/seek_cost.hpp"

namespace cubit::query {
namespace {

/// Reading this many cells takes about as long as looking for dependencies.
constexpr double kCheapCells = 1 << 15;

/// A dependency is proved once for all queries, so it may cost more than the one in hand would.
constexpr double kProofCells = 1 << 20;

double cells_after_seeking(const Segment& segment, const storage::StoredCuboid& cuboid,
                           std::span<const CodeFilter> filters) {
  SeekCost cost(static_cast<double>(cuboid.cells()));
  for (const std::uint32_t dimension : cuboid.dimensions()) {
    const auto values = static_cast<double>(segment.dimensions()[dimension].size());
    const auto filter = std::ranges::find(filters, dimension, &CodeFilter::dimension);
    if (filter == filters.end()) {
      cost.add_unfiltered(values);
    } else {
      cost.add_filtered(values, static_cast<double>(filter->codes->size()),
                        static_cast<double>(filter->codes->ranges().size()));
    }
  }
  return cost.cells();
}

class Chooser {
 public:
  Chooser(const Segment& segment, std::span<const std::size_t> keys, std::span<const CodeFilter> filters)
      : segment_(segment), keys_(keys), given_(filters), filters_(filters.begin(), filters.end()) {
    for (const CodeFilter& filter : filters) {
      needed_.push_back(filter.dimension);
    }
    std::ranges::copy_if(keys, std::back_inserter(needed_), [&](std::size_t key) { return size(key) > 1; });
  }

  std::optional<CuboidChoice> run(std::deque<CodeSet>& code_sets) {
    const storage::DimensionSet needed(needed_);
    consider([&](const storage::StoredCuboid& cuboid) { return cuboid.covers(needed); });
    if (cost_ > kCheapCells) {
      find_dependencies(code_sets);
      consider([&](const storage::StoredCuboid& cuboid) {
        return std::ranges::all_of(
            needed_, [&](std::size_t dimension) { return source_in(cuboid, dimension).field.has_value(); });
      });
    }
    if (best_ == nullptr) {
      return std::nullopt;
    }
    CuboidChoice choice{.cuboid = best_, .cost = cost_};
    std::ranges::copy_if(filters_, std::back_inserter(choice.filters), [&](const CodeFilter& filter) {
      return best_->field_of(filter.dimension).has_value();
    });
    for (const std::size_t key : keys_) {
      choice.keys.push_back(source_in(*best_, key));
    }
    return choice;
  }

 private:
  struct Dependency {
    std::size_t from;
    std::size_t to;
    const Buffer<std::uint32_t>* table;
  };

  std::uint32_t size(std::size_t dimension) const { return segment_.dimensions()[dimension].size(); }

  template <class Serves>
  void consider(Serves serves) {
    for (const storage::StoredCuboid& cuboid : segment_.cuboids()) {
      if (!serves(cuboid)) {
        continue;
      }
      if (const double cost = cells_after_seeking(segment_, cuboid, filters_); cost < cost_) {
        best_ = &cuboid;
        cost_ = cost;
      }
      // Those that follow are larger, and only seeking could make up for that.
      if (filters_.empty() || cost_ <= kBlockSize) {
        return;
      }
    }
  }

  KeySource source_in(const storage::StoredCuboid& cuboid, std::size_t dimension) const {
    KeySource source{dimension, cuboid.field_of(dimension)};
    for (const auto& [from, to, table] : dependencies_) {
      if (!source.field && to == dimension && (source.field = cuboid.field_of(from))) {
        source.decided = table->data();
      }
    }
    return source;
  }

  void find_dependencies(std::deque<CodeSet>& code_sets) {
    const double max_cells = std::max(cost_, kProofCells);
    const storage::Dependencies& known = segment_.dependencies();
    for (const std::size_t other : segment_.cuboid_dimensions()) {
      // Carrying a filter over takes a pass over the dictionary.
      if (size(other) <= 1 || size(other) > cost_ / 4) {
        continue;
      }
      for (const std::size_t dimension : needed_) {
        const auto filter = std::ranges::find(given_, dimension, &CodeFilter::dimension);
        if (const Buffer<std::uint32_t>* table = known.find(other, dimension, max_cells)) {
          dependencies_.push_back({other, dimension, table});
          if (filter != given_.end()) {
            narrow(other, filter->codes->sources(*table), code_sets);
          }
        } else if (filter != given_.end() && (table = known.find(dimension, other, max_cells)) != nullptr) {
          narrow(other, filter->codes->results(*table), code_sets);
        }
      }
    }
  }

  void narrow(std::size_t dimension, CodeSet codes, std::deque<CodeSet>& code_sets) {
    const auto filter = std::ranges::find(filters_, dimension, &CodeFilter::dimension);
    if (filter != filters_.end()) {
      filter->codes = &code_sets.emplace_back(filter->codes->intersect(codes));
    } else if (codes.size() < size(dimension)) {
      filters_.push_back({dimension, &code_sets.emplace_back(std::move(codes))});
    }
  }

  const Segment& segment_;
  std::span<const std::size_t> keys_;
  std::span<const CodeFilter> given_;
  std::vector<std::uint32_t> needed_;

  /// Those given, and what they imply of other dimensions.
  std::vector<CodeFilter> filters_;
  std::vector<Dependency> dependencies_;
  const storage::StoredCuboid* best_ = nullptr;
  double cost_ = HUGE_VAL;
};

}  // namespace

std::optional<CuboidChoice> choose_cuboid(const Segment& segment, std::span<const std::size_t> keys,
                                          std::span<const CodeFilter> filters,
                                          std::deque<CodeSet>& code_sets) {
  return Chooser(segment, keys, filters).run(code_sets);
}

}  // namespace cubit::query
