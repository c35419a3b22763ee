#include "query/cube_scan.hpp"

#include "query/finish/finish.hpp"
#include "query/scan/separate_scans.hpp"

namespace cubit::query {
namespace {

std::vector<Grouping> groupings_of(const Match& match) {
  std::vector<Grouping> groupings;
  for (const std::vector<std::size_t>& set : match.aggregation->grouping_sets) {
    groupings.emplace_back(match, set);
  }
  return groupings;
}

}  // namespace

struct CubeScan::Impl {
  explicit Impl(ScanContext given)
      : context(std::move(given)), groupings(groupings_of(context.match)), planner(context, groupings) {}

  ScannedGroups scan(std::size_t set, std::span<const SegmentPlan* const> read, Control& control) {
    ScannedGroups scanned;
    if (read.empty()) {
      std::ranges::transform(context.match.states, std::back_inserter(scanned.groups.states), make_states);
      return scanned;
    }
    if (is_quicker_separately(read, set)) {
      std::vector<ScannedGroups> parts;
      for (const SegmentPlan* const& plan : read) {
        parts.push_back(scan(set, {&plan, 1}, control));
      }
      return unite(parts);
    }
    for (const ScanKey& key : groupings[set].keys) {
      scanned.domains.emplace_back(context, key, read, set, scanned.domains.size());
    }
    std::vector<CuboidScan> scans;
    scans.reserve(read.size());
    for (const SegmentPlan* plan : read) {
      cells_read.push_back(scans.emplace_back(*plan, set, scanned.domains).cells);
    }
    scanned.groups = accumulate(scans, scanned.domains, context.match.states, control);
    return scanned;
  }

  std::vector<Column> run_set(std::size_t set, std::span<const SegmentPlan* const> read, Control& control) {
    auto [domains, groups] = scan(set, read, control);
    return finish(context, groupings[set], domains, std::move(groups), control);
  }

  ScanContext context;
  std::vector<Grouping> groupings;
  SegmentPlanner planner;
  std::vector<SegmentPlan> plans;

  /// By grouping set, then by segment that is not skipped.
  std::vector<std::uint64_t> cells_read;
};

CubeScan::CubeScan(const Match& match, sql::Evaluator& evaluator, CodeCache& cache, LookupCopies copies)
    : impl_(std::make_unique<Impl>(ScanContext{match, evaluator, cache, std::move(copies)})) {}

CubeScan::~CubeScan() = default;

std::optional<Miss> CubeScan::add(std::shared_ptr<const Segment> segment) {
  std::variant<SegmentPlan, Miss> plan = impl_->planner.plan(std::move(segment));
  if (Miss* miss = std::get_if<Miss>(&plan)) {
    return std::move(*miss);
  }
  impl_->plans.push_back(std::get<SegmentPlan>(std::move(plan)));
  return std::nullopt;
}

double CubeScan::cost() const {
  double cells = 0;
  for (const SegmentPlan& plan : impl_->plans) {
    for (const CuboidChoice& choice : plan.choices) {
      cells += choice.cost;
    }
  }
  return cells;
}

std::vector<Column> CubeScan::run(Control& control) {
  std::vector<const SegmentPlan*> read;
  const auto segments = std::make_shared<std::vector<std::shared_ptr<const Segment>>>();
  for (const SegmentPlan& plan : impl_->plans) {
    if (!plan.choices.empty()) {
      read.push_back(&plan);
      segments->push_back(plan.segment);
    }
  }
  std::vector<Column> result = impl_->run_set(0, read, control);
  for (std::size_t set = 1; set < impl_->groupings.size(); ++set) {
    const std::vector<Column> more = impl_->run_set(set, read, control);
    for (std::size_t column = 0; column < more.size(); ++column) {
      result[column].append(more[column], Rows::range(0, more[column].size()));
    }
  }
  for (Column& column : result) {
    column.keep_alive(segments);
  }
  return result;
}

std::vector<SegmentRead> CubeScan::reads() const {
  std::vector<SegmentRead> reads;
  auto cells_read = impl_->cells_read.begin();
  for (std::size_t set = 0; set < impl_->groupings.size(); ++set) {
    for (const SegmentPlan& plan : impl_->plans) {
      SegmentRead& read = reads.emplace_back(SegmentRead{plan.segment.get(), plan.choices.empty()});
      if (!read.skipped) {
        const storage::StoredCuboid& cuboid = *plan.choices[set].cuboid;
        read.cuboid = dimension_names(*impl_->context.match.cube, *plan.segment, cuboid.dimensions());
        read.cuboid_cells = cuboid.cells();
        read.cells_read = *cells_read++;
      }
    }
  }
  return reads;
}

}  // namespace cubit::query
