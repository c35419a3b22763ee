#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "advisor/advice.hpp"
#include "advisor/design/names.hpp"

namespace cubit::advisor {

/// Of a table's rows, or of a sample if they are very many.
struct ColumnProfile {
  bool is_timestamp() const { return type.id >= TypeId::kTimestamp && type.id <= TypeId::kTimestampTz; }
  bool looks_unique() const { return values > 0 && values >= 0.9 * filled; }

  std::string name;
  Type type;
  double filled = 0;  ///< The rows in which it is not NULL.
  double values = 0;  ///< To about 1%.
  std::string least;  ///< As text.
  std::string greatest;
};

/// Answers questions about tables' data, each once.
class Profiler {
 public:
  /// `setting` must outlive it.
  explicit Profiler(const Setting& setting)
      : setting(setting), identifier(setting.database, setting.control) {}

  const TableRows& source(const std::string& table);
  double rows(const std::string& table);

  /// A SELECT of all its rows or, by chance, of about so many.
  std::string sample(const std::string& table, double most_rows);

  /// Those of types that a cube can hold.
  const std::vector<ColumnProfile>& columns(const std::string& table);
  const ColumnProfile* find_column(const std::string& table, const std::string& name);

  /// Whether no two of all its rows have the same values in `key`, NULLs apart.
  bool is_unique(const std::string& table, const std::vector<std::string>& key);

  /// The one row of `select`, whose columns are all BIGINT.
  std::vector<double> counts(const std::string& select) const;

  const Setting& setting;
  const Identifiers identifier;

 private:
  std::map<std::string, TableRows> sources_;
  std::map<std::string, double> rows_;
  std::map<std::string, std::vector<ColumnProfile>> columns_;
  std::map<std::pair<std::string, std::vector<std::string>>, bool> unique_keys_;
};

struct PartitionChoice {
  const ColumnProfile* column;
  std::string reason;
};

/// The column that best tells when a row came: one that names folders, else a date, else text or a number
/// that is spelled like one.
std::optional<PartitionChoice> choose_partition(Profiler& profiler, const std::string& table);

}  // namespace cubit::advisor
