#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/time_range.hpp"
#include "build/builder.hpp"
#include "sql/feed.hpp"

namespace cubit::build {

/// The rows of one scan, sorted into bins by their time, so that each bin can be read alone. They lie in
/// packed blocks in a temporary file, which goes when this does.
class RowBins {
 public:
  /// `select` gives a row's Time, or NULL, and then `columns`, at least one and none of type kOther. Each bin
  /// but the first begins at one of `starts`, which ascend. Rows without a time go into the first.
  RowBins(sql::Database& database, const std::string& select, const std::vector<ColumnDefinition>& columns,
          const std::vector<Time>& starts, const std::string& path, Control& control);

  Facts facts_of(std::size_t bin) const;

 private:
  class Store;

  std::shared_ptr<Store> store_;
  sql::RegisteredFeed feed_;
};

}  // namespace cubit::build
