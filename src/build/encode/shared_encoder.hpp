#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "build/encode/subset_ranker.hpp"
#include "cells/value_index.hpp"

namespace cubit::build {

/// Gives the values of one dimension provisional codes, densely from zero, for many threads at once.
class SharedEncoder {
 public:
  static constexpr std::uint32_t kUnknown = UINT32_MAX;

  explicit SharedEncoder(Type type);

  /// For values that are a lookup's keys, where a row's number stands for its key and nothing need be hashed.
  /// They are the same in each call, outlive this, and never come through a Client. Any thread may call it.
  void encode_keys(const Column& keys, const SubsetRanker& ranker, Rows rows, std::uint32_t* codes);

  /// How many codes it has given out.
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_; }

  /// The values in order, and the final code of each provisional one. No thread may be encoding.
  Ranking<Column> finish() const;

  /// The codes of at most kBlockSize values, or kUnknown. No thread may be encoding.
  void find(const Column& values, std::uint32_t* codes) const;

  /// `size` values, as views: that of each code at `places[code]`, unless that is kUnknown. None may be NULL.
  Column arrange(std::span<const std::uint32_t> places, std::size_t size) const;

  /// One thread's way in. It remembers the first values that it meets, which in skewed data are the
  /// frequent ones, so that most rows take no lock.
  class Client {
   public:
    explicit Client(SharedEncoder& shared) : shared_(shared), known_(shared.type_) {}

    /// For at most kBlockSize rows.
    void encode(const Column& values, Rows rows, std::uint32_t* codes);

   private:
    SharedEncoder& shared_;
    ValueIndex known_;
    Buffer<std::uint32_t> known_codes_{1, kUnknown};
  };

 private:
  struct Shard {
    explicit Shard(Type type) : index(type) {}

    std::mutex mutex;
    ValueIndex index;
    Buffer<std::uint32_t> codes;
  };

  void encode(const Column& values, std::span<const std::uint32_t> rows, std::uint32_t* codes);
  void encode_in(Shard& shard, const Column& values, Rows rows, const std::uint64_t* hashes,
                 std::uint32_t* codes);

  Type type_;
  std::deque<Shard> shards_;

  std::mutex keys_mutex_;
  const Column* keys_ = nullptr;
  const SubsetRanker* key_ranker_ = nullptr;
  Buffer<std::uint32_t> code_of_key_;
  Buffer<std::uint32_t> keys_met_;

  std::atomic<std::size_t> size_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace cubit::build
