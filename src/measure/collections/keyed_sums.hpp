#pragma once

#include <array>
#include <bit>
#include <string_view>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/prefetch.hpp"
#include "base/short_text.hpp"
#include "measure/tuples.hpp"

namespace cubit {

template <class Sum>
Sum plus(Sum left, Sum right) {
  if constexpr (std::is_same_v<Sum, double>) {
    return left + right;
  } else {
    if (__builtin_add_overflow(left, right, &left)) {
      throw UserError(ErrorCode::kOverflow,
                      "A sum of TOP_N does not fit 128 bits. Cast its argument to DOUBLE.");
    }
    return left;
  }
}

/// Adds up rows by group and key, so that a Top-N summary needs an entry for each key and not for each row.
template <class Sum>
class KeyedSums {
 public:
  std::size_t bytes() const { return records_.bytes() + slots_.bytes(); }

  /// Each of `tuples` is a number of layout `summed`, and then a key.
  void add(std::span<const std::string_view> tuples, Layout summed, Rows rows, const std::uint32_t* groups) {
    constexpr std::size_t kBatch = 128;
    std::array<Row, kBatch> batch;
    for (std::size_t first = 0; first < rows.size(); first += kBatch) {
      const std::span some(batch.data(), std::min(kBatch, rows.size() - first));
      reserve(size_ + some.size());
      for (std::size_t i = 0; i < some.size(); ++i) {
        some[i] = read_row(tuples[rows[first + i]], summed, groups[first + i]);
        prefetch(&slots_[some[i].hash & (slots_.size() - 1)]);
      }
      for (const Row& row : some) {
        const Record* likely = records_.data() + slots_[row.hash & (slots_.size() - 1)].record;
        prefetch(likely);
        prefetch(reinterpret_cast<const char*>(likely) + 2 * sizeof(Record) - 1);
      }
      std::ranges::for_each(some, [&](const Row& row) { add_row(row); });
    }
  }

  /// Calls `visit(group, key, amount, has_value)` for each.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (std::size_t at = 1; at < records_.size(); at += 1 + records_after(records_[at].key_bytes)) {
      visit(records_[at].group, key_of(records_[at]), records_[at].amount, records_[at].has_value);
    }
  }

 private:
  /// Its key's bytes take the places of the next records, so that one miss of the cache brings both.
  struct Record {
    Sum amount;
    std::uint32_t group;
    std::uint32_t key_bytes;
    bool has_value;
  };

  struct Row {
    Record record;
    const char* key;
    std::uint32_t hash;
  };

  struct Slot {
    std::uint32_t hash;
    std::uint32_t record;  ///< Zero where empty.
  };

  static std::size_t records_after(std::size_t key_bytes) {
    return (key_bytes + sizeof(Record) - 1) / sizeof(Record);
  }

  static std::string_view key_of(const Record& record) {
    return {reinterpret_cast<const char*>(&record + 1), record.key_bytes};
  }

  static Row read_row(std::string_view text, Layout summed, std::uint32_t group) {
    ByteReader tuple(std::as_bytes(std::span(text)));
    Record record{.amount = 0, .group = group};
    record.has_value = tuple.number() != 0;
    if (record.has_value && summed == Layout::kInt64) {
      record.amount = static_cast<Sum>(tuple.signed_number());
    } else if (record.has_value) {
      std::memcpy(&record.amount, tuple.take(sizeof(Sum)).data(), sizeof(Sum));
    }
    const std::string_view key = text.substr(text.size() - tuple.rest().size());
    record.key_bytes = key.size();
    return {record, key.data(), static_cast<std::uint32_t>(hash_text(key, group))};
  }

  void add_row(const Row& row) {
    const std::string_view key(row.key, row.record.key_bytes);
    std::size_t at = row.hash & (slots_.size() - 1);
    for (; slots_[at].record != 0; at = (at + 1) & (slots_.size() - 1)) {
      if (Record& known = records_[slots_[at].record];
          slots_[at].hash == row.hash && known.group == row.record.group && same_text(key_of(known), key)) {
        known.amount = plus(known.amount, row.record.amount);
        known.has_value |= row.record.has_value;
        return;
      }
    }
    slots_[at] = {row.hash, static_cast<std::uint32_t>(records_.size())};
    Record* added = records_.extend(1 + records_after(key.size()));
    *added = row.record;
    std::ranges::copy(key, reinterpret_cast<char*>(added + 1));
    ++size_;
  }

  void reserve(std::size_t size) {
    if (size * 2 <= slots_.size()) {
      return;
    }
    for (const Slot slot : std::exchange(slots_, Buffer<Slot>(std::bit_ceil(size * 2), {0, 0}))) {
      if (slot.record != 0) {
        std::size_t at = slot.hash & (slots_.size() - 1);
        while (slots_[at].record != 0) {
          at = (at + 1) & (slots_.size() - 1);
        }
        slots_[at] = slot;
      }
    }
  }

  Buffer<Record> records_{1};
  Buffer<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace cubit
