#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/column.hpp"

namespace cubit::sql {

/// One column of a scanned batch. Everything here, strings included, is valid only during the call.
struct ScanColumn {
  /// A value for each row; or, if `indexes` is set, a dictionary.
  const Column* values = nullptr;

  /// Null, or for each row the position of its value in `values`.
  const std::uint32_t* indexes = nullptr;

  /// Whether the dictionary differs from the last one that this consumer got for this column.
  bool new_dictionary = false;
};

/// Takes the batches of one scanning thread.
class ScanConsumer {
 public:
  virtual ~ScanConsumer() = default;

  /// `rows` is from 1 to kScanBatchRows.
  virtual void consume(std::span<const ScanColumn> columns, std::size_t rows) = 0;

  /// Called after this consumer's last batch, unless the scan failed.
  virtual void finish() = 0;
};

inline constexpr std::size_t kScanBatchRows = 2048;

class ScanSink {
 public:
  virtual ~ScanSink() = default;

  /// Called from any thread, once for each thread that takes part.
  virtual std::unique_ptr<ScanConsumer> make_consumer() = 0;
};

}  // namespace cubit::sql
