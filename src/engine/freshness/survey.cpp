#include "engine/freshness/survey.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cubit::engine {
namespace {

bool is_wide(TimeRange range) { return shifted(range.start, kMonth) < range.end; }

TimeSet in_few_ranges(TimeSet times) {
  constexpr std::size_t kMaxRangesPerFile = 64;
  for (Duration gap = kDay; times.ranges().size() > kMaxRangesPerFile; gap *= 2) {
    times = times.bridging(gap);
  }
  return times;
}

TimeSet days_with_rows(const Listings& listings, const Model& model, std::span<const source::Part> parts,
                       Control& control) {
  control.begin_step("Find the days that have rows", 0, "");
  const source::Partitioning by_date = model.partitioning.value().without_time_column();
  std::string rows = listings.source(*model.tables.front()).select(parts, "", control);
  // Where the column has few values, it is quicker to find those than to work out each row's day.
  if (by_date.next_time(0) >= kDay / 24) {
    rows = fmt::format("SELECT DISTINCT {} FROM ({})", quote_name(by_date.columns().front()), rows);
  }
  const sql::Result result = listings.project().database().query(
      fmt::format(
          "SELECT day::BIGINT * {0} FROM (SELECT DISTINCT floor({1} / {0}) AS day FROM ({2})) ORDER BY 1",
          kDay, by_date.time_sql(), rows),
      control);
  TimeSet days = kTimeless;
  const Column& starts = result.values.front();
  for (std::size_t row = 0; row < starts.size() && !starts.is_null(row); ++row) {
    const Time day = starts.values<std::int64_t>()[row];
    days.add({day, shifted(day, kDay)});
  }
  return in_few_ranges(days);
}

}  // namespace

catalog::Extents survey_new_files(const Listings& listings, const Model& model, const catalog::Extents& known,
                                  Control& control, std::set<std::string>* detailed) {
  if (!model.partitioning) {
    return {};
  }
  const Table& fact = *model.tables.front();
  std::vector<source::Part> parts;
  std::ranges::copy_if(
      listings.listing(fact).parts, std::back_inserter(parts),
      [&](const source::Part& part) { return !known.contains({part.name, part.signature}); });
  if (parts.empty()) {
    return {};
  }
  control.begin_step("Find the times of new files", 0, "");
  const std::vector<source::Extent> extents =
      listings.source(fact).extents(parts, *model.partitioning, control);
  catalog::Extents learned;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    TimeSet& times = learned[{parts[index].name, parts[index].signature}];
    const source::Extent& extent = extents[index];
    if (extent.times && is_wide(*extent.times) && !extent.pieces.empty() &&
        std::ranges::none_of(extent.pieces, is_wide)) {
      std::ranges::for_each(extent.pieces, [&](TimeRange piece) { times.add(piece); });
      times = in_few_ranges(times.bridging(kDay));
      if (detailed != nullptr) {
        detailed->insert(parts[index].name);
      }
    } else if (extent.times) {
      times.add(*extent.times);
    }
    if (extent.timeless) {
      times.add(kTimeless);
    }
  }
  return learned;
}

catalog::Extents survey_wide_files(const Listings& listings, const Model& model,
                                   std::span<const Portion> portions, const catalog::Extents& known,
                                   Control& control) {
  std::vector<source::Part> parts;
  for (const Portion& portion : portions) {
    if (model.partitioning && std::ranges::any_of(portion.times.ranges(), is_wide)) {
      parts.push_back(*portion.part);
    }
  }
  if (parts.empty()) {
    return {};
  }
  const TimeSet days = days_with_rows(listings, model, parts, control);
  catalog::Extents learned;
  for (const source::Part& part : parts) {
    const catalog::FileVersion file{part.name, part.signature};
    learned[file] = known.at(file).intersection(days);
  }
  return learned;
}

}  // namespace cubit::engine
