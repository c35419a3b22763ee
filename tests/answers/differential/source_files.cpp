#include "answers/differential/source_files.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <span>

#include "base/text.hpp"

namespace cubit::test {
namespace {

bool can_name_folders(const RandomStar& star) {
  return star.partitioned && star.tables.front().columns.front().domain.kind != Kind::kTimestamp;
}

}  // namespace

// Table t is a view of t_rows, which also has each row's number, i.
SourceFiles::SourceFiles(Random& random, const RandomStar& star, ReferenceDatabase& reference,
                         const TemporaryFolder& folder)
    : random_(random),
      star_(star),
      reference_(reference),
      folder_(folder),
      hive_(can_name_folders(star) && random.percent(40)) {
  for (const RandomTable& table : star.tables) {
    std::vector<std::string> columns;
    for (const RandomColumn& column : table.columns) {
      columns.push_back(column.name + ' ' + column.domain.type);
    }
    reference_.execute(fmt::format(
        "CREATE TABLE {0}_rows (i BIGINT, {1}); CREATE VIEW {0} AS SELECT * EXCLUDE (i) FROM {0}_rows",
        table.name, join(columns, ", ")));
  }
  for (const RandomTable& lookup : std::span(star.tables).subspan(1)) {
    reference_.execute(
        fmt::format("INSERT INTO {}_rows {}", lookup.name, select_rows(lookup, 0, lookup.rows)));
    write_lookup(lookup);
  }
}

std::string SourceFiles::tables_yaml() const {
  const std::string columns = hive_ ? ", columns: {dt: " + star_.tables[0].columns[0].domain.type + '}' : "";
  std::string yaml = "tables:\n  fact: {path: fact/" + columns + "}\n";
  for (const RandomTable& lookup : std::span(star_.tables).subspan(1)) {
    yaml += fill("  $: {path: $.parquet}\n", lookup.name);
  }
  return yaml;
}

std::string SourceFiles::add_fact_file(int rows, int first_day, int days) {
  const RandomColumn& day = star_.tables.front().columns.front();
  FactFile file{.path = "fact/", .first_row = next_row_, .rows = rows, .null_day_percent = day.null_percent};
  if (hive_) {
    const bool undated = day.null_percent > 0 && random_.percent(15);
    days = 1;
    file.null_day_percent = undated ? 100 : 0;
    file.path +=
        fill("dt=$/", undated ? "__HIVE_DEFAULT_PARTITION__"
                              : reference_.list("SELECT " + day.value_of(std::to_string(first_day))).front());
  }
  file.path += fmt::format("part-{}.parquet", next_row_);
  file.day_rank = random_.percent(50)
                      ? fmt::format("{} + $ % {}", first_day, days)
                      : fmt::format("{} + (i - {}) * {} // {}", first_day, next_row_, days, rows + 1);
  next_row_ += rows + 1;
  write_fact_file(fact_files_.emplace_back(file));
  return fmt::format("add {}: {} rows on {} days from {}", file.path, rows, days, date_of_day(first_day));
}

std::string SourceFiles::rewrite_fact_file() {
  FactFile& file = fact_files_[random_.below(fact_files_.size())];
  forget(file);
  file.rows = random_.percent(50) ? file.rows : random_.between(0, file.rows);
  write_fact_file(file);
  return fmt::format("rewrite {}: {} rows", file.path, file.rows);
}

std::string SourceFiles::remove_fact_file() {
  const auto place = fact_files_.begin() + random_.below(fact_files_.size());
  const FactFile file = std::move(*place);
  fact_files_.erase(place);
  forget(file);
  std::filesystem::remove(folder_.file(file.path));
  return "remove " + file.path;
}

std::string SourceFiles::change_lookup() {
  const RandomTable& table = star_.tables[random_.between(1, static_cast<int>(star_.tables.size()) - 1)];
  // Rows past the end have the keys that were unmatched so far.
  const int first = random_.percent(35) ? table.rows : random_.below(table.rows);
  const int count = random_.pick({1, 1, 5});
  const bool remove = first < table.rows && random_.percent(30);
  reference_.execute(
      fmt::format("DELETE FROM {}_rows WHERE i >= {} AND i < {}", table.name, first, first + count));
  if (!remove) {
    reference_.execute(fmt::format("INSERT INTO {}_rows {}", table.name, select_rows(table, first, count)));
  }
  write_lookup(table);
  return fmt::format("{} {} rows of {} from row {}", remove ? "remove" : "set", count, table.name, first);
}

std::string SourceFiles::select_rows(const RandomTable& table, int first, int count) {
  std::string select = "SELECT i";
  for (const RandomColumn& column : table.columns) {
    select += ", " + column.sql(random_.below(500'000));
  }
  return select + fmt::format(" FROM range({}, {}) t(i)", first, first + count);
}

void SourceFiles::write_fact_file(const FactFile& file) {
  RandomTable fact = star_.tables.front();
  if (star_.partitioned) {
    fact.columns.front().rank = file.day_rank;
    fact.columns.front().null_percent = file.null_day_percent;
  }
  reference_.execute("INSERT INTO fact_rows " + select_rows(fact, file.first_row, file.rows));
  const char* encoding = random_.pick({"", "", ", DICTIONARY_SIZE_LIMIT 10", ", PARQUET_VERSION V2"});
  reference_.execute(fmt::format(
      "COPY (SELECT * EXCLUDE (i{}) FROM fact_rows WHERE i >= {} AND i < {}) TO {} (ROW_GROUP_SIZE {}{})",
      hive_ ? ", dt" : "", file.first_row, file.first_row + file.rows, quote_text(folder_.file(file.path)),
      random_.pick({2'048, 10'000, 100'000}), encoding));
}

void SourceFiles::write_lookup(const RandomTable& table) {
  reference_.execute(
      fmt::format("COPY (FROM {}) TO {}", table.name, quote_text(folder_.file(table.name + ".parquet"))));
}

void SourceFiles::forget(const FactFile& file) {
  reference_.execute(fmt::format("DELETE FROM fact_rows WHERE i >= {} AND i < {}", file.first_row,
                                 file.first_row + file.rows));
}

}  // namespace cubit::test
