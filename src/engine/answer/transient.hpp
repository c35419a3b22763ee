#pragma once

#include <memory>
#include <string>

#include "engine/answer/snapshot.hpp"
#include "query/code_cache.hpp"

namespace cubit::engine {

/// What one query works out and later ones can use.
struct QueryCaches {
  /// Keeps nothing if `bytes` is 0.
  explicit QueryCaches(std::uint64_t bytes, query::CodeCache* dictionaries = nullptr)
      : codes(bytes / 2, dictionaries), transients(bytes / 2), has_rows(bytes == 0 ? 0 : 10'000) {}

  void forget_unused() {
    transients.next_generation();
    has_rows.next_generation();
  }

  query::CodeCache codes;
  Memo<SegmentPtr> transients;
  Memo<bool> has_rows;
};

/// The rows of a remainder that pass a partition filter. The arguments must outlive it.
class SourceRows {
 public:
  SourceRows(const Snapshot& snapshot, const Cube& cube, const Remainder& remainder, std::string filter,
             QueryCaches& caches, Control& control);

  /// Whether there are any. It stops at the first.
  bool any() const;

  /// A segment of `shape`, in memory, that holds them.
  SegmentPtr build(const BoundCube& shape) const;

 private:
  std::string select() const;

  const Snapshot& snapshot_;
  const Cube& cube_;
  const Remainder& remainder_;
  std::string filter_;
  std::string key_;
  QueryCaches& caches_;
  Control& control_;
};

}  // namespace cubit::engine
