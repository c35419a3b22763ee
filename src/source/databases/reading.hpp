#pragma once

#include <string>
#include <vector>

#include "source/databases/remote_table.hpp"

/// Streams a table's rows.
namespace cubit::source::databases {

/// The rows of `table` with the requested `columns`, less some of those that the request's filters drop.
/// There are several pieces only for a large table, where connections can share the view's snapshot.
/// `split_by` may be empty. `control` must outlive the pieces and their readers.
std::vector<sql::FeedPiece> read_table(const ViewPtr& view, const RemoteTable& table,
                                       const std::vector<const RemoteColumn*>& columns,
                                       const sql::FeedRequest& request, const std::string& split_by,
                                       Control& control);

/// SQL for a number that changes with any of `columns`; empty if the dialect has none.
std::string row_checksum(const DatabaseDialect& dialect, const RemoteTable& table,
                         const std::vector<const RemoteColumn*>& columns);

}  // namespace cubit::source::databases
