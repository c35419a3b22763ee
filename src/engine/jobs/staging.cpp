#include "engine/jobs/staging.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/definitions/used_columns.hpp"
#include "sql/files.hpp"

namespace cubit::engine {
namespace {

// Staging costs about as much as reading text twice, or Parquet ten times.
constexpr std::uint64_t kTextRereadsWorthStaging = 3;
constexpr std::uint64_t kParquetRereadsWorthStaging = 12;
constexpr std::uint64_t kRowGroupRows = 122'880;

bool can_be_staged(const ColumnDefinition& column) {
  return sql::parse_type(column.type).type.id != TypeId::kOther;
}

build::BinBounds bounds_between(std::span<const Target> targets, const source::Partitioning& partitioning) {
  build::BinBounds bounds;
  for (const Target& target : targets.subspan(1)) {
    bounds.push_back(partitioning.key_at(target.range.start));
  }
  bounds.push_back(partitioning.key_at(kOpenEnd));
  return bounds;
}

}  // namespace

std::string target_index_sql(std::span<const Target> targets, std::string_view time,
                             std::size_t first_index) {
  if (targets.size() == 1) {
    return std::to_string(first_index);
  }
  const std::size_t half = targets.size() / 2;
  return fmt::format("CASE WHEN {} >= {} THEN {} ELSE {} END", time, targets[half].range.start,
                     target_index_sql(targets.subspan(half), time, first_index + half),
                     target_index_sql(targets.first(half), time, first_index));
}

FactFeed::FactFeed(const Home& home, const Listings& listings, const Cube& cube, std::span<const Wave> waves,
                   Control& control)
    : listings_(listings),
      cube_(cube),
      targets_(waves.front().begin(), waves.back().end()),
      control_(control),
      columns_(used_columns(cube, cube.fact())) {
  const std::vector<Portion> portions = all_portions(targets_);
  if (is_worth_staging(waves, portions)) {
    stage(portions, home.new_spill_path());
  }
}

bool FactFeed::is_worth_staging(std::span<const Wave> waves, std::span<const Portion> portions) const {
  std::size_t readings = 0;
  std::uint64_t bytes_read = 0;
  for (const Wave wave : waves) {
    const std::vector<Portion> read = all_portions(wave);
    readings += read.empty() ? 0 : 1;
    bytes_read += bytes_of(read);
  }
  // Without an index, a database would scan its whole table for each wave.
  if (cube_.fact().is_live()) {
    return readings > 1 && std::ranges::all_of(columns_, can_be_staged);
  }
  const std::uint64_t rereads = bytes_read / std::max<std::uint64_t>(bytes_of(portions), 1);
  if (rereads < kTextRereadsWorthStaging || !std::ranges::all_of(columns_, can_be_staged)) {
    return false;
  }
  const Project& project = listings_.project();
  const source::Source& source = listings_.source(cube_.fact());
  const std::span largest(
      std::ranges::max_element(portions, {}, [](const Portion& one) { return one.part->bytes; })->part, 1);
  if (source.expected_rows(largest, control_) == 0) {
    return true;
  }
  if (rereads < kParquetRereadsWorthStaging) {
    return false;
  }
  // If rows are in order of time, statistics let each wave skip the others' row groups.
  const std::optional<std::string> first_rows = source.select_slice(largest.front(), 0, kRowGroupRows);
  if (!first_rows) {
    return true;
  }
  const sql::Result spread = project.database().query(
      fmt::format("SELECT count(DISTINCT {}) FROM (SELECT {} AS t FROM ({}))",
                  target_index_sql(targets_, "t"), cube_.model->partitioning.value().time_sql(), *first_rows),
      control_);
  const auto targets_met = static_cast<std::uint64_t>(spread.values.front().values<std::int64_t>().front());
  return targets_met * waves.size() >= kParquetRereadsWorthStaging * targets_.size();
}

void FactFeed::stage(std::span<const Portion> portions, const std::string& path) {
  const source::Partitioning& partitioning = cube_.model->partitioning.value();
  if (columns_.empty()) {
    columns_.push_back(*std::ranges::find(cube_.fact().schema.columns, partitioning.columns().front(),
                                          &ColumnDefinition::name));
  }
  std::vector<std::string> names;
  std::ranges::transform(columns_, std::back_inserter(names),
                         [](const auto& one) { return quote_name(one.name); });
  control_.begin_step("Split the source by segment",
                      listings_.source(cube_.fact()).expected_rows(parts_of(portions), control_), "rows");
  staged_.emplace(listings_.project().database(),
                  fmt::format("SELECT {}, {} FROM ({})", join(names, ", "), partitioning.key_sql(),
                              listings_.select(*cube_.model, portions, control_)),
                  columns_, bounds_between(targets_, partitioning), path, control_);
}

build::Facts FactFeed::facts_of(Wave wave) const {
  if (staged_) {
    return staged_->facts_of(static_cast<std::size_t>(wave.data() - targets_.data()), wave.size());
  }
  const std::vector<Portion> portions = all_portions(wave);
  const bool whole =
      std::ranges::all_of(portions, [](const Portion& portion) { return portion.filter.empty(); });
  build::Facts facts{listings_.select(*cube_.model, portions, control_),
                     whole ? listings_.source(cube_.fact()).expected_rows(parts_of(portions), control_) : 0};
  if (wave.size() > 1) {
    const source::Partitioning& partitioning = cube_.model->partitioning.value();
    facts.key = partitioning.key_sql();
    facts.bounds = bounds_between(wave, partitioning);
  }
  return facts;
}

}  // namespace cubit::engine
