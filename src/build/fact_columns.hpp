#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "build/run.hpp"

namespace cubit::build {

/// What a build selects from the fact table, and where each of the cube's values then comes from. Only an
/// expression over several tables leaves its joins to DuckDB.
class FactColumns {
 public:
  explicit FactColumns(const Lookups::Impl& given);

  /// Where the values of a dimension or an input come from.
  struct Source {
    std::optional<LookupOrigin> lookup;
    std::size_t column = 0;             ///< Of the scan, if not from a lookup.
    std::optional<std::size_t> key_of;  ///< The branch that is joined by just that column.
  };

  bool has_filter() const { return !filter_.empty(); }

  /// Whether a change to a lookup could bring back rows that the filter drops.
  bool filter_depends_on_keys() const { return filter_reads_lookups_ && key_column_count_ > 0; }

  // For several segments, these two end with the key that tells a row's.

  /// A SELECT of the columns, from the rows that pass the model's filter.
  std::string select_kept(const Facts& facts) const;

  /// A SELECT of the other rows, with their join keys if the filter depends on those.
  std::string select_dropped(const Facts& facts) const;

  const Lookups::Impl& lookups;
  std::vector<std::vector<std::size_t>> key_columns;  ///< For each branch. They are selected first.
  std::vector<Source> dimensions;
  std::vector<Source> arguments;

 private:
  std::size_t select(const BoundExpr& expr, std::string sql);
  Source source_of(const BoundExpr& expr);
  std::string select_first(std::size_t count, const Facts& facts) const;

  std::vector<std::string> selected_;
  std::size_t key_column_count_ = 0;
  std::set<int> joined_nodes_;
  std::string filter_;
  bool filter_reads_lookups_ = false;
};

}  // namespace cubit::build
