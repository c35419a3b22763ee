#include "engine/jobs/staging.hpp"

#include <algorithm>
#include <map>
#include <set>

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

/// The rows of all the targets, with one portion for each file.
std::vector<Portion> all_portions(std::span<const Target> targets) {
  std::map<const source::Part*, Portion> by_file;
  std::set<const source::Part*> whole;
  for (const Target& target : targets) {
    for (const Portion& portion : target.portions) {
      Portion& all = by_file.try_emplace(portion.part, Portion{portion.part}).first->second;
      all.filter.add(portion.filter);
      if (portion.filter.empty()) {
        whole.insert(portion.part);
      }
    }
  }
  std::vector<Portion> portions;
  portions.reserve(by_file.size());
  for (auto& [part, portion] : by_file) {
    portions.push_back(whole.contains(part) ? Portion{part} : std::move(portion));
  }
  return portions;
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

FactFeed::FactFeed(const Home& home, const Listings& listings, const Cube& cube,
                   std::span<const Target> targets, Control& control)
    : listings_(listings),
      cube_(cube),
      targets_(targets),
      control_(control),
      columns_(used_columns(cube, cube.fact())) {
  const std::vector<Portion> portions = all_portions(targets);
  if (is_worth_staging(portions)) {
    stage(portions, home.new_spill_path());
  }
}

bool FactFeed::is_worth_staging(std::span<const Portion> portions) const {
  // Without an index, a database would scan its whole table for each target.
  if (cube_.fact().is_live()) {
    return std::ranges::count_if(targets_, [](const Target& target) { return !target.portions.empty(); }) >
               1 &&
           std::ranges::all_of(columns_, can_be_staged);
  }
  std::uint64_t bytes_read = 0;
  for (const Target& target : targets_) {
    bytes_read += bytes_of(target.portions);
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
  // If rows are in order of time, statistics let each target skip the others' row groups.
  const sql::Result spread = project.database().query(
      fmt::format("SELECT count(DISTINCT {}) FROM (SELECT {} AS t FROM ({}) LIMIT {})",
                  target_index_sql(targets_, "t"), cube_.model->partitioning.value().time_sql(),
                  source.select(largest, "", control_), kRowGroupRows),
      control_);
  return std::cmp_greater_equal(spread.values.front().values<std::int64_t>().front(),
                                kParquetRereadsWorthStaging);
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
  std::vector<Time> starts;
  std::ranges::transform(targets_.subspan(1), std::back_inserter(starts),
                         [](const Target& one) { return one.range.start; });
  control_.begin_step("Split the source by segment",
                      listings_.source(cube_.fact()).expected_rows(parts_of(portions), control_), "rows");
  staged_.emplace(listings_.project().database(),
                  fmt::format("SELECT CAST({} AS BIGINT), {} FROM ({})", partitioning.time_sql(),
                              join(names, ", "), listings_.select(*cube_.model, portions, control_)),
                  columns_, starts, path, control_);
}

build::Facts FactFeed::facts_of(const Target& target) const {
  if (staged_) {
    return staged_->facts_of(static_cast<std::size_t>(&target - targets_.data()));
  }
  const bool whole =
      std::ranges::all_of(target.portions, [](const Portion& portion) { return portion.filter.empty(); });
  return {listings_.select(*cube_.model, target.portions, control_),
          whole ? listings_.source(cube_.fact()).expected_rows(parts_of(target.portions), control_) : 0};
}

}  // namespace cubit::engine
