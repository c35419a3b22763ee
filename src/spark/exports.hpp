#pragma once

#include <map>
#include <mutex>

#include "spark/cluster.hpp"
#include "spark/splits.hpp"

/// Rows that tasks cannot read where they are go to them as Parquet files. Only the `used` columns of a table
/// do, of which there must be one; the others read as NULL.
namespace cubit::spark {

/// Copies the rows of `select` into the cluster's folder, and gives a SELECT of the copy.
std::string export_select(sql::Database& database, const std::string& select, const TableSchema& schema,
                          std::span<const ColumnDefinition> used, Cluster& cluster, Control& control);

/// Stands in for a table that only Spark can read, which exports the parts when they are first selected.
class ExportedTable final : public source::Source {
 public:
  /// `listed` is the table's own source. The references must outlive this.
  ExportedTable(sql::Database& database, const source::Source& listed, const TableSchema& schema,
                std::vector<ColumnDefinition> used, Cluster& cluster)
      : database_(database), listed_(listed), schema_(schema), used_(std::move(used)), cluster_(cluster) {}

  FileRows rows_of(std::span<const source::Part> parts, const std::string& predicate, Control& control) const;

  source::Listing list() const override { return listed_.list(); }
  bool is_unchanged(const source::Part& part) const override { return listed_.is_unchanged(part); }
  std::string select(std::span<const source::Part> parts, const std::string& predicate,
                     Control& control) const override;
  std::vector<source::Extent> extents(std::span<const source::Part> parts,
                                      const source::Partitioning& partitioning,
                                      Control& control) const override;
  std::uint64_t expected_rows(std::span<const source::Part> /*parts*/, Control& /*control*/) const override {
    return 0;
  }

 private:
  sql::Database& database_;
  const source::Source& listed_;
  const TableSchema& schema_;
  std::vector<ColumnDefinition> used_;
  Cluster& cluster_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<std::string>, std::unique_ptr<source::Source>>
      exports_;  ///< By their parts' names.
};

}  // namespace cubit::spark
