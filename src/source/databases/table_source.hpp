#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "source/browser.hpp"
#include "source/source.hpp"
#include "sql/expr.hpp"

/// A table of a database as a Source.
namespace cubit::source::databases {

class View;

/// Connects, and begins the transaction in which a job checks and reads its tables.
std::shared_ptr<View> open_view(const SourceDefinition& source, Control& control);

std::unique_ptr<Browser> open_browser(const SourceDefinition& source, Control& control);

struct DatabaseTable {
  SourceDefinition origin;
  TableDefinition definition;
  TableSchema schema;
};

/// Finds the table and works out its schema.
TableSchema inspect_table(const SourceDefinition& origin, const TableDefinition& table, Control& control);

/// The rows as they are whenever a SELECT runs. Its listing is one part that never changes, and takes no I/O.
std::unique_ptr<Source> open_live(DatabaseTable table);

/// What a cube depends on in a table.
struct Interest {
  std::vector<std::string> columns;
  std::optional<Partitioning> partitioning;
  std::vector<sql::ExprPtr> filters;  ///< With a partitioning, rows that fail one may be left out.
};

/// Counts and checksums the table, in a part for each day of `partitioning` or in one for all. `known` are
/// the names of parts that it had earlier: a day that has lost all its rows stays listed, as changed.
Listing check_table(sql::Database& database, const DatabaseTable& table, const std::shared_ptr<View>& view,
                    const Interest& interest, const std::vector<std::string>& known, Control& control);

/// Whether it is a day, or an unpartitioned table, that has no rows left. Rows without a time are no such
/// part, as they commonly get one.
bool is_emptied(const Part& part);

/// The names of those of `days`, parts that `check_table` once found, that have fewer rows by now.
std::set<std::string> shrunken_days(sql::Database& database, const DatabaseTable& table,
                                    const Partitioning& partitioning, std::span<const Part> days,
                                    Control& control);

/// The table in the parts that `check_table` found. With a `view`, a SELECT gives the rows that the view has;
/// without one, those that the parts' days have when it runs.
std::unique_ptr<Source> open_checked(DatabaseTable table, std::shared_ptr<View> view, Listing listing,
                                     std::optional<Partitioning> partitioning);

}  // namespace cubit::source::databases
