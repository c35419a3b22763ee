#pragma once

#include <optional>

#include "source/source.hpp"

/// Tables of a metastore whose rows only Spark can read: ORC, views, and files that are not mounted here.
/// Each partition is a part. It changes with its files where those can be seen, and otherwise with what the
/// metastore notes of it. A view is one part, which changes with the tables that it names.
namespace cubit::source::hive {

struct Table;

/// `reason` says why cubit cannot read it.
void leave_to_spark(const Table& table, const std::string& reason, TableSchema& schema);
bool needs_spark(const TableSchema& schema);

/// What any attempt to read its rows ends in.
UserError spark_refusal(const TableSchema& schema);

/// Whether the metastore alone tells the times of its rows.
bool partitions_tell_time(const TableSchema& schema, const Partitioning& partitioning);

/// A SELECT of `columns` with a row for each of `parts`, if there are any and Hive partitions by all of
/// those.
std::optional<std::string> select_partitions(const TableSchema& schema, std::span<const std::string> columns,
                                             std::span<const Part> parts);

/// Some parts of such a table, as Spark knows them.
struct SparkSelection {
  std::string database;
  std::string table;
  std::vector<std::string> partition_columns;
  std::vector<std::vector<std::optional<std::string>>> partitions;  ///< A value for each of those columns.
};
SparkSelection spark_selection(const TableSchema& schema, std::span<const Part> parts);

/// It lists parts, and refuses to select from any.
std::unique_ptr<Source> open_spark_table(sql::Database& database, const TableDefinition& table,
                                         const TableSchema& schema, const SourceDefinition& origin);

}  // namespace cubit::source::hive
