#include "cells/cells.hpp"

#include "cells/ranking.hpp"

namespace cubit {

CellChunk::CellChunk(const KeyLayout& layout, std::span<const StateSpec> specs) : keys(layout.words()) {
  states.reserve(specs.size());
  for (const StateSpec& spec : specs) {
    states.push_back(make_states(spec));
  }
}

CellChunk::CellChunk(std::size_t words, const CellChunk& like) : keys(words) {
  states.reserve(like.states.size());
  for (const auto& other : like.states) {
    states.push_back(other->make_empty());
  }
}

std::size_t CellChunk::bytes() const {
  std::size_t total = keys.bytes();
  for (const auto& each : states) {
    total += each->bytes();
  }
  return total;
}

void CellChunk::append(const CellChunk& from, Rows rows) {
  keys.append(from.keys, rows);
  for (std::size_t i = 0; i < states.size(); ++i) {
    states[i]->append(*from.states[i], rows);
  }
}

std::size_t Cells::size() const {
  std::size_t total = 0;
  for (const CellChunk& chunk : chunks) {
    total += chunk.size();
  }
  return total;
}

std::size_t Cells::bytes() const {
  std::size_t total = 0;
  for (const CellChunk& chunk : chunks) {
    total += chunk.bytes();
  }
  return total;
}

CellChunk combine(std::span<const CellSlice> slices, const KeyLayout& layout) {
  std::size_t total = 0;
  for (const CellSlice& slice : slices) {
    total += slice.count;
  }
  Keys keys(layout.words());
  keys.reserve(total);
  for (const CellSlice& slice : slices) {
    if (slice.map != nullptr) {
      slice.map->apply(slice.chunk->keys, slice.first, slice.count, keys);
    } else {
      keys.append(slice.chunk->keys, Rows::range(slice.first, slice.count));
    }
  }
  Ranking<Keys> ranking = rank_keys(keys);

  CellChunk combined(layout.words(), *slices.front().chunk);
  combined.keys = std::move(ranking.distinct);
  for (std::size_t i = 0; i < combined.states.size(); ++i) {
    combined.states[i]->resize(combined.size());
    const std::uint32_t* groups = ranking.ranks.data();
    for (const CellSlice& slice : slices) {
      combined.states[i]->merge(*slice.chunk->states[i], Rows::range(slice.first, slice.count), groups);
      groups += slice.count;
    }
  }
  return combined;
}

}  // namespace cubit
