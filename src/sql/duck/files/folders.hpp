#pragma once

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <map>
#include <span>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// The columns of a reader's `folders` argument. A file is known by its position in the reader's list.
class FolderColumns {
 public:
  FolderColumns() = default;
  explicit FolderColumns(const duckdb::Value& argument);

  /// The list of each column's values, by its name.
  const std::map<std::string, duckdb::Value>& lists() const { return lists_; }

  const duckdb::Value& value(const std::string& name, std::size_t file) const {
    return duckdb::ListValue::GetChildren(lists_.at(name))[file];
  }

  /// Those of `files` that may have rows which pass `filters`. The filters must stay in the plan, since one
  /// that is copied binds the whole list again.
  std::vector<std::size_t> passing(duckdb::ClientContext& context, std::span<const std::size_t> files,
                                   duckdb::MultiFilePushdownInfo& info,
                                   const duckdb::vector<ExpressionPtr>& filters) const;

 private:
  std::string stand_in_path(std::size_t file) const;

  std::map<std::string, duckdb::Value> lists_;
};

}  // namespace cubit::sql
