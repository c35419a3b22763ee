#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cells/keys.hpp"
#include "measure/state_spec.hpp"

namespace cubit {

/// Some cells: for each, a key and one state of every aggregate. If there are states, the first is the row
/// count.
struct CellChunk {
  CellChunk() = default;
  CellChunk(const KeyLayout& layout, std::span<const StateSpec> specs);

  /// No cells, with keys of `words` words and states of the kinds that `like` has.
  CellChunk(std::size_t words, const CellChunk& like);

  std::size_t size() const { return keys.size(); }
  std::size_t bytes() const;

  void append(const CellChunk& from, Rows rows);

  Keys keys;
  std::vector<std::unique_ptr<States>> states;
};

/// Cells with distinct keys, in key order across the chunks. No chunk is empty.
struct Cells {
  std::size_t size() const;
  std::size_t bytes() const;

  KeyLayout layout;
  std::vector<CellChunk> chunks;
};

/// Consecutive cells of a chunk, to be seen through `map` if there is one.
struct CellSlice {
  const CellChunk* chunk;
  std::size_t first;
  std::size_t count;
  const KeyMap* map = nullptr;
};

/// Sorts the cells of one or more slices and merges those of equal key, on the calling thread.
CellChunk combine(std::span<const CellSlice> slices, const KeyLayout& layout);

}  // namespace cubit
