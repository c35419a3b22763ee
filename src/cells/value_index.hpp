#pragma once

#include <cstdint>
#include <span>

#include "base/column.hpp"

namespace cubit {

/// Hashes `rows` of `values` as a ValueIndex does. The top bits are free for choosing among several.
void hash_values(const Column& values, Rows rows, std::uint64_t* hashes);

/// Numbers the values of one type, NULL included, in order of first appearance. For one writer at a time.
/// Floating-point values are the same only if their bits are.
class ValueIndex {
 public:
  explicit ValueIndex(Type type) : values_(type) {}

  std::uint32_t size() const { return values_.size(); }
  std::size_t bytes() const { return values_.bytes() + slots_.bytes() + direct_.bytes(); }

  /// By number.
  const Column& values() const { return values_; }

  /// Sets `ids[i]` to the number of `values[rows[i]]`, adding those that are new.
  void insert(const Column& values, Rows rows, std::uint32_t* ids);

  /// The same, for at most kBlockSize rows whose hashes are known.
  void insert(const Column& values, Rows rows, const std::uint64_t* hashes, std::uint32_t* ids);

  /// As `insert`, but an unknown value gets `size()`.
  void find(const Column& values, Rows rows, std::uint32_t* ids) const;

  /// Lets `find` use an array in place of hashing, if the values are integers that lie close together.
  /// Lasts until a value is added.
  void index_directly();

  /// The same, for good: nothing more may be added.
  void seal() {
    index_directly();
    slots_ = direct_size_ == 0 ? std::move(slots_) : Buffer<Slot>();
  }

 private:
  struct Slot {
    std::uint32_t hash;
    std::uint32_t id_plus_one;
  };

  template <class T>
  std::size_t probe(T value, std::uint32_t hash) const;
  void reserve(std::size_t values);
  void find_hashed(const Column& values, Rows rows, std::uint32_t* ids) const;
  void prepare_probes(const std::uint64_t* hashes, std::size_t count) const;

  static constexpr std::uint32_t kNoNull = UINT32_MAX;
  Column values_;
  std::uint32_t null_id_ = kNoNull;
  Buffer<Slot> slots_;

  /// While `direct_size_` is not zero, `value - direct_base_` indexes `direct_`; if that is empty, it is the
  /// number.
  std::int64_t direct_base_ = 0;
  std::uint32_t direct_size_ = 0;
  Buffer<std::uint32_t> direct_;
};

}  // namespace cubit
