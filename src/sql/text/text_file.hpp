#pragma once

#include <functional>
#include <mutex>

#include "sql/text/byte_stream.hpp"
#include "sql/text/splitter.hpp"

namespace cubit::sql {

/// Hands out the rows of one file in blocks. Any thread may call any method.
/// Failures are UserError(kBadSource).
class TextFile {
 public:
  static constexpr std::size_t kBlockBytes = 256 << 10;
  static constexpr std::size_t kLongestRow = 16 << 20;

  /// `open` gives the file's text from its very start. `reading` must outlive the file.
  TextFile(std::string path, const TextReading& reading, std::function<std::unique_ptr<ByteStream>()> open)
      : path_(std::move(path)), reading_(reading), open_(std::move(open)) {}

  /// Puts the next rows into `block` and starts `splitter` on them. Returns the block's number, or nothing
  /// after the last.
  std::optional<std::size_t> start_next(TextBlock& block, Splitter& splitter);

  /// As Splitter::split, for a block of this file.
  std::size_t split(const TextBlock& block, Splitter& splitter) const;

 private:
  std::optional<std::size_t> read_next(TextBlock& block, const Splitter& splitter);

  /// "a.csv, line 4 ('its start')". It reads the file again, so that no scan has to count lines.
  std::string describe_place(std::uint64_t offset) const;

  std::string path_;
  const TextReading& reading_;
  std::function<std::unique_ptr<ByteStream>()> open_;

  std::mutex mutex_;  ///< Guards all below.
  std::unique_ptr<ByteStream> stream_;
  std::string begun_;  ///< What followed the last block.
  std::uint64_t offset_ = 0;
  std::size_t blocks_ = 0;
  bool ended_ = false;
};

}  // namespace cubit::sql
