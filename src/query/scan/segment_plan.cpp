#include "query/scan/segment_plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "query/scan/filter_codes.hpp"

namespace cubit::query {
namespace {

Miss built_without(std::string_view what) {
  return {fmt::format("a segment was built without {}", what), "run `cubit build`"};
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

/// Whether the segment holds each row that the query asks about just once.
std::optional<Miss> SegmentPlanner::check_rows(const Segment& segment) const {
  const Match& match = context_.match;
  const BoundModel& model = match.cube->model;
  if (segment.source().dropped_rows && !match.has_model_filter) {
    std::vector<std::string> conjuncts;
    std::ranges::transform(model.filter, std::back_inserter(conjuncts), &BoundExpr::sql);
    return Miss{fmt::format("the model keeps only the rows where {}, and the query does not say the same",
                            join(conjuncts, " AND ")),
                "add that condition to the query, or make it a dimension in place of the model's filter"};
  }
  for (const storage::RepeatingJoin& repeating : segment.source().repeating_joins) {
    const auto node = std::ranges::find(model.nodes, repeating.join, &ModelNode::meaning);
    if (std::ranges::count(match.joins, node - model.nodes.begin(), &MatchedJoin::node) == 0) {
      return Miss{fmt::format("the one-to-many join with {} repeats fact rows, and the query lacks that join",
                              node == model.nodes.end() ? "a table" : node->alias),
                  "define a cube on a model without it"};
    }
  }
  return std::nullopt;
}

std::variant<SegmentPlan, Miss> SegmentPlanner::plan(std::shared_ptr<const Segment> segment_pointer) {
  const Match& match = context_.match;
  SegmentPlan plan{std::move(segment_pointer)};
  const Segment& segment = *plan.segment;
  if (std::optional<Miss> miss = check_rows(segment)) {
    return *miss;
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
    miss = miss ? miss : add_choice(grouping, plan);
  }
  if (miss) {
    return *miss;
  }
  return plan;
}

std::optional<Miss> SegmentPlanner::add_choice(const Grouping& grouping, SegmentPlan& plan) {
  std::vector<std::size_t> keys;
  for (const ScanKey& key : grouping.keys) {
    const Dimension& dimension = context_.match.cube->dimensions[key.dimension];
    const std::optional<std::size_t> stored = plan.segment->find_dimension(dimension.expr.meaning);
    if (!stored) {
      return built_without("dimension " + dimension.name);
    }
    keys.push_back(*stored);
  }
  std::optional<CuboidChoice> choice = choose_cuboid(*plan.segment, keys, plan.filters, implied_filters_);
  if (!choice) {
    return no_cuboid(grouping, plan);
  }
  plan.choices.push_back(std::move(*choice));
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
