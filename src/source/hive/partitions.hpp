#pragma once

#include <memory>

#include "source/files/location.hpp"
#include "source/hive/metastore.hpp"

namespace cubit::source::hive {

/// Adds a line with the partition's values to the signature of a part of it.
void note_values(const Partition& partition, Part& part);
std::vector<std::string> noted_values(const Part& part);
std::vector<FolderValue> named_values(std::span<const std::string> columns, const Part& part);

/// Notes in `schema` the columns and the format that its files are read by.
void remember_layout(const Table& table, TableSchema& schema);

/// Differs when the fields of a text file would go to other columns.
std::string positions_meaning(const TableSchema& schema);

/// The files of the partitions that the metastore has whenever they are listed, wherever those lie. Listing
/// fails if the table no longer has the layout that `schema` remembers.
std::unique_ptr<Placement> partitions_of(const SourceDefinition& origin, const TableSchema& schema);

}  // namespace cubit::source::hive
