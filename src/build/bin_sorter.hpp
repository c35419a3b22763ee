#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "sql/scan.hpp"

namespace cubit::build {

/// Where each bin but the first begins, in ascending order, and then where the last one ends. A key that is
/// NULL or past that end belongs to the first bin.
using BinBounds = std::vector<std::int64_t>;

/// Deals out the rows of a scan by their last column, the key. Each bin's consumer gets the other columns.
class BinSorter final : public sql::ScanSink {
 public:
  using MakeConsumer = std::function<std::unique_ptr<sql::ScanConsumer>(std::size_t bin)>;

  /// Any thread may call `make`, once for each bin that it has rows for.
  BinSorter(BinBounds bounds, MakeConsumer make) : bounds_(std::move(bounds)), make_(std::move(make)) {}

  std::unique_ptr<sql::ScanConsumer> make_consumer() override;

 private:
  class Dealer;

  BinBounds bounds_;
  MakeConsumer make_;
};

/// Appends the values of some rows of a scanned column.
void append_scanned(const sql::ScanColumn& column, Rows rows, Column& values);

}  // namespace cubit::build
