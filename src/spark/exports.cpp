#include "spark/exports.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cubit::spark {
namespace {

/// An exported column is named for its place, as Parquet's writers do not take every name.
std::string table_values(const TableSchema& schema, std::span<const ColumnDefinition> used) {
  std::vector<std::string> values;
  for (const ColumnDefinition& column : schema.columns) {
    const auto found = std::ranges::find(used, column);
    values.push_back(fmt::format("CAST({} AS {}) AS {}",
                                 found == used.end() ? "NULL" : fmt::format("c{}", found - used.begin()),
                                 column.type, quote_name(column.name)));
  }
  return join(values, ", ");
}

}  // namespace

std::string export_select(sql::Database& database, const std::string& select, const TableSchema& schema,
                          std::span<const ColumnDefinition> used, Cluster& cluster, Control& control) {
  std::vector<std::string> values;
  for (const ColumnDefinition& column : used) {
    // Parquet would round these.
    const bool as_text = column.type.find("HUGEINT") != std::string::npos || column.type == "INTERVAL";
    values.push_back(
        fmt::format("{}{} AS c{}", quote_name(column.name), as_text ? "::VARCHAR" : "", values.size()));
  }
  const std::string path = quote_text(cluster.new_folder() + "/rows.parquet");
  database.query(
      fmt::format("COPY (SELECT {} FROM ({})) TO {} (FORMAT parquet)", join(values, ", "), select, path),
      control);
  return fmt::format("SELECT {} FROM cubit_parquet([{}])", table_values(schema, used), path);
}

FileRows ExportedTable::rows_of(std::span<const source::Part> parts, const std::string& predicate,
                                Control& control) const {
  std::vector<std::string> names;
  std::ranges::transform(parts, std::back_inserter(names), &source::Part::name);
  std::ranges::sort(names);
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<source::Source>& files = exports_[names];
  if (!files) {
    std::vector<std::string> columns;
    std::ranges::transform(used_, std::back_inserter(columns), &ColumnDefinition::name);
    const TableDefinition table{.name = {"export"}, .path = {cluster_.new_folder()}};
    cluster_.export_rows(source::hive::spark_selection(schema_, parts), columns, table.path.text, control);
    files = source::open_source(database_, table, source::inspect_table(database_, table, control));
  }
  return {files.get(), files->list().parts, table_values(schema_, used_), predicate};
}

std::string ExportedTable::select(std::span<const source::Part> parts, const std::string& predicate,
                                  Control& control) const {
  if (parts.empty()) {
    return listed_.select(parts, predicate, control);
  }
  const FileRows rows = rows_of(parts, predicate, control);
  return rows.select_from(rows.source->select(rows.parts, "", control));
}

/// Where only the rows tell, each part gets the extent of them all, which takes one export.
std::vector<source::Extent> ExportedTable::extents(std::span<const source::Part> parts,
                                                   const source::Partitioning& partitioning,
                                                   Control& control) const {
  if (source::hive::partitions_tell_time(schema_, partitioning)) {
    return listed_.extents(parts, partitioning, control);
  }
  const sql::Result times = database_.query(
      fmt::format("SELECT min(t), max(t), count(t) < count(*) FROM (SELECT {} AS t FROM ({}))",
                  partitioning.time_sql(), select(parts, "", control)),
      control);
  const auto number = [&](std::size_t column) { return times.values[column].values<std::int64_t>().front(); };
  source::Extent extent{.timeless = number(2) != 0};
  if (!times.values[0].is_null(0)) {
    extent.times = TimeRange{number(0), partitioning.next_time(number(1))};
  }
  return std::vector<source::Extent>(parts.size(), extent);
}

}  // namespace cubit::spark
