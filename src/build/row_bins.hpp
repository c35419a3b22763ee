#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "build/builder.hpp"
#include "sql/feed.hpp"

namespace cubit::build {

/// The rows of one scan, sorted into bins, so that some bins can be read alone. They lie in packed blocks in
/// a temporary file, which goes when this does.
class RowBins {
 public:
  /// `select` gives `columns`, at least one and none of type kOther, and then the key that `bounds` cut.
  RowBins(sql::Database& database, const std::string& select, const std::vector<ColumnDefinition>& columns,
          const BinBounds& bounds, const std::string& path, Control& control);

  /// For a segment of each of `count` bins.
  Facts facts_of(std::size_t first, std::size_t count) const;

 private:
  class Store;

  std::shared_ptr<Store> store_;
  sql::RegisteredFeed feed_;
};

}  // namespace cubit::build
