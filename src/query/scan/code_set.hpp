#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/lazy.hpp"
#include "storage/block_keys.hpp"

namespace cubit::query {

struct CodeRange {
  std::uint32_t first;
  std::uint32_t end;
};

/// The codes of one dictionary that pass a filter.
class CodeSet {
 public:
  /// The ranges may be empty, overlap and come in any order.
  explicit CodeSet(std::vector<CodeRange> ranges = {});

  /// Apart, in order, and none empty.
  std::span<const CodeRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  std::size_t size() const { return size_; }
  std::size_t bytes() const {
    return ranges_.size() * sizeof(CodeRange) + (empty() ? 0 : ranges_.back().end);
  }

  CodeSet intersect(const CodeSet& other) const;

  /// The other codes below `end`.
  CodeSet complement(std::uint32_t end) const;

  /// The indexes at which `table` holds one of these codes.
  CodeSet sources(std::span<const std::uint32_t> table) const;

  /// What `table` holds at these codes.
  CodeSet results(std::span<const std::uint32_t> table) const;

  bool has_any(storage::CodeExtent codes) const;
  bool has_all(storage::CodeExtent codes) const;

  /// Sets `marks[i]` to whether `codes[i]`, which lies in `extent`, is in the set.
  void mark(const std::uint32_t* codes, std::size_t count, storage::CodeExtent extent,
            std::uint8_t* marks) const;

 private:
  std::vector<CodeRange>::const_iterator first_ending_after(std::uint32_t code) const;

  std::vector<CodeRange> ranges_;
  std::size_t size_ = 0;

  /// A byte for each code up to the end of the last range, for when there are too many ranges to test each.
  Lazy<Buffer<std::uint8_t>> table_;
};

}  // namespace cubit::query
