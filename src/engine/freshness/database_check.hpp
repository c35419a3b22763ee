#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/freshness/records.hpp"

namespace cubit::source::databases {
class View;
}

namespace cubit::engine {

struct Check;

/// One cube's tables in databases, as of one check. Checking means reading them, so only jobs do it, and
/// store what they found; queries go by that. Any thread may call any method. The arguments must outlive it.
class DatabaseCheck {
 public:
  /// Checks each table when first asked for it. Tables of one source are checked and read in one snapshot.
  DatabaseCheck(Home& home, const Project& project, const Cube& cube, Control& control);

  /// The check that was stored as `stored`. Its sources read the rows that its parts have by now.
  DatabaseCheck(Home& home, const Project& project, const Cube& cube, const std::string& stored);
  ~DatabaseCheck();

  bool covers(const Table& table) const { return tables_.contains(&table); }
  const Check& check(const Table& table) const;

  /// Throws if the check failed.
  const source::Source& source(const Table& table) const;

  /// Makes it the cube's last check.
  void store(catalog::Writer& writer) const;

 private:
  struct Checked;

  const Checked& checked(const Table& table) const;
  void check_now(const Table& table, Checked& result) const;

  Home& home_;
  const Project& project_;
  const Cube& cube_;
  Control* control_ = nullptr;  ///< Null for a stored check.
  Time time_;
  std::map<std::string, source::Listing> stored_;
  std::map<const Table*, MadeOnce<Checked>> tables_;
  std::map<const SourceDefinition*, MadeOnce<std::shared_ptr<source::databases::View>>> views_;
};

bool reads_databases(const Cube& cube);

/// These two give null for a cube that reads no database.
std::shared_ptr<const DatabaseCheck> check_databases(Home& home, const Project& project, const Cube& cube,
                                                     Control& control);
std::shared_ptr<const DatabaseCheck> last_database_check(Home& home, const Project& project, const Cube& cube,
                                                         const CubeRecords& records);

/// Empty if there is none.
std::string stored_database_check(catalog::Reader& reader, const Cube& cube);

/// Why one of the cube's databases cannot be reached now; empty if all can.
std::string find_unreachable_database(const Cube& cube, Control& control);

}  // namespace cubit::engine
