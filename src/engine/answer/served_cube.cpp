#include "engine/answer/served_cube.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/freshness/lookup_check.hpp"
#include "engine/freshness/lookup_markers.hpp"
#include "engine/freshness/survey.hpp"
#include "engine/home/wording.hpp"
#include "engine/streams/hooks.hpp"
#include "engine/streams/stream.hpp"

namespace cubit::engine {
namespace {

Remainder remainder_of(std::vector<Portion> portions) {
  std::string rows;
  for (const Portion& portion : portions) {
    rows.append(portion.part->name).append(1, '\0').append(portion.part->signature);
    for (const TimeRange range : portion.filter.ranges()) {
      rows += fmt::format(" {} {}", range.start, range.end);
    }
    rows += '\0';
  }
  return {std::move(portions), digest(rows)};
}

std::string build_remedy(const Cube& cube) { return fmt::format("Run 'cubit build {}'.", cube.name()); }

}  // namespace

ServedCube::ServedCube(Home& home, const Listings& listings, const Cube& cube, Control& control)
    : cube_(cube),
      records_(read_records(home, cube)),
      listings_(listings, last_database_check(home, listings.project(), cube, records_)),
      frozen_until_(frozen_until(home, cube)),
      reach_(cube.fact().is_stream() ? Reach(Stream(records_.segments, records_.streams)) : Reach()),
      stale_reasons_(records_.segments.size()) {
  if (!records_.settings.enabled) {
    refusal_ = {cube.name(), "It is disabled.", fmt::format("Run 'cubit cube enable {}'.", cube.name())};
    return;
  }
  if (records_.segments.empty()) {
    refusal_ = {cube.name(), "It has no segments.", build_remedy(cube)};
    return;
  }
  last_built_ = std::ranges::max_element(records_.segments, {}, &catalog::SegmentRecord::checked)->checked;
  const bool follows = cube.definition.freshness == Freshness::kSource &&
                       !warn_of_rewriting(folders_being_written(home, listings_, cube));
  if (cube.fact().is_stream()) {
    as_of_ = last_built_;
    const bool checks_lookups = follows && std::ranges::all_of(cube.model->tables, [&](const Table* table) {
                                  return check_source(*table);
                                });
    refusal_ = judge_stream(home, listings_, cube, records_, checks_lookups, warnings_, control);
    if (refusal_) {
      return;
    }
  } else if (!follows) {
    as_of_ = last_built_;
  } else if (check_source(cube.fact())) {
    if (cube.fact().is_live()) {  // A job that failed may have replaced the stored extents.
      records_.extents = survey_new_files(listings_, *cube.model, {}, control);
    }
    ledger_.emplace(records_.segments, listings_.listing(cube.fact()), records_.extents, frozen_until_);
    warn_of_drift();
    warn_of_ignored_files(control);
    stale_reasons_ = find_stale(home, control);
    do_without_unreachable_databases(control);
  }
  for (std::size_t index = 0; index < records_.segments.size(); ++index) {
    const catalog::SegmentRecord& record = records_.segments[index];
    if (stale_reasons_[index].empty()) {
      usable_.push_back({&record, home.open_segment(record.file)});
    } else {
      stale_.add(record.range);
    }
  }
  if (ledger_) {
    remainder_ = remainder_without({});
  }
}

bool ServedCube::check_source(const Table& table) {
  const Check& check = listings_.check(table);
  as_of_ = std::min(as_of_, check.failure ? last_built_ : check.time);
  if (check.failure) {
    warnings_.push_back(fmt::format("Table {} cannot be reached, so cube {} answers as of {}. {}",
                                    table.name(), cube_.name(), format_time(last_built_),
                                    check.failure->what()));
  }
  return !check.failure;
}

/// Rows that have changed or come since the build cannot be aggregated while one of the cube's databases is
/// down.
void ServedCube::do_without_unreachable_databases(Control& control) {
  if (listings_.databases() == nullptr || (std::ranges::all_of(stale_reasons_, &std::string::empty) &&
                                           (cube_.fact().is_live() || ledger_->uncovered().empty()))) {
    return;
  }
  if (const std::string failure = find_unreachable_database(cube_, control); !failure.empty()) {
    warnings_.push_back(fmt::format("A database cannot be reached, so cube {} answers as of {}. {}",
                                    cube_.name(), format_time(last_built_), failure));
    as_of_ = std::min(as_of_, last_built_);
    std::ranges::fill(stale_reasons_, "");
    ledger_.reset();
  }
}

void ServedCube::warn_of_drift() {
  Drift removed;
  std::set<std::string> held;
  for (std::size_t index = 0; index < records_.segments.size(); ++index) {
    const Drift& drift = ledger_->drift(index);
    if (drift.stale()) {
      removed.removed.insert(removed.removed.end(), drift.removed.begin(), drift.removed.end());
    } else if (drift.held) {
      held.insert(drift.unmarked.begin(), drift.unmarked.end());
      as_of_ = std::min(as_of_, records_.segments[index].checked);
    }
  }
  if (removed.any()) {
    warnings_.push_back(
        fmt::format("{} since cube {} was built. The answer has only the rows that the source has now.",
                    describe(removed), cube_.name()));
    removal_warnings_.push_back(warnings_.back());
  }
  warn_of_rewriting(held);
}

bool ServedCube::warn_of_rewriting(const std::set<std::string>& folders) {
  if (!folders.empty()) {
    warnings_.push_back(
        fmt::format("Files are being rewritten, as {}. Until it is "
                    "back, cube {} answers with the rows that it was built from.",
                    missing_markers(folders), cube_.name()));
  }
  return !folders.empty();
}

void ServedCube::warn_of_ignored_files(Control& control) {
  if (!cube_.definition.freeze_after || ledger_->ignored().empty()) {
    return;
  }
  // A file that no build has seen counts as having rows anywhere, until it is looked at.
  catalog::Extents extents = records_.extents;
  try {
    extents.merge(survey_new_files(listings_, *cube_.model, extents, control));
  } catch (const UserError& error) {
    if (!is_fault_of_the_rows(error)) {
      throw;
    }
    return;
  }
  const Ledger ledger(records_.segments, listings_.listing(cube_.fact()), extents, frozen_until_);
  if (const std::vector<Portion> ignored = ledger.ignored(); !ignored.empty()) {
    warnings_.push_back(ignored_warning(cube_.name(), ignored));
  }
}

std::vector<std::string> ServedCube::find_stale(Home& home, Control& control) {
  std::optional<LookupCheck> lookups;
  if (std::ranges::all_of(std::span(cube_.model->tables).subspan(1),
                          [&](const Table* table) { return check_source(*table); })) {
    lookups.emplace(home, listings_, cube_, control);
  }
  std::vector<std::string> reasons(records_.segments.size());
  for (std::size_t index = 0; index < reasons.size(); ++index) {
    const Drift& drift = ledger_->drift(index);
    if (drift.stale()) {
      reasons[index] = describe(drift);
    } else if (lookups && !drift.frozen && !drift.held) {
      reasons[index] = lookups->change_or_failure_since(records_.segments[index]);
    }
  }
  return reasons;
}

Remainder ServedCube::remainder_without(TimeSet unused) const {
  unused.add(stale_);
  return remainder_of(ledger_.value().uncovered(unused));
}

std::vector<Obstacle> ServedCube::explain_remainder() const {
  std::map<std::string, TimeSet> by_reason;
  for (std::size_t index = 0; index < stale_reasons_.size(); ++index) {
    if (!stale_reasons_[index].empty()) {
      by_reason[stale_reasons_[index]].add(records_.segments[index].range);
    }
  }
  std::vector<Obstacle> obstacles;
  obstacles.reserve(by_reason.size() + 1);
  for (const auto& [reason, ranges] : by_reason) {
    obstacles.push_back({cube_.name(),
                         fmt::format("It is stale in {}: {}", format_times(ranges), sentence(reason)),
                         build_remedy(cube_)});
  }
  const std::vector<Portion> unbuilt = restricted(remainder_.portions, TimeSet(TimeRange{}).without(stale_));
  if (!unbuilt.empty()) {
    obstacles.push_back(
        {cube_.name(), fmt::format("Rows of {} are not built.", describe(unbuilt)), build_remedy(cube_)});
  }
  return obstacles;
}

bool ServedCube::source_lacks_rows_of(const Ledger& ledger, std::size_t segment, Control& control) const {
  const catalog::SegmentRecord& record = records_.segments[segment];
  const Drift& drift = ledger.drift(segment);
  if (!drift.frozen || !drift.any()) {
    return false;
  }
  // A segment counts only the rows that pass the filter, so with one, the source's count cannot clear a loss.
  if (!cube_.model->bound.filter.empty() && !drift.removed.empty()) {
    return true;
  }
  const std::vector<Portion> left = ledger.within(record.range);
  if (left.empty()) {
    return record.rows > 0;
  }
  const sql::Result count = listings_.project().database().query(
      fmt::format("SELECT count(*) FROM ({})", listings_.select(*cube_.model, left, control)), control);
  return std::cmp_less(count.values.front().values<std::int64_t>().front(), record.rows);
}

const std::vector<const catalog::SegmentRecord*>& ServedCube::irreplaceable(Control& control) const {
  return irreplaceable_.get([&] {
    auto found = std::make_unique<std::vector<const catalog::SegmentRecord*>>();
    // Not `ledger_`, which a cube that does not follow its source lacks.
    const Ledger ledger(records_.segments, listings_.listing(cube_.fact()), records_.extents, frozen_until_);
    for (std::size_t index = 0; index < records_.segments.size(); ++index) {
      if (source_lacks_rows_of(ledger, index, control)) {
        found->push_back(&records_.segments[index]);
      }
    }
    return found;
  });
}

}  // namespace cubit::engine
