#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "build/branch.hpp"
#include "cells/cells.hpp"
#include "cells/ranking.hpp"

namespace cubit::build {

/// The keys of one branch that a thread met.
struct SeenKeys {
  Buffer<std::uint8_t> rows;  ///< A mark for each row, and for `no_match`.
  KeyIndex unmatched;
};

/// What the scan of a build has met so far.
class Seen {
 public:
  /// Gives a thread its keys for each branch. Any thread may call this.
  std::span<SeenKeys> add_thread(const Lookups::Impl& lookups);

  std::vector<const SeenKeys*> keys_of(std::size_t branch) const;

  void clear() { threads_.clear(); }

  std::atomic<bool> dropped_rows = false;  ///< Whether the model's filter drops any.

 private:
  std::mutex adding_thread_;
  std::deque<std::vector<SeenKeys>> threads_;
};

/// The rows of a branch that a build's facts reached, unmatched keys included. A segment stores them, with
/// the values that the cube took from each, so that a change to the lookup can be told to matter or not.
class SeenRows {
 public:
  SeenRows(const Branch& branch, std::span<const SeenKeys* const> threads);

  /// The key's parts, then the branch's columns.
  std::size_t fields() const { return parts() + branch_.columns.size(); }
  std::string meaning(std::size_t field) const;

  /// The values of a field in order. The ranks are by seen row for a part of the key; for a column they are
  /// by provisional code, and mean nothing for a value that was not seen.
  Ranking<Column> rank(std::size_t field) const;

  /// One cell for each key, given the `rank` of each field.
  Cells cells(std::span<const Buffer<std::uint32_t>* const> ranks, std::span<const std::size_t> sizes,
              Control& control) const;

 private:
  std::size_t parts() const { return branch_.keys.parts().size(); }

  const Branch& branch_;
  Buffer<std::uint32_t> rows_;     ///< The matched ones, then `no_match` for each unmatched key.
  std::vector<Column> unmatched_;  ///< For each part of the key.
};

}  // namespace cubit::build
