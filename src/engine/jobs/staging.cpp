#include "engine/jobs/staging.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.hpp"
#include "engine/definitions/used_columns.hpp"

namespace cubit::engine {
namespace {

// Staging costs about as much as reading text twice, or Parquet ten times.
constexpr std::uint64_t kTextRereadsWorthStaging = 3;
constexpr std::uint64_t kParquetRereadsWorthStaging = 12;
constexpr std::uint64_t kRowGroupRows = 122'880;

bool survives_parquet(const ColumnDefinition& column) {
  static const std::set<std::string_view> kExact = {
      "BOOLEAN",   "TINYINT",  "SMALLINT", "INTEGER", "BIGINT",    "UTINYINT",
      "USMALLINT", "UINTEGER", "UBIGINT",  "FLOAT",   "DOUBLE",    "DATE",
      "TIME",      "UUID",     "VARCHAR",  "BLOB",    "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"};
  return kExact.contains(column.type) || (column.type.starts_with("DECIMAL(") && column.type.ends_with(')'));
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

FactFeed::Folder::~Folder() {
  if (std::error_code ignored; !path.empty()) {
    std::filesystem::remove_all(path, ignored);
  }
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
    staged_.path = home.new_spill_path();
    stage(portions);
  }
}

bool FactFeed::is_worth_staging(std::span<const Portion> portions) const {
  // Without an index, a database would scan its whole table for each target.
  if (cube_.fact().is_live()) {
    return std::ranges::count_if(targets_, [](const Target& target) { return !target.portions.empty(); }) >
               1 &&
           std::ranges::all_of(columns_, survives_parquet);
  }
  std::uint64_t bytes_read = 0;
  for (const Target& target : targets_) {
    bytes_read += bytes_of(target.portions);
  }
  const std::uint64_t rereads = bytes_read / std::max<std::uint64_t>(bytes_of(portions), 1);
  if (rereads < kTextRereadsWorthStaging || !std::ranges::all_of(columns_, survives_parquet)) {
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

void FactFeed::stage(std::span<const Portion> portions) {
  control_.begin_step("Split the source by segment", 0, "");
  // Columns go by position, so that no name of the user's can clash with ours.
  std::string renamed;
  std::string kept;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    renamed += fmt::format(", {} AS c{}", quote_name(columns_[index].name), index);
    kept += fmt::format(", c{}", index);
  }
  listings_.project().database().query(
      fmt::format("COPY (SELECT {} AS piece, true AS present{} FROM (SELECT {} AS t{} FROM ({}))) TO {} "
                  "(FORMAT parquet, PARTITION_BY (piece))",
                  target_index_sql(targets_, "t"), kept, cube_.model->partitioning.value().time_sql(),
                  renamed, listings_.select(*cube_.model, portions, control_), quote_text(staged_.path)),
      control_);
}

build::Facts FactFeed::facts_of(const Target& target) const {
  if (staged_.path.empty()) {
    const bool whole =
        std::ranges::all_of(target.portions, [](const Portion& portion) { return portion.filter.empty(); });
    return {listings_.select(*cube_.model, target.portions, control_),
            whole ? listings_.source(cube_.fact()).expected_rows(parts_of(target.portions), control_) : 0};
  }
  const std::string folder = fmt::format("{}/piece={}", staged_.path, &target - targets_.data());
  std::vector<std::string> files = local_file_system().list(folder);
  if (files.empty()) {
    return {listings_.select(*cube_.model, {}, control_)};
  }
  for (std::string& file : files) {
    file = quote_text(folder + '/' + file);
  }
  std::vector<std::string> columns;
  for (const ColumnDefinition& column : columns_) {
    columns.push_back(fmt::format("c{} AS {}", columns.size(), quote_name(column.name)));
  }
  return {fmt::format("SELECT {} FROM read_parquet([{}], hive_partitioning = false)",
                      columns.empty() ? "present" : join(columns, ", "), join(files, ", "))};
}

}  // namespace cubit::engine
