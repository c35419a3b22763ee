#pragma once

#include <cstdint>

#include "cells/keys.hpp"

namespace cubit {

/// A hash table that numbers keys densely from zero. For one writer at a time.
class KeyTable {
 public:
  explicit KeyTable(std::size_t words) : keys_(words) {}

  std::size_t size() const { return keys_.size(); }

  /// By number.
  const Keys& keys() const { return keys_; }

  /// Sets `ids[i]` to the number of key `i`, adding those that are new.
  void insert(const Keys& keys, std::uint32_t* ids);

  /// Slower than `insert`, but numbers new keys in order of first appearance.
  void insert_in_order(const Keys& keys, std::uint32_t* ids);

  /// As `insert`, but an unknown key gets `size()`.
  void find(const Keys& keys, std::uint32_t* ids) const;

  /// Spreads keys over `1 << bits` partitions, independently of their slots within a table.
  static void partition(const Keys& keys, unsigned bits, std::uint32_t* partitions);

 private:
  void reserve(std::size_t keys);
  std::size_t slot_of(std::uint64_t hash) const;
  std::size_t probe(const Keys& keys, std::size_t row, std::uint64_t hash) const;

  template <bool kOneWord>
  void insert_block(const Keys& keys, std::size_t first, std::size_t count, std::uint32_t* ids);

  Keys keys_;

  /// A key's number plus one; zero where empty. Linear probing, at most half full.
  Buffer<std::uint32_t> slots_;
  unsigned slot_bits_ = 0;
};

}  // namespace cubit
