#include "source/hive/hive.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "source/files/files.hpp"
#include "source/files/format.hpp"
#include "source/hive/partitions.hpp"
#include "source/hive/reading.hpp"
#include "source/hive/spark_table.hpp"
#include "source/hive/warehouse.hpp"

namespace cubit::source::hive {
namespace {

// Keys of TableSchema::reading.
const std::string kOptionKey = "option ";  ///< Followed by the name of a reader's option.
const std::string kFolderKey = "folder";   ///< Of a table in a warehouse folder.

std::pair<std::string, std::string> database_and_name(const TableDefinition& table) {
  const auto given = table.options.find("name");
  const std::string name = lower_case(given == table.options.end() ? table.name.text : given->second.text);
  const std::size_t dot = name.find('.');
  return dot == std::string::npos ? std::pair(std::string("default"), name)
                                  : std::pair(name.substr(0, dot), name.substr(dot + 1));
}

/// The table as one of files, with the options that `schema` has stored, unless it has its own.
TableDefinition as_files(const TableDefinition& table, const TableSchema& schema) {
  const auto folder = schema.reading.find(kFolderKey);
  const bool in_warehouse = folder != schema.reading.end();
  TableDefinition files{
      table.name, {in_warehouse ? folder->second : ""}, {}, in_warehouse ? table.declared : schema.columns};
  for (const auto& [key, value] : schema.reading) {
    if (key.starts_with(kOptionKey)) {
      files.options[key.substr(kOptionKey.size())] = {value};
    }
  }
  for (const auto& [key, value] : table.options) {
    if (key != "name") {
      files.options[key] = value;
    }
  }
  return files;
}

void store_options(const Properties& options, TableSchema& schema) {
  for (const auto& [key, value] : options) {
    schema.reading[kOptionKey + key] = value;
  }
}

TableSchema schema_of(const TableDefinition& table, const Table& found, bool is_text) {
  TableSchema schema;
  schema.reading[kSchemaKey] = found.database;
  schema.reading[kTableKey] = found.name;
  const Options given(table);
  for (const auto* columns : {&found.columns, &found.partition_columns}) {
    for (const ColumnDefinition& column : *columns) {
      const ColumnDefinition* declared = find_column(given.declared, column.name);
      schema.columns.push_back({column.name, declared != nullptr
                                                 ? declared->type
                                                 : sql::parse_type(sql_type(column.type, is_text)).name});
      // Older files lack the columns that were added since.
      schema.reading.try_emplace(reading::kNullable + column.name);
    }
  }
  for (const ColumnDefinition& column : given.declared) {
    if (find_column(schema.columns, column.name) == nullptr) {
      throw mistake(table.name, "'columns' names '{}', which {}.{} does not have.", column.name,
                    found.database, found.name);
    }
  }
  return schema;
}

TableSchema inspect_in_metastore(const TableDefinition& table, const SourceDefinition& origin) {
  const auto [database, name] = database_and_name(table);
  const Table found = Metastore(origin).table(database, name);
  refuse_special_tables(found);
  try {
    const Properties options = reader_options(found, found.storage);
    TableSchema schema = schema_of(table, found, options.at("format") == "csv");
    store_options(options, schema);
    schema.reading[reading::kFormat] = options.at("format");
    remember_layout(found, schema);
    partitions_of(origin, schema)->list(false);  // So that what cannot be read is found now.
    return schema;
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kUnsupported) {
      throw;
    }
    TableSchema schema = schema_of(table, found, false);
    leave_to_spark(found, error.what(), schema);
    return schema;
  }
}

/// A folder does not say how its text is written: the definition does, or else Hive's defaults.
TableSchema inspect_in_warehouse(sql::Database& database, const TableDefinition& table,
                                 const SourceDefinition& origin, Control& control) {
  const auto [schema_name, name] = database_and_name(table);
  TableSchema found;
  found.reading = {{kFolderKey, Warehouse(origin).folder_of(schema_name, name)},
                   {kSchemaKey, schema_name},
                   {kTableKey, name}};
  const Listing listing = Location(found.reading[kFolderKey]).list(false);
  if (!listing.parts.empty() && detect_format(database, listing.parts.front().name) == "csv") {
    if (table.declared.empty()) {
      throw mistake(table.name,
                    "{}.{} is text, and only Hive's metastore knows its columns. Name the metastore in the "
                    "source, or list the 'columns' in order.",
                    schema_name, name);
    }
    store_options({{"header", "false"},
                   {"quote", ""},
                   {"null_string", "\\N"},
                   {"keep_empty_rows", "true"},
                   {"keep_empty_texts", "true"}},
                  found);
  }
  TableSchema schema = inspect_files(database, as_files(table, found), control);
  schema.reading.merge(found.reading);
  return schema;
}

}  // namespace

TableSchema inspect_table(sql::Database& database, const TableDefinition& table,
                          const SourceDefinition& origin, Control& control) {
  return is_metastore(origin) ? inspect_in_metastore(table, origin)
                              : inspect_in_warehouse(database, table, origin, control);
}

std::string meaning(const TableDefinition& table, const TableSchema& schema) {
  return meaning_of_files(as_files(table, schema), schema) + positions_meaning(schema);
}

std::unique_ptr<Source> open_table(sql::Database& database, const TableDefinition& table,
                                   const TableSchema& schema, const SourceDefinition& origin) {
  if (needs_spark(schema)) {
    return open_spark_table(database, as_files(table, schema), schema, origin);
  }
  return open_files(database, as_files(table, schema), schema,
                    schema.reading.contains(kFolderKey) ? nullptr : partitions_of(origin, schema));
}

std::unique_ptr<Browser> open_browser(const SourceDefinition& origin) {
  if (is_metastore(origin)) {
    return std::make_unique<Metastore>(origin);
  }
  return std::make_unique<Warehouse>(origin);
}

}  // namespace cubit::source::hive
