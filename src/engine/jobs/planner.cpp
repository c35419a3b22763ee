#include "engine/jobs/planner.hpp"

#include <algorithm>
#include <filesystem>

#include "build/builder.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/freshness/survey.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/schedule.hpp"

namespace cubit::engine {
namespace {

std::string held_warning(TimeRange range, const Drift& drift) {
  return fmt::format(
      "Segment {} is left as it is while its files are being rewritten: {}. If no writer is at work, pass "
      "--force.",
      format_range(range), missing_markers(drift.unmarked));
}

}  // namespace

Planner::Planner(Home& home, const Listings& listings, const Cube& cube, CubeRecords& records,
                 Control& control)
    : home_(home),
      listings_(listings),
      cube_(cube),
      records_(records),
      control_(control),
      lookups_(home, listings, cube, control),
      contents_(contents_meaning(cube)) {
  if (!records.segments.empty()) {
    const std::filesystem::path path = home.segment_path(records.segments.front().file);
    const std::vector<std::string> names = home.files().list(path.parent_path());
    files_.insert(names.begin(), names.end());
  }
  find_vanished();
  learn(survey_new_files(listings, *cube.model, records.extents, control, &detailed_));
}

void Planner::find_vanished() {
  const std::vector<source::Part>& parts = listings_.listing(cube_.fact()).parts;
  for (const auto& [file, extent] : records_.extents) {
    if (!std::ranges::binary_search(parts, file.path, {}, &source::Part::name)) {
      plan_.vanished.push_back(file);
    }
  }
}

void Planner::learn(catalog::Extents extents) {
  if (ledger_ && extents.empty()) {
    return;
  }
  for (auto& [file, extent] : extents) {
    if (const auto known = records_.extents.find(file);
        known == records_.extents.end() || known->second != extent) {
      records_.extents[file] = extent;
      plan_.new_extents[file] = std::move(extent);
    }
  }
  read_ledger(force_);
}

void Planner::read_ledger(bool force) {
  force_ = force;
  ledger_.emplace(records_.segments, listings_.listing(cube_.fact()), records_.extents,
                  frozen_until(home_, cube_), force);
  uncovered_ = ledger().uncovered();
  uncovered_times_ = times_of(uncovered_);
}

TimeRange Planner::scope_of(TimeRange range) {
  const Time floor = std::max(cube_.definition.start.value_or(kOpenStart), records_.settings.retained_from);
  if (range.start < floor && (range.start != kOpenStart || range.end <= floor)) {
    plan_.warnings.push_back(
        fmt::format("Nothing is built before {}, where the cube's start or its retention ends it. "
                    "Queries read those rows from the source.",
                    format_time(floor)));
  }
  return range.intersection({floor, kOpenEnd});
}

std::optional<Target> Planner::update_of(std::size_t index, const std::string& lookup_change) {
  const catalog::SegmentRecord& segment = records_.segments[index];
  const Drift& drift = ledger().drift(index);
  const auto target = [&](Target::Action action, std::string reason, std::vector<Portion> portions = {}) {
    return Target{action, segment.range, {&segment}, std::move(portions), std::move(reason)};
  };
  if (is_missing(segment)) {
    return target(Target::Action::kBuild, "its file is missing");
  }
  if (drift.stale() || !lookup_change.empty()) {
    return target(Target::Action::kBuild, drift.stale() ? describe(drift) : lookup_change);
  }
  auto coverage = build::Coverage::kComplete;
  if (segment.contents != contents_) {
    coverage = build::coverage(cube_.bound(), *home_.open_segment(segment.file));
    if (coverage == build::Coverage::kComplete) {
      plan_.complete.push_back(segment.file);
    }
  }
  const bool follows_source = !drift.frozen && !drift.held;
  if (follows_source && coverage == build::Coverage::kLacksData) {
    return target(Target::Action::kBuild, "it lacks part of what the cube now defines");
  }
  if (follows_source && uncovered_times_.overlaps(segment.range)) {
    std::vector<Portion> portions = restricted(uncovered_, segment.range);
    std::string reason = "it lacks rows of " + describe(portions);
    return target(Target::Action::kAdd, std::move(reason), std::move(portions));
  }
  if (coverage == build::Coverage::kLacksCuboids) {
    return target(Target::Action::kMerge, "it lacks cuboids");
  }
  return std::nullopt;
}

std::vector<TimeRange> Planner::partitions_to_compare(std::size_t index) const {
  const Drift& drift = ledger().drift(index);
  std::set<TimeRange> lost;
  for (const catalog::Input* input : drift.removed) {
    lost.insert(input->range);
  }
  std::vector<TimeRange> partitions;
  for (const TimeRange range : lost) {
    if (!partitions.empty() && partitions.back().overlaps(range)) {
      partitions.back() = partitions.back().hull(range);
    } else {
      partitions.push_back(range);
    }
  }
  TimeSet touched = uncovered_times_.intersection(records_.segments[index].range);
  for (const catalog::Input* input : drift.changed) {
    touched.add(input->range);
  }
  if (partitions.size() == 1 && TimeSet(partitions.front()).covers(touched)) {
    partitions.clear();
  }
  return partitions;
}

void Planner::plan_rebuild(std::size_t index, std::string reason, bool force) {
  const catalog::SegmentRecord& segment = records_.segments[index];
  const Drift& drift = ledger().drift(index);
  std::string loss;
  std::vector<TimeRange> rewritten;
  if ((!drift.removed.empty() || (drift.frozen && drift.any())) && segment.rows > 0 && !force) {
    loss = fmt::format("Segment {} is kept as it is: {}.", format_range(segment.range), describe(drift));
    if (is_missing(segment) || !ledger().was_rewritten(index)) {
      plan_.refusals.push_back(std::move(loss));
      return;
    }
    rewritten = partitions_to_compare(index);
  }
  plan_.targets.push_back({Target::Action::kBuild,
                           segment.range,
                           {&segment},
                           ledger().within(segment.range),
                           std::move(reason),
                           std::move(loss),
                           std::move(rewritten)});
}

void Planner::plan_gaps(TimeRange scope) {
  const TimeSet built = ranges_of(records_.segments);
  std::vector<TimeRange> pieces;
  if (cube_.model->partitioning) {
    pieces = cut_segments(scope, built, uncovered_times_, cube_.definition);
  } else if (built.empty()) {
    pieces.emplace_back();
  }
  for (const TimeRange piece : pieces) {
    plan_.targets.push_back(
        {.range = piece, .portions = restricted(uncovered_, piece), .reason = "it is not built"});
  }
  if (cube_.model->partitioning && times_of(ledger().within(TimeRange{})) == kTimeless) {
    plan_.warnings.push_back(
        fmt::format("No row of {} has a readable time in {}. Check the partition's format in model {}.",
                    cube_.fact().name(), cube_.model->partitioning.value().columns().front(),
                    cube_.model->definition.name.text));
  } else if (pieces.empty() && built.empty() && !scope.empty()) {
    plan_.warnings.push_back(
        fmt::format("Table {} has no rows in {}.", cube_.fact().name(), format_range(scope)));
  }
}

Plan Planner::plan_build(TimeRange range, bool force) {
  if (force) {
    read_ledger(force);
  }
  const TimeRange scope = scope_of(range);
  if (scope.end == kOpenEnd) {
    std::vector<Portion> portions = restricted(uncovered_, scope);
    std::erase_if(portions, [&](const Portion& portion) { return detailed_.contains(portion.part->name); });
    learn(survey_wide_files(listings_, *cube_.model, portions, records_.extents, control_));
  }
  for (std::size_t index = 0; index < records_.segments.size(); ++index) {
    const catalog::SegmentRecord& segment = records_.segments[index];
    const Drift& drift = ledger().drift(index);
    // Segments outside the scope are compared too, so that all come to share one state of the lookups.
    const bool compared =
        !drift.frozen && !drift.held && !drift.stale() && segment.lookups != lookups_.state();
    const std::string lookup_change = compared ? lookups_.change_since(segment) : "";
    if (compared && lookup_change.empty()) {
      plan_.agreeing.push_back(segment.file);
      if (!lookups_.is_vouched_for(segment)) {
        plan_.compared_alone.push_back(segment.file);
      }
    }
    if (!segment.range.overlaps(scope)) {
      continue;
    }
    if (drift.held) {
      plan_.warnings.push_back(held_warning(segment.range, drift));
    }
    if (auto update = update_of(index, lookup_change); update && update->action == Target::Action::kBuild) {
      plan_rebuild(index, std::move(update->reason), force);
    } else if (update) {
      plan_.targets.push_back(std::move(*update));
    }
  }
  if (const std::vector<Portion> ignored = restricted(ledger().ignored(), scope); !ignored.empty()) {
    plan_.warnings.push_back(ignored_warning(cube_.name(), ignored));
  }
  plan_gaps(scope);
  std::ranges::sort(plan_.targets, {}, &Target::range);
  return std::move(plan_);
}

Plan Planner::plan_refresh(TimeRange range, bool force) {
  if (force) {
    read_ledger(force);
  }
  bool touched = false;
  for (std::size_t index = 0; index < records_.segments.size(); ++index) {
    const TimeRange built = records_.segments[index].range;
    if (!built.overlaps(range)) {
      continue;
    }
    touched = true;
    if (ledger().drift(index).held) {
      plan_.warnings.push_back(held_warning(built, ledger().drift(index)));
    } else if (ledger().drift(index).frozen && !force) {
      plan_.warnings.push_back(
          fmt::format("Segment {} is frozen. Only --force rebuilds it.", format_range(built)));
    } else {
      plan_rebuild(index, "a refresh was asked for", force);
    }
  }
  if (!touched) {
    throw UserError(
        ErrorCode::kNotFound,
        "Cube {} has no segment in {} to refresh. Use 'cubit build' for a range that is not built.",
        cube_.name(), format_range(range));
  }
  return std::move(plan_);
}

std::vector<std::string> Planner::staleness() {
  std::vector<std::string> reasons(records_.segments.size());
  for (std::size_t index = 0; index < reasons.size(); ++index) {
    const Drift& drift = ledger().drift(index);
    const bool compared = !drift.frozen && !drift.held && !drift.stale();
    if (drift.held) {
      reasons[index] = "its files are being rewritten: " + missing_markers(drift.unmarked);
    } else if (auto update = update_of(
                   index, compared ? lookups_.change_or_failure_since(records_.segments[index]) : "")) {
      reasons[index] = std::move(update->reason);
    }
  }
  return reasons;
}

}  // namespace cubit::engine
