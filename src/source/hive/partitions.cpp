#include "source/hive/partitions.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/sources.hpp"
#include "source/hive/reading.hpp"

namespace cubit::source::hive {
namespace {

using nlohmann::json;

const std::string kLayoutKey = "hive layout";

json layout_of(const Table& table) {
  json layout = {{"options", reader_options(table, table.storage)}, {"columns", json::array()}};
  for (const ColumnDefinition& column : table.columns) {
    layout["columns"].push_back(column.name + ' ' + column.type);
  }
  for (const ColumnDefinition& column : table.partition_columns) {
    layout["partitions"].push_back(column.name);
  }
  return layout;
}

bool is_text_layout(const json& layout) { return layout["options"]["format"] == "csv"; }

class Partitions final : public Placement {
 public:
  Partitions(SourceDefinition origin, const TableSchema& schema)
      : origin_(std::move(origin)),
        database_(schema.reading.at(kSchemaKey)),
        name_(schema.reading.at(kTableKey)),
        layout_(json::parse(schema.reading.at(kLayoutKey))) {}

  Listing list(bool /*had_markers*/) const override {
    Metastore metastore(origin_);
    const Table table = metastore.table(database_, name_);
    check_layout(layout_of(table));
    const std::vector<Partition> partitions = metastore.partitions(table);
    const std::string mounts = SourceSettings(origin_).find("mounts").value_or("");
    Listing listing;
    std::size_t missing = 0;
    for (const Partition& partition : partitions) {
      if (json(reader_options(table, partition.storage)) != layout_["options"]) {
        fail(fmt::format("its partition {} is stored in another way than the table",
                         join(partition.values, "/")),
             "Write that partition again");
      }
      const std::string folder = local_path(table, partition.storage.location, mounts);
      std::vector<Part> parts;
      try {
        parts = Location(folder).list(false).parts;
      } catch (const UserError&) {
        // To Hive a partition without a folder is empty. If none has one, the storage is away.
        if (open_tree(folder)->find(folder) || ++missing == partitions.size()) {
          throw;
        }
      }
      for (Part& part : parts) {
        note_values(partition, part);
        listing.parts.push_back(std::move(part));
      }
    }
    std::ranges::sort(listing.parts, {}, &Part::name);
    if (const auto twice = std::ranges::adjacent_find(listing.parts, {}, &Part::name);
        twice != listing.parts.end()) {
      fail(fmt::format("two of its partitions have the file {}", twice->name),
           "Give each a folder of its own");
    }
    return listing;
  }

  bool is_unchanged(const Part& part) const override {
    const std::optional<Part> now = part_at(part.name);
    return now && part.signature.starts_with(now->signature + '\n');
  }

  std::vector<FolderValue> folder_values(const Part& part) const override {
    return named_values(layout_.value("partitions", std::vector<std::string>()), part);
  }

 private:
  [[noreturn]] void fail(const std::string& cause, std::string_view remedy) const {
    throw UserError(ErrorCode::kBadSource, "Cannot read the Hive table {}.{}, as {}. {}.", database_, name_,
                    cause, remedy);
  }

  /// Columns may have been added: anywhere in Parquet, which has their names, and at the end in text.
  void check_layout(const json& now) const {
    const std::string remedy = fmt::format("Run 'cubit source sync {}'", origin_.name.text);
    if (now["options"] != layout_["options"] ||
        now.value("partitions", json()) != layout_.value("partitions", json())) {
      fail("its format or its partition columns have changed", remedy);
    }
    const json& columns = now["columns"];
    for (std::size_t index = 0; const json& column : layout_["columns"]) {
      const auto found = std::find(columns.begin(), columns.end(), column);
      if (found == columns.end() ||
          (is_text_layout(now) && std::cmp_not_equal(found - columns.begin(), index++))) {
        fail(fmt::format("its column {} was changed, moved or dropped", column.dump()), remedy);
      }
    }
  }

  SourceDefinition origin_;
  std::string database_;
  std::string name_;
  json layout_;
};

}  // namespace

void note_values(const Partition& partition, Part& part) {
  part.signature += '\n' + json(partition.values).dump();
}

std::vector<std::string> noted_values(const Part& part) {
  return json::parse(part.signature.substr(part.signature.find('\n'))).get<std::vector<std::string>>();
}

std::vector<FolderValue> named_values(std::span<const std::string> columns, const Part& part) {
  std::vector<FolderValue> values;
  for (const std::string& value : noted_values(part)) {
    if (values.size() == columns.size()) {
      throw UserError(
          ErrorCode::kBadSource,
          "The partition of {} has more values than its table has partition columns. Repair it in Hive.",
          part.name);
    }
    values.push_back({columns[values.size()],
                      value == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(value)});
  }
  return values;
}

void remember_layout(const Table& table, TableSchema& schema) {
  schema.reading[kLayoutKey] = layout_of(table).dump();
}

std::string positions_meaning(const TableSchema& schema) {
  const auto found = schema.reading.find(kLayoutKey);
  const json layout = found == schema.reading.end() ? json() : json::parse(found->second);
  return layout.is_object() && is_text_layout(layout) ? layout["columns"].dump() : "";
}

std::unique_ptr<Placement> partitions_of(const SourceDefinition& origin, const TableSchema& schema) {
  return std::make_unique<Partitions>(origin, schema);
}

}  // namespace cubit::source::hive
