#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/definitions/project.hpp"
#include "engine/freshness/ledger.hpp"

namespace cubit::engine {

class DatabaseCheck;

/// The outcome of looking at a table's files.
struct Check {
  source::Listing listing;
  std::optional<UserError> failure;  ///< If the source could not be reached.
  Time time = 0;                     ///< Just before it looked.
  MadeOnce<std::string> select;
};

/// A project's files at one moment: each table is listed when first asked for, and never again.
/// Any thread may call any method.
class Listings {
 public:
  /// `databases` stands in for the tables that it covers. Without it, a database's table is one part that
  /// never changes: that is enough to read its rows, but not to compare segments with it.
  Listings(const Home& home, std::shared_ptr<const Project> project,
           std::shared_ptr<const DatabaseCheck> databases = nullptr);

  /// The same, with the files as `files` lists them, which must outlive it.
  Listings(const Listings& files, std::shared_ptr<const DatabaseCheck> databases);

  /// Makes `source`, which lists the same parts, stand in for the table's own. Call it before any other
  /// method.
  void read_through(const Table& table, const source::Source& source) { stand_ins_[&table] = &source; }

  const Project& project() const { return *project_; }
  const DatabaseCheck* databases() const { return databases_.get(); }
  const Check& check(const Table& table) const;

  /// The one whose parts `check` lists.
  const source::Source& source(const Table& table) const;

  /// These throw if the source could not be reached.
  const source::Listing& listing(const Table& table) const;

  /// A SELECT of all the table's rows.
  const std::string& select(const Table& table, Control& control) const;

  /// A SELECT of some of a model's fact rows.
  std::string select(const Model& model, std::span<const Portion> portions, Control& control) const;

  /// What build::Lookups takes.
  std::vector<std::string> lookup_selects(const BoundModel& model, Control& control) const;

  /// Throws UserError(kSourceChanged) if any of `parts` is not as it was.
  void confirm(const Table& table, std::span<const source::Part> parts) const;

  /// Looks again, and tells whether any table that it has listed has other files by now.
  bool have_changed() const;

 private:
  const Home& home_;
  std::shared_ptr<const Project> project_;
  std::shared_ptr<const DatabaseCheck> databases_;
  const Listings* files_ = nullptr;
  std::map<const Table*, MadeOnce<Check>> checks_;
  std::map<const Table*, const source::Source*> stand_ins_;
};

/// Whether building failed over what is in the source, where a query on the raw rows may yet succeed: it need
/// not touch the bad file or value, and it takes duplicate keys as they come.
bool is_fault_of_the_rows(const UserError& error);

std::vector<source::Part> parts_of(std::span<const Portion> portions);

/// The same, by the predicate that picks the portions' rows out of them, which is empty for whole parts.
std::map<std::string, std::vector<source::Part>> parts_by_predicate(const Model& model,
                                                                    std::span<const Portion> portions);

}  // namespace cubit::engine
