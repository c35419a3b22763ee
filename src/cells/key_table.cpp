#include "cells/key_table.hpp"

#include <bit>

#include "base/codec/integers.hpp"
#include "base/prefetch.hpp"

namespace cubit {
namespace {

/// The top bits of a hash choose the partition, and those below them the slot.
constexpr unsigned kPartitionBits = 10;

void hash_keys(const Keys& keys, std::size_t first, std::size_t count, std::uint64_t* hashes) {
  std::fill_n(hashes, count, 0);
  for (std::size_t word = 0; word < keys.words(); ++word) {
    simd::kernels().mix(keys.word(word) + first, count, hashes);
  }
}

/// Calls `visit(row, hash)` for each key.
template <class Visit>
void for_each_hash(const Keys& keys, Visit visit) {
  Block<std::uint64_t> hashes;
  for (std::size_t first = 0; first < keys.size(); first += kBlockSize) {
    const std::size_t count = std::min(kBlockSize, keys.size() - first);
    hash_keys(keys, first, count, hashes.data());
    for (std::size_t i = 0; i < count; ++i) {
      visit(first + i, hashes[i]);
    }
  }
}

}  // namespace

void KeyTable::partition(const Keys& keys, unsigned bits, std::uint32_t* partitions) {
  for_each_hash(keys, [=](std::size_t row, std::uint64_t hash) { partitions[row] = hash >> (64 - bits); });
}

std::size_t KeyTable::slot_of(std::uint64_t hash) const {
  return hash << kPartitionBits >> (64 - slot_bits_);
}

void KeyTable::reserve(std::size_t keys) {
  if (keys * 2 <= slots_.size()) {
    return;
  }
  slot_bits_ = std::bit_width(keys * 2);
  slots_ = Buffer<std::uint32_t>(std::size_t{1} << slot_bits_, 0);
  for_each_hash(keys_, [&](std::size_t id, std::uint64_t hash) {
    std::size_t slot = slot_of(hash);
    while (slots_[slot] != 0) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    slots_[slot] = id + 1;
  });
}

template <bool kOneWord>
void KeyTable::insert_block(const Keys& keys, std::size_t first, std::size_t count, std::uint32_t* ids) {
  Block<std::uint64_t> at;
  Block<std::uint32_t> open;
  hash_keys(keys, first, count, at.data());

  // Key number `known` is a scratch copy of the key in hand, so that an empty slot needs no branch.
  std::uint32_t known = size();
  keys_.resize(known + count + 1);
  std::uint32_t* slots = slots_.data();
  const std::size_t last_slot = slots_.size() - 1;
  const std::uint64_t* wanted = keys.word(0) + first;
  std::uint64_t* held = keys_.word(0);

  for (std::size_t i = 0; i < count; ++i) {
    at[i] = slot_of(at[i]);
    open[i] = i;
    prefetch(slots + at[i]);
  }
  // Each round tries one slot for every key that is still open. Without branches, the loads overlap.
  for (std::size_t remaining = count; remaining > 0;) {
    const std::size_t round = std::exchange(remaining, 0);
    for (std::size_t j = 0; j < round; ++j) {
      const std::uint32_t i = open[j];
      const std::uint32_t entry = slots[at[i]];
      const std::uint32_t id = std::min(entry - 1, known);
      bool found = false;
      if constexpr (kOneWord) {
        held[known] = wanted[i];
        found = held[id] == wanted[i];
      } else {
        std::uint64_t difference = 0;
        for (std::size_t word = 0; word < keys.words(); ++word) {
          keys_.word(word)[known] = keys.word(word)[first + i];
          difference |= keys_.word(word)[id] ^ keys.word(word)[first + i];
        }
        found = difference == 0;
      }
      slots[at[i]] = id + 1;
      known += entry == 0 ? 1 : 0;
      ids[i] = id;
      at[i] = (at[i] + 1) & last_slot;
      open[remaining] = i;
      remaining += found ? 0 : 1;
    }
  }
  keys_.resize(known);
}

void KeyTable::insert(const Keys& keys, std::uint32_t* ids) {
  prefetch_if_mostly_touched(slots_, keys.size());
  for (std::size_t first = 0; first < keys.size(); first += kBlockSize) {
    const std::size_t count = std::min(kBlockSize, keys.size() - first);
    reserve(size() + count);
    keys.words() == 1 ? insert_block<true>(keys, first, count, ids + first)
                      : insert_block<false>(keys, first, count, ids + first);
  }
}

std::size_t KeyTable::probe(const Keys& keys, std::size_t row, std::uint64_t hash) const {
  std::size_t slot = slot_of(hash);
  while (slots_[slot] != 0 && !keys_.equal(slots_[slot] - 1, keys, row)) {
    slot = (slot + 1) & (slots_.size() - 1);
  }
  return slot;
}

void KeyTable::insert_in_order(const Keys& keys, std::uint32_t* ids) {
  reserve(size() + keys.size());
  for_each_hash(keys, [&](std::size_t row, std::uint64_t hash) {
    std::uint32_t& entry = slots_[probe(keys, row, hash)];
    if (entry == 0) {
      keys_.append(keys, Rows::range(row, 1));
      entry = size();
    }
    ids[row] = entry - 1;
  });
}

void KeyTable::find(const Keys& keys, std::uint32_t* ids) const {
  if (slots_.empty()) {
    std::fill_n(ids, keys.size(), 0);
    return;
  }
  for_each_hash(keys, [&](std::size_t row, std::uint64_t hash) {
    const std::size_t slot = probe(keys, row, hash);
    ids[row] = slots_[slot] == 0 ? size() : slots_[slot] - 1;
  });
}

}  // namespace cubit
