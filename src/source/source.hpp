#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "base/time_range.hpp"
#include "model/definition.hpp"
#include "source/partitioning.hpp"
#include "sql/database.hpp"

/// Where a table's rows come from, as "schema, signature, SELECT of a range".
/// Failures are UserError(kBadSource), naming the file, the cause and the remedy.
namespace cubit::source {

/// A piece of a table that comes, changes and goes as one: a file.
struct Part {
  std::string name;       ///< The file's absolute path.
  std::string signature;  ///< Differs whenever the content may: size, mtime, ctime and inode.
  std::uint64_t bytes = 0;

  friend bool operator==(const Part&, const Part&) = default;
};

struct Listing {
  std::vector<Part> parts;  ///< Sorted by name. Hidden, staging and empty files are left out.

  /// Folders, each ending in '/', that a writer is at work on: the table has _SUCCESS markers and theirs is
  /// missing. Whatever files they have so far are in `parts` all the same.
  std::vector<std::string> unfinished;
  bool has_markers = false;  ///< Whether there is any _SUCCESS file.
};

/// Where a part's rows lie in partition time. It holds for as long as the part's signature does.
struct Extent {
  /// Covers every row that has a time; nothing if none has. It ends where Partitioning::next_time says.
  std::optional<TimeRange> times;
  bool timeless = false;   ///< Whether a row may have no time.
  std::uint64_t rows = 0;  ///< Exact, but 0 if its path gave its time, so that it was not opened.

  /// Where statistics tell them, the times of each of its row groups, which lie in `times`.
  std::vector<TimeRange> pieces;

  /// Whether the part may have rows in `range`.
  bool overlaps(TimeRange range) const {
    return (timeless && range.start == kOpenStart) || (times && times->overlaps(range));
  }
};

/// Any thread may call any method.
class Source {
 public:
  virtual ~Source() = default;

  /// The parts as they are now; none of them is opened. Throws if the source cannot be reached at all:
  /// its file or folder is missing or unreadable. A folder with no files has no parts.
  virtual Listing list() const = 0;

  /// Whether `part` is still there with its signature. Far cheaper than `list`.
  virtual bool is_unchanged(const Part& part) const = 0;

  /// A SELECT of the rows of `parts`, which may be none, with exactly the schema's names and types.
  /// `predicate` is empty or from Partitioning. A file that no longer fits the schema is an error, here or
  /// when the SELECT runs.
  virtual std::string select(std::span<const Part> parts, const std::string& predicate,
                             Control& control) const = 0;

  /// A SELECT of the rows of `part` from `first` up to `end`, if the others need not be read to find them.
  virtual std::optional<std::string> select_slice(const Part& /*part*/, std::uint64_t /*first*/,
                                                  std::uint64_t /*end*/) const {
    return std::nullopt;
  }

  /// The extent of each of `parts`: from its path or statistics where they tell, else by reading it.
  virtual std::vector<Extent> extents(std::span<const Part> parts, const Partitioning& partitioning,
                                      Control& control) const = 0;

  /// The rows in `parts` if that is known without reading them, else 0. For showing progress.
  virtual std::uint64_t expected_rows(std::span<const Part> parts, Control& control) const = 0;
};

// In these, `origin` is the definition that the table's `source` names; null for a table of files.

/// Works out a table's schema, for `apply`. Text files are read whole, so that no type rests on a sample.
/// A mistake in the table's options is kInvalidDefinition.
TableSchema inspect_table(sql::Database& database, const TableDefinition& table, Control& control,
                          const SourceDefinition* origin = nullptr);

/// A sentence for each column that is text because of a few values, or of a unit, for `apply` to show.
std::vector<std::string> doubts_about(const TableSchema& schema);

/// Differs when the same bytes would be read as other values; not when the table moves or gains a column.
std::string meaning(const TableDefinition& table, const TableSchema& schema,
                    const SourceDefinition* origin = nullptr);

/// Opens nothing yet. `schema` is what `inspect_table` gave. `database` must outlive the source.
std::unique_ptr<Source> open_source(sql::Database& database, const TableDefinition& table,
                                    const TableSchema& schema, const SourceDefinition* origin = nullptr);

}  // namespace cubit::source
