#include "source/hive/spark_table.hpp"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time_pattern.hpp"
#include "model/sources.hpp"
#include "source/files/files.hpp"
#include "source/hive/partitions.hpp"
#include "source/hive/reading.hpp"

namespace cubit::source::hive {
namespace {

/// Holds the reason, the columns with Hive's types, and the names of the partition columns.
const std::string kSparkKey = "needs spark";

nlohmann::json spark_note(const TableSchema& schema) {
  return nlohmann::json::parse(schema.reading.at(kSparkKey));
}

std::vector<std::string> partition_columns_of(const TableSchema& schema) {
  return spark_note(schema).at("partitions").get<std::vector<std::string>>();
}

std::set<std::string> typed_columns(const Table& table) {
  std::set<std::string> columns;
  for (const auto* some : {&table.columns, &table.partition_columns}) {
    for (const ColumnDefinition& column : *some) {
      columns.insert(column.name + ' ' + column.type);
    }
  }
  return columns;
}

std::vector<std::string> partition_names(const Table& table) {
  std::vector<std::string> names;
  std::ranges::transform(table.partition_columns, std::back_inserter(names), &ColumnDefinition::name);
  return names;
}

/// Makes parts of partitions, over one connection.
class PartMaker {
 public:
  explicit PartMaker(const SourceDefinition& origin)
      : metastore(origin), mounts_(SourceSettings(origin).find("mounts").value_or("")) {}

  Part part_of(const Table& table, const Partition& partition) {
    Part part{table.database + '.' + table.name};
    for (std::size_t i = 0; i < partition.values.size(); ++i) {
      part.name += fmt::format("/{}={}", table.partition_columns[i].name, partition.values[i]);
    }
    visited_ = {{table.database, table.name}};
    part.signature = digest(state_of(table, partition));
    note_values(partition, part);
    return part;
  }

  Metastore metastore;

 private:
  std::string state_of(const Table& table, const Partition& partition) {
    if (table.kind == "VIRTUAL_VIEW") {
      return state_of_view(table);
    }
    std::string state = partition.storage.location;
    if (const std::optional<std::string> folder = folder_here(table, partition)) {
      for (const Part& file : Location(*folder).list(false).parts) {
        state += '\n' + file.name + ' ' + file.signature;
      }
      return state;
    }
    for (const char* key : {"transient_lastDdlTime", "numFiles", "totalSize"}) {
      const auto found = partition.properties.find(key);
      state += '\n' + (found == partition.properties.end() ? "" : found->second);
    }
    return state;
  }

  std::optional<std::string> folder_here(const Table& table, const Partition& partition) const {
    try {
      const std::string folder = local_path(table, partition.storage.location, mounts_);
      std::error_code failure;
      return std::filesystem::exists(folder, failure) ? std::optional(folder) : std::nullopt;
    } catch (const UserError&) {
      return std::nullopt;
    }
  }

  /// Any word of its text may name a database or a table. One too many only costs a needless build.
  std::string state_of_view(const Table& view) {
    std::string text = view.view_text + ' ' + view.database;
    for (const auto& [key, value] : view.properties) {
      // Spark leaves the text as it was typed, and notes which database was the current one.
      text +=
          key.starts_with("view.catalogAndNamespace") || key == "view.default.database" ? ' ' + value : "";
    }
    std::set<std::string> words;
    text = lower_case(text);
    boost::split(words, text, [](unsigned char letter) {
      return letter < 0x80 && std::isalnum(letter) == 0 && letter != '_';
    });
    Control control;
    std::string state = view.view_text;
    for (const std::string& database : metastore.schemas(control)) {
      if (!words.contains(database)) {
        continue;
      }
      for (const ListedTable& listed : metastore.tables(database, control)) {
        if (words.contains(listed.name) && visited_.emplace(database, listed.name).second) {
          const Table table = metastore.table(database, listed.name);
          std::set<std::string> states;
          for (const Partition& partition : metastore.partitions(table)) {
            states.insert(join(partition.values, "/") + digest(state_of(table, partition)));
          }
          state += nlohmann::json(states).dump();
        }
      }
    }
    return state;
  }

  std::string mounts_;
  std::set<std::pair<std::string, std::string>> visited_;
};

class SparkPartitions final : public Placement {
 public:
  SparkPartitions(SourceDefinition origin, const TableSchema& schema)
      : origin_(std::move(origin)),
        database_(schema.reading.at(kSchemaKey)),
        name_(schema.reading.at(kTableKey)),
        columns_(spark_note(schema).at("columns").get<std::set<std::string>>()),
        partition_columns_(partition_columns_of(schema)) {}

  Listing list(bool /*had_markers*/) const override {
    PartMaker maker(origin_);
    const Table table = checked_table(maker.metastore);
    Listing listing;
    for (const Partition& partition : maker.metastore.partitions(table)) {
      listing.parts.push_back(maker.part_of(table, partition));
    }
    std::ranges::sort(listing.parts, {}, &Part::name);
    return listing;
  }

  bool is_unchanged(const Part& part) const override {
    PartMaker maker(origin_);
    const Table table = checked_table(maker.metastore);
    return maker.part_of(table, maker.metastore.partition(table, noted_values(part))) == part;
  }

  std::vector<FolderValue> folder_values(const Part& part) const override {
    return named_values(partition_columns_, part);
  }

 private:
  Table checked_table(Metastore& metastore) const {
    Table table = metastore.table(database_, name_);
    refuse_special_tables(table);
    if (!std::ranges::includes(typed_columns(table), columns_) ||
        partition_names(table) != partition_columns_) {
      throw UserError(
          ErrorCode::kBadSource,
          "Cannot read the Hive table {}.{}, as its columns have changed. Run 'cubit source sync {}'.",
          database_, name_, origin_.name.text);
    }
    return table;
  }

  SourceDefinition origin_;
  std::string database_;
  std::string name_;
  std::set<std::string> columns_;
  std::vector<std::string> partition_columns_;
};

class SparkTable final : public Source {
 public:
  SparkTable(std::unique_ptr<Source> unopened, TableSchema schema)
      : unopened_(std::move(unopened)), schema_(std::move(schema)) {}

  Listing list() const override { return unopened_->list(); }
  bool is_unchanged(const Part& part) const override { return unopened_->is_unchanged(part); }

  std::string select(std::span<const Part> parts, const std::string& predicate,
                     Control& control) const override {
    if (!parts.empty()) {
      throw spark_refusal(schema_);
    }
    return unopened_->select(parts, predicate, control);
  }

  std::vector<Extent> extents(std::span<const Part> parts, const Partitioning& partitioning,
                              Control& control) const override {
    return partitions_tell_time(schema_, partitioning)
               ? unopened_->extents(parts, partitioning, control)
               : std::vector<Extent>(parts.size(), {.times = kCalendar, .timeless = true});
  }

  std::uint64_t expected_rows(std::span<const Part> /*parts*/, Control& /*control*/) const override {
    return 0;
  }

 private:
  std::unique_ptr<Source>
      unopened_;  ///< Takes the parts for files, and is asked nothing that would open one.
  TableSchema schema_;
};

}  // namespace

void leave_to_spark(const Table& table, const std::string& reason, TableSchema& schema) {
  const nlohmann::json note = {
      {"reason", reason}, {"columns", typed_columns(table)}, {"partitions", partition_names(table)}};
  schema.reading[kSparkKey] = note.dump();
}

bool needs_spark(const TableSchema& schema) { return schema.reading.contains(kSparkKey); }

UserError spark_refusal(const TableSchema& schema) {
  return {ErrorCode::kBadSource,
          "{} Or build its cubes with '--engine spark', and query only what they hold.",
          spark_note(schema).at("reason").get<std::string>()};
}

bool partitions_tell_time(const TableSchema& schema, const Partitioning& partitioning) {
  return std::ranges::any_of(partition_columns_of(schema), [&](const std::string& column) {
    return same_name(column, partitioning.columns().front());
  });
}

std::optional<std::string> select_partitions(const TableSchema& schema, std::span<const std::string> columns,
                                             std::span<const Part> parts) {
  const SparkSelection selection = spark_selection(schema, parts);
  std::vector<std::string> lists;
  for (const std::string& name : columns) {
    const auto found = std::ranges::find(selection.partition_columns, name);
    if (parts.empty() || found == selection.partition_columns.end()) {
      return std::nullopt;
    }
    std::vector<std::string> values;
    for (const auto& partition : selection.partitions) {
      const std::optional<std::string>& value = partition[found - selection.partition_columns.begin()];
      values.push_back(value ? quote_text(*value) : "NULL");
    }
    lists.push_back(fmt::format("unnest(CAST([{}] AS {}[])) AS {}", join(values, ", "),
                                std::ranges::find(schema.columns, name, &ColumnDefinition::name)->type,
                                quote_name(name)));
  }
  return "SELECT " + join(lists, ", ");
}

SparkSelection spark_selection(const TableSchema& schema, std::span<const Part> parts) {
  SparkSelection selection{schema.reading.at(kSchemaKey), schema.reading.at(kTableKey),
                           partition_columns_of(schema)};
  for (const Part& part : parts) {
    std::ranges::transform(named_values(selection.partition_columns, part),
                           std::back_inserter(selection.partitions.emplace_back()), &FolderValue::value);
  }
  return selection;
}

std::unique_ptr<Source> open_spark_table(sql::Database& database, const TableDefinition& table,
                                         const TableSchema& schema, const SourceDefinition& origin) {
  return std::make_unique<SparkTable>(
      open_files(database, table, schema, std::make_unique<SparkPartitions>(origin, schema)), schema);
}

}  // namespace cubit::source::hive
