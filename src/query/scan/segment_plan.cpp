#include "query/scan/segment_plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "query/scan/filter_codes.hpp"

namespace cubit::query {
namespace {

Miss built_without(std::string_view what) {
  return {fmt::format("a segment was built without {}", what), "run `cubit build`"};
}

/// Filters on the leading dimensions of a key leave runs of cells, each of which costs at least a block.
/// Later dimensions leave fewer cells in more runs, so this takes the best prefix.
double cells_after_seeking(const Segment& segment, const storage::StoredCuboid& cuboid,
                           std::span<const CodeFilter> filters) {
  auto cells = static_cast<double>(cuboid.cells());
  double best = cells;
  double prefixes = 1;
  for (const std::uint32_t dimension : cuboid.dimensions()) {
    const auto values = static_cast<double>(segment.dimensions()[dimension].size());
    const auto filter = std::ranges::find(filters, dimension, &CodeFilter::dimension);
    if (filter == filters.end()) {
      prefixes *= values;
    } else {
      const auto passing = static_cast<double>(filter->codes->size());
      cells *= passing / values;
      best =
          std::min(best, cells + prefixes * static_cast<double>(filter->codes->ranges().size() * kBlockSize));
      prefixes *= passing;
    }
  }
  return best;
}

}  // namespace

SegmentPlanner::SegmentPlanner(const ScanContext& context, std::span<const Grouping> groupings)
    : context_(context), groupings_(groupings) {
  const Match& match = context.match;
  for (const CellExpr& conjunct : match.filters) {
    if (const std::optional<std::size_t> index = conjunct.only_dimension()) {
      const Dimension& dimension = match.cube->dimensions[*index];
      const auto known = std::ranges::find(filters_, dimension.expr.meaning, &DimensionFilter::meaning);
      DimensionFilter& filter =
          known != filters_.end()
              ? *known
              : filters_.emplace_back(DimensionFilter{dimension.expr.meaning, dimension.name});
      filter.conjuncts.push_back(&conjunct);
    }
  }
  for (const MatchedJoin& join : match.joins) {
    if (join.inner) {
      filters_.push_back({join.flag, match.cube->model.nodes[join.node].alias});
    }
  }
}

const CodeSet& SegmentPlanner::passing(DimensionFilter& filter, const storage::Dictionary& dictionary) const {
  if (const auto known = filter.by_dictionary.find(dictionary.content_hash());
      known != filter.by_dictionary.end()) {
    return known->second;
  }
  CodeSet codes(
      {{filter.conjuncts.empty() ? dictionary.lower_bound(std::int64_t{1}) : 0, dictionary.size()}});
  for (const CellExpr* conjunct : filter.conjuncts) {
    codes = codes.intersect(passing_codes(*conjunct, dictionary, context_));
  }
  return filter.by_dictionary.emplace(dictionary.content_hash(), std::move(codes)).first->second;
}

std::variant<SegmentPlan, Miss> SegmentPlanner::plan(std::shared_ptr<const Segment> segment_pointer) {
  const Match& match = context_.match;
  SegmentPlan plan{std::move(segment_pointer)};
  const Segment& segment = *plan.segment;
  if (segment.source().dropped_rows && !match.has_model_filter) {
    std::vector<std::string> conjuncts;
    std::ranges::transform(match.cube->model.filter, std::back_inserter(conjuncts), &BoundExpr::sql);
    return Miss{fmt::format("the model keeps only the rows where {}, and the query does not say the same",
                            join(conjuncts, " AND ")),
                "add that condition to the query, or make it a dimension in place of the model's filter"};
  }
  if (segment.source_rows() == 0) {
    return plan;
  }
  for (const MatchedJoin& join : match.joins) {
    if (!segment.find_dimension(join.flag)) {
      return built_without("the join with " + match.cube->model.nodes[join.node].alias);
    }
  }
  std::optional<Miss> miss;
  for (DimensionFilter& filter : filters_) {
    const std::optional<std::size_t> dimension = segment.find_dimension(filter.meaning);
    if (!dimension) {
      miss = built_without("dimension " + filter.name);
      continue;
    }
    const storage::Dictionary& dictionary = segment.dimensions()[*dimension];
    const CodeSet& codes = passing(filter, dictionary);
    if (codes.empty()) {
      return plan;
    }
    if (codes.size() < dictionary.size()) {
      plan.filters.push_back({*dimension, &codes});
    }
  }
  for (std::size_t state = 0; state < match.states.size() && !miss; ++state) {
    if (const std::optional<std::size_t> stored = segment.find_state(match.states[state])) {
      plan.states.push_back(*stored);
    } else {
      miss = built_without("measure " + match.measures[state]->name);
    }
  }
  for (const Grouping& grouping : groupings_) {
    miss = miss ? miss : choose_cuboid(grouping, plan);
  }
  if (miss) {
    return *miss;
  }
  return plan;
}

std::optional<Miss> SegmentPlanner::choose_cuboid(const Grouping& grouping, SegmentPlan& plan) const {
  const Segment& segment = *plan.segment;
  CuboidChoice choice{nullptr};
  storage::DimensionSet needed;
  for (const ScanKey& key : grouping.keys) {
    const Dimension& dimension = context_.match.cube->dimensions[key.dimension];
    const std::optional<std::size_t> stored = segment.find_dimension(dimension.expr.meaning);
    if (!stored) {
      return built_without("dimension " + dimension.name);
    }
    choice.key_dimensions.push_back(*stored);
    // A dimension with one value in this segment need not be in the cuboid.
    if (segment.dimensions()[*stored].size() > 1) {
      needed.add(*stored);
    }
  }
  for (const CodeFilter& filter : plan.filters) {
    needed.add(filter.dimension);
  }
  for (const storage::StoredCuboid& cuboid : segment.cuboids()) {
    if (cuboid.covers(needed)) {
      const double cost = cells_after_seeking(segment, cuboid, plan.filters);
      if (choice.cuboid == nullptr || cost < choice.cost) {
        choice.cuboid = &cuboid;
        choice.cost = cost;
      }
      // Those that follow are larger, and only seeking could make up for that.
      if (plan.filters.empty() || choice.cost <= kBlockSize) {
        break;
      }
    }
  }
  if (choice.cuboid == nullptr) {
    return no_cuboid(grouping, plan);
  }
  plan.choices.push_back(std::move(choice));
  return std::nullopt;
}

Miss SegmentPlanner::no_cuboid(const Grouping& grouping, const SegmentPlan& plan) const {
  const BoundCube& cube = *context_.match.cube;
  std::vector<std::uint32_t> filtered(plan.filters.size());
  std::ranges::transform(plan.filters, filtered.begin(), &CodeFilter::dimension);
  std::vector<std::string> names = dimension_names(cube, *plan.segment, filtered);
  for (const ScanKey& key : grouping.keys) {
    if (const std::string& name = cube.dimensions[key.dimension].name;
        std::ranges::find(names, name) == names.end()) {
      names.push_back(name);
    }
  }
  return {fmt::format("no built cuboid has all of {}", join(names, ", ")),
          fmt::format("add [{}] to the cube's cuboids, then run `cubit build`", join(names, ", "))};
}

std::vector<std::string> dimension_names(const BoundCube& cube, const Segment& segment,
                                         std::span<const std::uint32_t> dimensions) {
  std::vector<std::string> names;
  for (const std::uint32_t stored : dimensions) {
    for (const Dimension& dimension : cube.dimensions) {
      if (dimension.expr.meaning == segment.dimensions()[stored].meaning()) {
        names.push_back(dimension.name);
        break;
      }
    }
  }
  return names;
}

}  // namespace cubit::query
