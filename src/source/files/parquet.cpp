#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "source/files/format.hpp"

namespace cubit::source {
namespace {

/// The files that have a column, by the type that they give it.
using FilesByType = std::map<std::string, std::vector<Part>>;

class Parquet final : public Format {
 public:
  Parquet(sql::Database& database, const Options& options)
      : database_(database),
        options_(options),
        reader_{"cubit_parquet", options.binary_as_string ? ", binary_as_string := true" : ""} {}

  TableSchema inspect(std::span<const Part> parts, Control& control) const override {
    TableSchema schema;
    std::map<std::string, FilesByType> files;
    for (const Part& part : parts) {
      control.check();
      for (const ColumnDefinition& column : database_.describe("FROM " + reader_.from({&part, 1}))) {
        const auto [entry, added] = files.try_emplace(lower_case(column.name));
        entry->second[column.type == "JSON" ? "VARCHAR" : column.type].push_back(part);
        if (added) {
          schema.columns.push_back(column);
        }
      }
    }
    for (ColumnDefinition& column : schema.columns) {
      FilesByType& types = files.at(lower_case(column.name));
      std::size_t having = 0;
      for (const auto& [type, typed] : types) {
        having += typed.size();
      }
      if (having < parts.size()) {
        schema.reading[reading::kNullable + column.name];
      }
      drop_types_of_nulls(column.name, types, control);
      settle_type(column, types, schema);
    }
    return schema;
  }

  std::string layout(const Part& /*part*/) const override { return {}; }

  Scan scan(const Part& /*part*/, const std::vector<ColumnDefinition>& columns,
            const TableSchema& schema) const override {
    Scan scan = reader_;
    std::vector<std::string> stored;
    std::vector<std::string> nullable;
    for (const ColumnDefinition& column : columns) {
      const std::string name = quote_name(column.name);
      const bool as_text = schema.reading.contains(reading::kAsText + column.name);
      stored.push_back(name + ' ' + (as_text ? "VARCHAR" : column.type));
      scan.values.push_back(as_text ? from_text(name, column, options_, schema) : name);
      if (schema.reading.contains(reading::kNullable + column.name)) {
        nullable.push_back(column.name);
      }
    }
    scan.arguments += fmt::format(", stored := NULL::STRUCT({}), nullable := {}",
                                  stored.empty() ? "__none BOOLEAN" : join(stored, ", "), list_sql(nullable));
    return scan;
  }

 private:
  /// Writers give a column of nothing but NULLs whatever type they like.
  void drop_types_of_nulls(const std::string& column, FilesByType& types, Control& control) const {
    for (auto type = types.begin(); types.size() > 1 && type != types.end();) {
      const std::string any_value = fmt::format("SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1",
                                                reader_.from(type->second), quote_name(column));
      type = database_.query(any_value, control).row_count() == 0 ? types.erase(type) : std::next(type);
    }
  }

  void settle_type(ColumnDefinition& column, const FilesByType& types, TableSchema& schema) const {
    if (const ColumnDefinition* declared = find_column(options_.declared, column.name)) {
      column.type = declared->type;
      const auto widens = [&](const auto& entry) {
        return entry.first == column.type || sql::common_type(entry.first, column.type) == column.type;
      };
      if (!std::ranges::all_of(types, widens)) {
        schema.reading[reading::kAsText + column.name];
      }
      return;
    }
    const auto& [first_type, first_files] = *types.begin();
    column.type = first_type == "\"NULL\"" ? "VARCHAR" : first_type;
    for (auto other = std::next(types.begin()); other != types.end(); ++other) {
      const std::optional<std::string> common = sql::common_type(column.type, other->first);
      if (!common) {
        throw UserError(
            ErrorCode::kBadSource,
            "Column '{}' is {} in {}, but {} in {}. Correct the files, or choose its type under 'columns'.",
            column.name, first_type, first_files.front().name, other->first, other->second.front().name);
      }
      column.type = *common;
    }
  }

  sql::Database& database_;
  const Options& options_;
  Scan reader_;
};

}  // namespace

std::unique_ptr<Format> make_parquet_format(sql::Database& database, const Options& options) {
  return std::make_unique<Parquet>(database, options);
}

}  // namespace cubit::source
