#include <algorithm>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "source/files/files.hpp"
#include "source/files/format.hpp"
#include "source/files/location.hpp"

namespace cubit::source {
namespace {

/// Extents by path.
using Extents = std::map<std::string, Extent>;

std::string path_at(const sql::Result& result, std::size_t row) {
  return std::string(result.values[0].values<std::string_view>()[row]);
}

/// A row of `result` has a path, its least and greatest time, whether a row has none, and its row count.
Extent extent_at(const sql::Result& result, std::size_t row, const Partitioning& partitioning) {
  const auto number = [&](std::size_t column) { return result.values[column].values<std::int64_t>()[row]; };
  Extent extent{.timeless = number(3) != 0, .rows = static_cast<std::uint64_t>(number(4))};
  if (!result.values[1].is_null(row)) {
    extent.times = {number(1), partitioning.next_time(number(2))};
  }
  return extent;
}

void add_extents(const sql::Result& result, const Partitioning& partitioning, Extents& extents) {
  for (std::size_t row = 0; row < result.row_count(); ++row) {
    extents[path_at(result, row)] = extent_at(result, row, partitioning);
  }
}

std::vector<Part> without(std::span<const Part> parts, const Extents& known) {
  std::vector<Part> rest;
  std::ranges::copy_if(parts, std::back_inserter(rest),
                       [&](const Part& part) { return !known.contains(part.name); });
  return rest;
}

class FileSource final : public Source {
 public:
  FileSource(sql::Database& database, const TableDefinition& table, TableSchema schema,
             std::unique_ptr<Placement> placement)
      : database_(database),
        options_(table),
        placement_(placement ? std::move(placement) : std::make_unique<Location>(table.path.text)),
        schema_(std::move(schema)) {
    if (schema_.reading.contains(reading::kFormat)) {
      options_.header = options_.header.value_or(!schema_.reading.contains(reading::kNoHeader));
    }
  }

  Listing list() const override { return placement_->list(schema_.reading.contains(reading::kMarkers)); }

  bool is_unchanged(const Part& part) const override { return placement_->is_unchanged(part); }

  std::string select(std::span<const Part> parts, const std::string& predicate,
                     Control& control) const override {
    const std::string rows = parts.empty() ? no_rows() : rows_of(parts, false, control);
    return predicate.empty() ? rows : fmt::format("SELECT * FROM ({}) WHERE {}", rows, predicate);
  }

  std::optional<std::string> select_slice(const Part& part, std::uint64_t first,
                                          std::uint64_t end) const override {
    constexpr const char* kRowNumber = "file_row_number";
    if (format_name(part) != "parquet" || find_column(schema_.columns, kRowNumber) != nullptr) {
      return std::nullopt;
    }
    return fmt::format("{0} WHERE {1} >= {2} AND {1} < {3}", rows_of_alike({&part, 1}, false), kRowNumber,
                       first, end);
  }

  std::vector<Extent> extents(std::span<const Part> parts, const Partitioning& partitioning,
                              Control& control) const override {
    Extents known;
    add_from_paths(parts, partitioning, known, control);
    add_from_paths(without(parts, known), partitioning.without_time_column(), known, control);
    add_from_statistics(without(parts, known), partitioning.without_time_column(), known, control);
    add_from_rows(without(parts, known), partitioning, known, control);
    std::vector<Extent> extents;
    std::ranges::transform(parts, std::back_inserter(extents),
                           [&](const Part& part) { return known[part.name]; });
    return extents;
  }

  std::uint64_t expected_rows(std::span<const Part> parts, Control& control) const override {
    if (parts.empty() || format_name(parts.front()) != "parquet") {
      return 0;
    }
    const sql::Result count =
        database_.query("SELECT count(*) FROM " + Scan{"cubit_parquet"}.from(parts), control);
    return static_cast<std::uint64_t>(count.values.front().values<std::int64_t>().front());
  }

 private:
  /// A table that was applied before it had any file may not know its format.
  std::string format_name(const Part& part) const {
    const auto stored = schema_.reading.find(reading::kFormat);
    return stored != schema_.reading.end() ? stored->second
           : options_.format               ? *options_.format
                                           : detect_format(database_, part.name);
  }

  const Format& format(const Part& part) const {
    const std::lock_guard lock(mutex_);
    if (!format_) {
      format_ = make_format(format_name(part), database_, options_);
    }
    return *format_;
  }

  std::string no_rows() const {
    std::vector<std::string> values;
    for (const ColumnDefinition& column : schema_.columns) {
      values.push_back(fmt::format("CAST(NULL AS {}) AS {}", column.type, quote_name(column.name)));
    }
    return fmt::format("SELECT {} WHERE false", join(values, ", "));
  }

  std::optional<FolderValue> folder_value(const Part& part, std::string_view column) const {
    std::optional<FolderValue> innermost;
    for (FolderValue& folder : placement_->folder_values(part)) {
      if (same_name(folder.name, column)) {
        innermost = std::move(folder);
      }
    }
    return innermost;
  }

  /// A SQL list of the value of `column` that each part's path gives.
  std::string folder_list(std::span<const Part> parts, const ColumnDefinition& column) const {
    const Type type = column.type == "VARCHAR" ? Type{} : sql::parse_type(column.type).type;
    const Spelling spelling = spelling_of(column.name, options_, schema_);
    Column values(has_text_form(type) ? type : Type{TypeId::kVarchar});
    for (const Part& part : parts) {
      const std::optional<std::string> text = folder_value(part, column.name)->value;
      const std::optional<Value> value = !text                 ? Value()
                                         : has_text_form(type) ? parse_value(*text, type, spelling)
                                                               : *text;
      if (!value) {
        throw UserError(ErrorCode::kBadSource, "{}",
                        describe_misfit(part.name, column.name, *text, type, spelling));
      }
      values.push_back(*value);
    }
    const Column texts = sql::to_text(values);
    std::vector<std::string> literals;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      literals.push_back(texts.is_null(row) ? "NULL" : quote_text(texts.values<std::string_view>()[row]));
    }
    return fmt::format("CAST([{}] AS {}[])", join(literals, ", "), column.type);
  }

  /// A SELECT of parts that have one layout and the same columns in their paths.
  std::string rows_of_alike(std::span<const Part> parts, bool with_file) const {
    std::vector<ColumnDefinition> in_files;
    std::vector<std::string> folders;
    for (const ColumnDefinition& column : schema_.columns) {
      if (folder_value(parts.front(), column.name)) {
        folders.push_back(quote_text(column.name) + ": " + folder_list(parts, column));
      } else {
        in_files.push_back(column);
      }
    }
    const Scan scan = format(parts.front()).scan(parts.front(), in_files, schema_);
    std::vector<std::string> values;
    std::size_t next = 0;
    for (const ColumnDefinition& column : schema_.columns) {
      const std::string name = quote_name(column.name);
      values.push_back(
          next < in_files.size() && in_files[next] == column ? scan.values[next++] + " AS " + name : name);
    }
    const std::string more = fmt::format(", filename := '{}'{}", kFileColumn,
                                         folders.empty() ? "" : ", folders := {" + join(folders, ", ") + '}');
    return fmt::format("SELECT {}{} FROM {}", join(values, ", "), with_file ? ", " + kFileColumn : "",
                       scan.from(parts, more));
  }

  std::string rows_of(std::span<const Part> parts, bool with_file, Control& control) const {
    std::map<std::string, std::vector<Part>> alike;
    for (const Part& part : parts) {
      control.check();
      std::string key = format(part).layout(part);
      for (const FolderValue& folder : placement_->folder_values(part)) {
        key += '/' + folder.name;
      }
      alike[key].push_back(part);
    }
    std::vector<std::string> selects;
    for (const auto& [key, group] : alike) {
      selects.push_back(rows_of_alike(group, with_file));
    }
    return union_all(selects);
  }

  /// Balanced, as SQL limits how deep a statement nests.
  static std::string union_all(std::span<const std::string> selects) {
    const std::size_t half = selects.size() / 2;
    return half == 0 ? selects.front()
                     : fmt::format("SELECT * FROM (({}) UNION ALL ({}))", union_all(selects.first(half)),
                                   union_all(selects.subspan(half)));
  }

  void add_from_paths(std::span<const Part> parts, const Partitioning& partitioning, Extents& known,
                      Control& control) const {
    std::vector<Part> dated;
    std::ranges::copy_if(parts, std::back_inserter(dated), [&](const Part& part) {
      return std::ranges::all_of(partitioning.columns(),
                                 [&](const auto& name) { return folder_value(part, name).has_value(); });
    });
    if (dated.empty()) {
      return;
    }
    std::string lists = fmt::format("unnest({}) AS {}", paths_sql(dated), kFileColumn);
    for (const std::string& name : partitioning.columns()) {
      lists += fmt::format(", unnest({}) AS {}", folder_list(dated, *find_column(schema_.columns, name)),
                           quote_name(name));
    }
    const std::string select = fmt::format(
        "SELECT file, time, time, time IS NULL, 0 FROM (SELECT {} AS file, {} AS time FROM (SELECT {}))",
        kFileColumn, partitioning.time_sql(), lists);
    add_extents(database_.query(select, control), partitioning, known);
  }

  /// Adds the Parquet files in which every row group's least and greatest value bound its times.
  void add_from_statistics(std::span<const Part> parts, const Partitioning& partitioning, Extents& known,
                           Control& control) const {
    const ColumnDefinition& column = *find_column(schema_.columns, partitioning.columns().front());
    if (parts.empty() || format_name(parts.front()) != "parquet" ||
        schema_.reading.contains(reading::kAsText + column.name)) {
      return;
    }
    // The column's name stands for a group's least value, and then for its greatest.
    const std::string select = fmt::format(
        R"(SELECT "cubit file", "cubit low", {0}, "cubit nulls" > 0, "cubit rows",
             COALESCE("cubit nulls" = "cubit rows" OR ("cubit sound" AND "cubit low" <= {0}), false)
           FROM (SELECT * REPLACE ("cubit max" AS {1}), {0} AS "cubit low" FROM (
             SELECT TRY_CAST(g.stats_min_value AS {2}) AS {1}, TRY_CAST(g.stats_max_value AS {2}) AS "cubit max",
               g.file_name AS "cubit file", g.stats_null_count AS "cubit nulls", g.num_values AS "cubit rows",
               g.stats_null_count >= 0 AND g.type <> 'INT96' AND ({3} OR g.stats_min_value = g.stats_max_value)
                 AS "cubit sound"
             FROM {4} AS g WHERE lower(g.path_in_schema) = lower({5}))))",
        partitioning.time_sql(), quote_name(column.name), column.type, partitioning.keeps_order(),
        Scan{"cubit_parquet_metadata"}.from(parts), quote_text(column.name));
    const sql::Result groups = database_.query(select, control);
    for (std::size_t row = 0; row < groups.row_count(); ++row) {
      const Extent group = extent_at(groups, row, partitioning);
      Extent& file = known[path_at(groups, row)];
      if (group.times) {
        file.times = file.times.value_or(*group.times).hull(*group.times);
        file.pieces.push_back(*group.times);
      }
      file.timeless |= group.timeless;
      file.rows += group.rows;
    }
    for (std::size_t row = 0; row < groups.row_count(); ++row) {
      if (groups.values.back().values<std::int64_t>()[row] == 0) {
        known.erase(path_at(groups, row));
      }
    }
  }

  void add_from_rows(std::span<const Part> parts, const Partitioning& partitioning, Extents& known,
                     Control& control) const {
    if (parts.empty()) {
      return;
    }
    const std::string select = fmt::format(
        "SELECT file, min(time), max(time), count(time) < count(*), count(*) "
        "FROM (SELECT {} AS file, {} AS time FROM ({})) GROUP BY file",
        kFileColumn, partitioning.time_sql(), rows_of(parts, true, control));
    add_extents(database_.query(select, control), partitioning, known);
  }

  sql::Database& database_;
  Options options_;
  std::unique_ptr<Placement> placement_;
  TableSchema schema_;
  mutable std::mutex mutex_;  ///< Guards the making of `format_`.
  mutable std::unique_ptr<Format> format_;
};

}  // namespace

std::unique_ptr<Source> open_files(sql::Database& database, const TableDefinition& table,
                                   const TableSchema& schema, std::unique_ptr<Placement> placement) {
  return std::make_unique<FileSource>(database, table, schema, std::move(placement));
}

std::string meaning_of_files(const TableDefinition& table, const TableSchema& schema) {
  std::string text;
  for (const auto& [option, value] : table.options) {
    text += option == "format" ? "" : fmt::format("{}={};", option, quote_text(value.text));
  }
  const auto names = schema.reading.find(reading::kNoHeader);
  return names == schema.reading.end() ? text : text + names->second;
}

}  // namespace cubit::source
