#include "query/cube_scan.hpp"

#include "base/parallel.hpp"
#include "query/finish/finish.hpp"
#include "query/scan/kept_scans.hpp"

namespace cubit::query {
namespace {

std::vector<Grouping> groupings_of(const Match& match) {
  std::vector<Grouping> groupings;
  for (const std::vector<std::size_t>& set : match.aggregation->grouping_sets) {
    groupings.emplace_back(match, set);
  }
  return groupings;
}

/// Whether the two read cuboids of the same dimensions.
bool read_alike(const SegmentPlan& left, const SegmentPlan& right, std::size_t set) {
  return std::ranges::equal(left.choices[set].cuboid->dimensions(), right.choices[set].cuboid->dimensions(),
                            [&](std::uint32_t one, std::uint32_t other) {
                              return left.segment->dimensions()[one].meaning() ==
                                     right.segment->dimensions()[other].meaning();
                            });
}

}  // namespace

struct CubeScan::Impl {
  explicit Impl(ScanContext given)
      : context(std::move(given)), groupings(groupings_of(context.match)), planner(context, groupings) {
    context.bounds_of = std::bind_front(&Impl::bounds_of, this);
  }

  Bounds bounds_of(std::size_t state) const {
    Bounds bounds;
    for (const SegmentPlan& plan : plans) {
      if (!plan.choices.empty()) {
        bounds.add(plan.segment->source().bounds_of(context.match.states[state]));
      }
    }
    return bounds;
  }

  using Plans = std::span<const SegmentPlan* const>;

  /// The part of a scan that needs the evaluator, and so the calling thread.
  std::vector<KeyDomain> domains_of(std::size_t set, Plans read) {
    std::vector<KeyDomain> domains;
    for (const ScanKey& key : groupings[set].keys) {
      domains.emplace_back(context, key, read, set, domains.size());
    }
    return domains;
  }

  Groups groups_of(std::size_t set, Plans read, std::span<const KeyDomain> domains, Control& control) {
    std::vector<CuboidScan> scans;
    scans.reserve(read.size());
    for (const SegmentPlan* plan : read) {
      cells_read[set][plan - plans.data()] = scans.emplace_back(*plan, set, domains).cells;
    }
    return accumulate(scans, domains, context.match.states, control);
  }

  ScannedGroups scan(std::size_t set, Plans read, Control& control) {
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
    scanned.domains = domains_of(set, read);
    scanned.groups = groups_of(set, read, scanned.domains, control);
    return scanned;
  }

  /// A part for each of `read`: from the store, or scanned and then kept there.
  std::vector<ScannedGroups> find_or_scan(std::size_t set, Plans read, ResultStore& store, Control& control) {
    std::vector<std::string> keys;
    for (const SegmentPlan* plan : read) {
      keys.push_back(scan_key(context, groupings[set], *plan));
    }
    const std::vector<ResultStore::Bytes> found = store.find(keys);
    std::vector<ScannedGroups> parts(read.size());
    std::vector<std::size_t> missing;
    for (std::size_t index = 0; index < read.size(); ++index) {
      if (found[index]) {
        parts[index] = load_groups(*found[index], context.match.states);
        owners->push_back(found[index]);
      } else {
        parts[index].domains = domains_of(set, read.subspan(index, 1));
        missing.push_back(index);
      }
    }
    parallel_for(missing.size(), [&](std::size_t task) {
      ScannedGroups& part = parts[missing[task]];
      part.groups = groups_of(set, read.subspan(missing[task], 1), part.domains, control);
      store.keep(keys[missing[task]], store_groups(part));
    });
    return parts;
  }

  ScannedGroups scan(std::size_t set, Plans read, ResultStore* store, Control& control) {
    std::vector<const SegmentPlan*> kept;
    std::vector<const SegmentPlan*> others;
    for (const SegmentPlan* plan : store == nullptr ? Plans() : read) {
      (is_worth_keeping(*plan, set, context.match.states) ? kept : others).push_back(plan);
    }
    if (kept.empty()) {
      return scan(set, read, control);
    }
    std::vector<ScannedGroups> parts = find_or_scan(set, kept, *store, control);
    if (!others.empty()) {
      parts.push_back(scan(set, others, control));
    }
    return unite(parts);
  }

  std::vector<Column> run_set(std::size_t set, Plans read, ResultStore* store, Control& control) {
    cells_read.emplace_back(plans.size());
    auto [domains, groups] = scan(set, read, store, control);
    return finish(context, groupings[set], domains, std::move(groups), control);
  }

  ScanContext context;
  std::vector<Grouping> groupings;
  SegmentPlanner planner;
  std::vector<SegmentPlan> plans;
  std::vector<std::vector<std::uint64_t>> cells_read;  ///< By grouping set, then by plan.

  /// What the result's strings may be views of.
  std::shared_ptr<std::vector<std::shared_ptr<const void>>> owners;
};

CubeScan::CubeScan(const Match& match, sql::Evaluator& evaluator, CodeCache& cache, LookupCopies copies)
    : impl_(std::make_unique<Impl>(ScanContext{match, evaluator, cache, std::move(copies)})) {}

CubeScan::~CubeScan() = default;

std::optional<Miss> CubeScan::add(std::shared_ptr<const Segment> segment, std::string_view name) {
  std::variant<SegmentPlan, Miss> plan = impl_->planner.plan(std::move(segment));
  if (Miss* miss = std::get_if<Miss>(&plan)) {
    return std::move(*miss);
  }
  impl_->plans.emplace_back(std::get<SegmentPlan>(std::move(plan))).name = name;
  return std::nullopt;
}

std::vector<std::string> CubeScan::names_to_read() const {
  std::vector<std::string> names;
  for (const SegmentPlan& plan : impl_->plans) {
    if (!plan.choices.empty()) {
      names.emplace_back(plan.name);
    }
  }
  return names;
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

std::vector<Column> CubeScan::run(Control& control, ResultStore* store) {
  std::vector<const SegmentPlan*> read;
  impl_->owners = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  for (const SegmentPlan& plan : impl_->plans) {
    if (!plan.choices.empty()) {
      read.push_back(&plan);
      impl_->owners->push_back(plan.segment);
    }
  }
  std::vector<Column> result = impl_->run_set(0, read, store, control);
  for (std::size_t set = 1; set < impl_->groupings.size(); ++set) {
    const std::vector<Column> more = impl_->run_set(set, read, store, control);
    for (std::size_t column = 0; column < more.size(); ++column) {
      result[column].append(more[column], Rows::range(0, more[column].size()));
    }
  }
  for (Column& column : result) {
    column.keep_alive(impl_->owners);
  }
  return result;
}

ScanReads CubeScan::reads() const {
  ScanReads reads;
  for (std::size_t set = 0; set < impl_->groupings.size(); ++set) {
    const SegmentPlan* named = nullptr;  // The last whose cuboid was looked up, which the next mostly shares.
    CuboidRead* total = nullptr;
    for (const SegmentPlan& plan : impl_->plans) {
      if (plan.name.empty() || plan.choices.empty()) {
        reads.segments_skipped += set == 0 && !plan.name.empty() ? 1 : 0;
        continue;
      }
      const storage::StoredCuboid& cuboid = *plan.choices[set].cuboid;
      if (named == nullptr || !read_alike(plan, *named, set)) {
        auto names = dimension_names(*impl_->context.match.cube, *plan.segment, cuboid.dimensions());
        const auto known = std::ranges::find(reads.cuboids, names, &CuboidRead::dimensions);
        total = known != reads.cuboids.end() ? &*known : &reads.cuboids.emplace_back(std::move(names));
        named = &plan;
      }
      ++total->segments;
      total->cells += cuboid.cells();
      total->cells_read += impl_->cells_read[set][&plan - impl_->plans.data()];
    }
  }
  return reads;
}

}  // namespace cubit::query
