#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "sql/scan.hpp"
#include "sql/text/reading.hpp"

namespace cubit::sql {

/// Whole rows of a file.
struct TextBlock {
  Buffer<char> text;
  std::uint64_t offset = 0;  ///< In the file's text.
  bool is_last = false;
};

/// A row that cannot be read.
struct BadRow {
  std::size_t start;  ///< In its block.
  std::string cause;  ///< With the remedy.
};

/// Splits blocks into the texts of some fields, on one thread.
class Splitter {
 public:
  virtual ~Splitter() = default;

  /// A place where a row of `text` ends, near its end; 0 if there is none. A row starts where `text` does.
  virtual std::size_t cut(std::string_view text) const = 0;

  /// Escapes are undone in the block itself.
  virtual void start(TextBlock& block) = 0;

  /// Splits up to kScanBatchRows more rows, and returns how many: 0 after the last. Throws BadRow.
  virtual std::size_t split() = 0;

  /// For each of those rows, the text of `wanted[index]`, inside the block; one with no data is NULL.
  std::string_view* texts(std::size_t index) { return texts_.data() + index * kStride; }

 protected:
  explicit Splitter(std::size_t columns) : texts_(columns * kStride) {}

 private:
  /// With no gap, the texts of one row would all compete for one set of the cache.
  static constexpr std::size_t kStride = kScanBatchRows + 4;

  Buffer<std::string_view> texts_;
};

std::unique_ptr<Splitter> make_csv_splitter(const TextReading& reading, std::span<const std::size_t> wanted);
std::unique_ptr<Splitter> make_json_splitter(const TextReading& reading, std::span<const std::size_t> wanted);

/// `reading` must outlive it. `wanted` are positions in its fields, each at most once.
inline std::unique_ptr<Splitter> make_splitter(const TextReading& reading,
                                               std::span<const std::size_t> wanted) {
  return (reading.csv ? make_csv_splitter : make_json_splitter)(reading, wanted);
}

}  // namespace cubit::sql
