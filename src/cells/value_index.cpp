#include "cells/value_index.hpp"

#include <bit>

#include "base/codec/integers.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/prefetch.hpp"
#include "base/short_text.hpp"

namespace cubit {
namespace {

std::uint64_t fold(std::uint64_t left, std::uint64_t right) {
  const UInt128 product = UInt128{left ^ 0x9e3779b97f4a7c15} * (right ^ 0xd6e8feb86659fd93);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

std::uint64_t hash_of(std::int64_t value) { return fold(fold(value, 0), 0); }
std::uint64_t hash_of(double value) { return hash_of(std::bit_cast<std::int64_t>(value)); }
std::uint64_t hash_of(Int128 value) {
  return fold(fold(value, 0) ^ static_cast<std::uint64_t>(value >> 64), 0);
}
std::uint64_t hash_of(std::string_view value) { return hash_text(value); }

template <class T>
bool same(T left, T right) {
  return left == right;
}

bool same(double left, double right) {
  return std::bit_cast<std::int64_t>(left) == std::bit_cast<std::int64_t>(right);
}

bool same(std::string_view left, std::string_view right) { return same_text(left, right); }

}  // namespace

void hash_values(const Column& values, Rows rows, std::uint64_t* hashes) {
  with_layout(values.type().layout(), [&]<class T>() {
    rows.for_each([=, data = values.values<T>().data()](std::size_t i, std::size_t row) {
      hashes[i] = hash_of(data[row]);
    });
  });
}

template <class T>
std::size_t ValueIndex::probe(T value, std::uint32_t hash) const {
  const std::size_t last = slots_.size() - 1;
  const T* held = values_.values<T>().data();
  std::size_t at = hash & last;
  while (slots_[at].id_plus_one != 0 &&
         (slots_[at].hash != hash || !same(held[slots_[at].id_plus_one - 1], value))) {
    at = (at + 1) & last;
  }
  return at;
}

void ValueIndex::reserve(std::size_t values) {
  if (values * 2 <= slots_.size()) {
    return;
  }
  if (values >= std::size_t{1} << 31) {
    throw UserError(ErrorCode::kLimitExceeded,
                    "A dimension or a join key has over 2 billion values. Build in shorter ranges.");
  }
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(std::bit_ceil(values * 2 + 1), {0, 0}));
  const std::size_t last = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.id_plus_one != 0) {
      std::size_t at = slot.hash & last;
      while (slots_[at].id_plus_one != 0) {
        at = (at + 1) & last;
      }
      slots_[at] = slot;
    }
  }
}

void ValueIndex::prepare_probes(const std::uint64_t* hashes, std::size_t count) const {
  constexpr std::size_t kCachedSlots = 1 << 14;
  if (slots_.size() <= kCachedSlots) {
    return;
  }
  const std::size_t last = slots_.size() - 1;
  for (std::size_t i = 0; i < count; ++i) {
    prefetch(&slots_[hashes[i] & last]);
  }
  // Then the value that each slot points to, and then a string's bytes: each is a cache miss of its own.
  with_layout(values_.type().layout(), [&]<class T>() {
    const T* held = values_.values<T>().data();
    const auto candidate = [&](std::size_t i) {
      return held + std::max(slots_[hashes[i] & last].id_plus_one, 1U) - 1;
    };
    for (std::size_t i = 0; i < count; ++i) {
      prefetch(candidate(i));
    }
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::string_view text = size() == 0 ? std::string_view() : *candidate(i);
        prefetch(text.data());
        prefetch(text.data() + text.size() - (text.empty() ? 0 : 1));
      }
    }
  });
}

void ValueIndex::insert(const Column& values, Rows rows, std::uint32_t* ids) {
  Block<std::uint64_t> hashes;
  for (std::size_t first = 0; first < rows.size(); first += kBlockSize) {
    const Rows block = rows.slice(first, std::min(kBlockSize, rows.size() - first));
    hash_values(values, block, hashes.data());
    insert(values, block, hashes.data(), ids + first);
  }
}

void ValueIndex::insert(const Column& values, Rows rows, const std::uint64_t* hashes, std::uint32_t* ids) {
  reserve(size() + rows.size());
  prepare_probes(hashes, rows.size());
  with_layout(values.type().layout(), [&]<class T>() {
    const auto add = [&](T value) {
      values_.resize(size() + 1);
      if constexpr (std::is_same_v<T, std::string_view>) {
        value = values_.hold(value);
      }
      values_.values<T>().back() = value;
      direct_size_ = 0;
      return size();
    };
    rows.for_each([&, data = values.values<T>().data()](std::size_t i, std::size_t row) {
      if (values.is_null(row)) {
        if (null_id_ == kNoNull) {
          values_.set_null(null_id_ = add(T{}) - 1);
        }
        ids[i] = null_id_;
        return;
      }
      Slot& slot = slots_[probe(data[row], hashes[i])];
      if (slot.id_plus_one == 0) {
        slot = {static_cast<std::uint32_t>(hashes[i]), add(data[row])};
      }
      ids[i] = slot.id_plus_one - 1;
    });
  });
}

void ValueIndex::find_hashed(const Column& values, Rows rows, std::uint32_t* ids) const {
  Block<std::uint64_t> hashes;
  for (std::size_t first = 0; first < rows.size(); first += kBlockSize) {
    const Rows block = rows.slice(first, std::min(kBlockSize, rows.size() - first));
    hash_values(values, block, hashes.data());
    prepare_probes(hashes.data(), block.size());
    with_layout(values.type().layout(), [&]<class T>() {
      block.for_each([&, data = values.values<T>().data(), absent = size()](std::size_t i, std::size_t row) {
        ids[first + i] = std::min(slots_[probe(data[row], hashes[i])].id_plus_one - 1, absent);
      });
    });
  }
}

void ValueIndex::find(const Column& values, Rows rows, std::uint32_t* ids) const {
  if (size() == 0 || rows.size() == 0) {
    std::fill_n(ids, rows.size(), 0);
    return;
  }
  if (direct_size_ == 0) {
    find_hashed(values, rows, ids);
  } else {
    const std::int64_t* numbers = values.values<std::int64_t>().data();
    Buffer<std::int64_t> listed;
    if (!rows.is_range()) {
      gather(numbers, rows, listed.extend(rows.size()));
    }
    simd::kernels().clamp_offsets(rows.is_range() ? numbers + rows[0] : listed.data(), rows.size(),
                                  direct_base_, direct_size_, ids);
    if (!direct_.empty()) {
      simd::kernels().look_up(direct_.data(), ids, rows.size(), ids);
    }
  }
  if (const std::uint8_t* nulls = values.nulls()) {
    rows.for_each([=, null = std::min(null_id_, size())](std::size_t i, std::size_t row) {
      ids[i] = nulls[row] != 0 ? null : ids[i];
    });
  }
}

void ValueIndex::index_directly() {
  constexpr std::uint64_t kAlwaysDirect = 1 << 14;
  constexpr std::uint64_t kSlotsPerValue = 8;
  if (values_.type().layout() != Layout::kInt64 || direct_size_ != 0) {
    return;
  }
  const std::span<const std::int64_t> numbers = values_.values<std::int64_t>();
  simd::Extent<std::int64_t> extent{INT64_MAX, INT64_MIN};
  bool consecutive = null_id_ == kNoNull;
  for (std::uint32_t id = 0; id < size(); ++id) {
    if (id != null_id_) {
      extent = {std::min(extent.min, numbers[id]), std::max(extent.max, numbers[id])};
      consecutive &= Int128{numbers[id]} - numbers[0] == id;
    }
  }
  const Int128 range = Int128{extent.max} - extent.min + 1;
  if (range <= 0 || range > std::min<std::uint64_t>(kAlwaysDirect + size() * kSlotsPerValue, INT32_MAX)) {
    return;
  }
  direct_base_ = extent.min;
  direct_size_ = static_cast<std::uint32_t>(range);
  direct_.clear();
  if (!consecutive) {
    direct_.resize(direct_size_ + std::size_t{1}, size());
    for (std::uint32_t id = 0; id < size(); ++id) {
      if (id != null_id_) {
        direct_[numbers[id] - direct_base_] = id;
      }
    }
  }
}

}  // namespace cubit
