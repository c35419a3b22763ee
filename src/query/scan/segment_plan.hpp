#pragma once

#include <memory>
#include <unordered_map>
#include <variant>
#include <vector>

#include "query/scan/cuboid_choice.hpp"
#include "query/scan/grouping.hpp"
#include "query/scan/value_list.hpp"
#include "storage/segment.hpp"

namespace cubit::query {

struct SegmentPlan {
  std::shared_ptr<const Segment> segment;
  std::vector<CodeFilter> filters;
  std::vector<std::size_t> states;  ///< The segment's index of each of Match::states.

  /// One for each grouping set; none if no row of the segment can pass.
  std::vector<CuboidChoice> choices;
  std::string_view name;  ///< As CubeScan::add got it.
};

/// Plans segments from the values that they really hold. It must outlive its plans.
class SegmentPlanner {
 public:
  SegmentPlanner(const ScanContext& context, std::span<const Grouping> groupings);

  std::variant<SegmentPlan, Miss> plan(std::shared_ptr<const Segment> segment);

 private:
  /// The query's conjuncts on one dimension, or an inner join's demand that its flag be true.
  struct DimensionFilter {
    std::string_view meaning;
    std::string name;
    std::vector<const CellExpr*> conjuncts;
    std::unordered_map<std::uint64_t, CodeSet> by_dictionary;
  };

  const CodeSet& passing(DimensionFilter& filter, const storage::Dictionary& dictionary) const;
  std::optional<Miss> check_rows(const Segment& segment) const;
  std::optional<Miss> add_choice(const Grouping& grouping, SegmentPlan& plan);
  Miss no_cuboid(const Grouping& grouping, const SegmentPlan& plan) const;

  const ScanContext& context_;
  std::span<const Grouping> groupings_;
  std::vector<DimensionFilter> filters_;
  std::deque<CodeSet> implied_filters_;
};

/// The names that the cube gives some of a segment's dimensions; hidden ones are left out.
std::vector<std::string> dimension_names(const BoundCube& cube, const Segment& segment,
                                         std::span<const std::uint32_t> dimensions);

}  // namespace cubit::query
