#include "cells/ranking.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/error.hpp"
#include "base/order_word.hpp"
#include "base/simd/kernels.hpp"

namespace cubit {
namespace {

/// Sorts rows whose items compare as sequences of 64-bit words. `Items` has `word(row, level)`, and
/// `has_word(row, level)`, which is false once an item's sequence has ended.
///
/// As many leading bits as fit are packed above the row's number and sorted with SIMD; rows that tie
/// on them are then sorted by the next bits.
template <class Items>
class WordSorter {
 public:
  WordSorter(const Items& items, std::size_t rows) : items_(items), row_bits_(std::bit_width(rows)) {}

  /// Sorts the row numbers in `order`, and sets `starts[i]` where item `order[i]` differs from the one
  /// before.
  void sort(std::span<std::uint64_t> order, std::uint8_t* starts, std::size_t level = 0) const {
    starts[0] = 1;
    while (order.size() > 1) {
      std::uint64_t min = std::numeric_limits<std::uint64_t>::max();
      std::uint64_t max = 0;
      bool any_word = false;
      for (const std::uint64_t row : order) {
        const bool has_word = items_.has_word(row, level);
        const std::uint64_t word = has_word ? items_.word(row, level) : 0;
        any_word |= has_word;
        min = std::min(min, word);
        max = std::max(max, word);
      }
      if (!any_word) {
        return;
      }
      if (min == max) {
        ++level;
        continue;
      }
      const unsigned dropped = std::max<unsigned>(std::bit_width(max - min) + row_bits_, 64) - 64;
      for (std::uint64_t& row : order) {
        row |= ((items_.has_word(row, level) ? items_.word(row, level) : 0) - min) >> dropped << row_bits_;
      }
      sort_words(order);
      level += dropped == 0 ? 1 : 0;
      sort_ties(order, starts, level);
    }
  }

 private:
  static void sort_words(std::span<std::uint64_t> words) {
    if (words.size() <= 8) {
      std::ranges::sort(words);
    } else {
      simd::kernels().sort(words.data(), words.size());
    }
  }

  /// Leaves a run of more than half the rows for the caller's loop, which bounds the depth of recursion.
  void sort_ties(std::span<std::uint64_t>& order, std::uint8_t*& starts, std::size_t level) const {
    const std::uint64_t row_mask = (std::uint64_t{1} << row_bits_) - 1;
    std::span<std::uint64_t> longest;
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      const std::uint64_t lead = order[first] & ~row_mask;
      for (; end < order.size() && (order[end] & ~row_mask) == lead; ++end) {
        order[end] &= row_mask;
      }
      starts[first] = 1;
      if ((end - first) * 2 > order.size()) {
        longest = order.subspan(first, end - first);
      } else if (end - first > 1 && items_.may_have_word(level)) {
        sort(order.subspan(first, end - first), starts + first, level);
      }
    }
    starts += longest.empty() ? 0 : longest.data() - order.data();
    order = longest;
  }

  const Items& items_;
  unsigned row_bits_;
};

/// Ranks the items of `order` into `ranks`, and returns one row of each distinct item.
template <class Items>
Buffer<std::uint32_t> rank_by_sorting(const Items& items, Buffer<std::uint64_t> order,
                                      Buffer<std::uint32_t>& ranks) {
  Buffer<std::uint32_t> firsts(order.size());
  if (order.empty()) {
    return firsts;
  }
  Buffer<std::uint8_t> starts(order.size(), 0);
  WordSorter(items, ranks.size()).sort(order, starts.data());
  std::size_t distinct = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    distinct += starts[i];
    ranks[order[i]] = distinct - 1;
    firsts[distinct - 1] = order[i];
  }
  firsts.resize(distinct);
  return firsts;
}

struct KeyItems {
  bool may_have_word(std::size_t level) const { return level < keys.words(); }
  bool has_word(std::size_t /*row*/, std::size_t level) const { return may_have_word(level); }
  std::uint64_t word(std::size_t row, std::size_t level) const { return keys.word(level)[row]; }

  const Keys& keys;
};

template <class T>
struct ValueItems {
  bool may_have_word(std::size_t level) const {
    return std::is_same_v<T, std::string_view> || level < kLevels;
  }

  bool has_word(std::size_t row, std::size_t level) const {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return level * kBytesInOrderWord < values[row].size();
    } else {
      return level < kLevels;
    }
  }

  std::uint64_t word(std::size_t row, std::size_t level) const {
    if constexpr (std::is_same_v<T, double>) {
      if (level == 1) {
        return equality == Equality::kBits ? std::bit_cast<std::uint64_t>(values[row]) : 0;
      }
    }
    return order_word(values[row], level);
  }

  static constexpr std::size_t kLevels = std::is_same_v<T, std::int64_t> ? 1 : 2;
  const T* values;
  Equality equality;
};

/// For one-word keys that lie close together: a key's rank is the number of bits below its own in a bitmap.
void rank_dense(const Keys& keys, simd::Extent<std::uint64_t> extent, Ranking<Keys>& ranking) {
  const std::size_t count = keys.size();
  std::transform(keys.word(0), keys.word(0) + count, ranking.ranks.begin(),
                 [=](std::uint64_t word) { return word - extent.min; });
  Buffer<std::uint64_t> bitmap((extent.max - extent.min) / 64 + 1, 0);
  Buffer<std::uint32_t> scratch(bitmap.size());
  Buffer<std::uint32_t> offsets(count);
  offsets.resize(simd::kernels().rank_offsets(ranking.ranks.data(), count, bitmap.data(), bitmap.size(),
                                              scratch.data(), offsets.data()));
  ranking.distinct.resize(offsets.size());
  std::ranges::transform(offsets, ranking.distinct.word(0),
                         [=](std::uint32_t offset) { return extent.min + offset; });
}

/// For one-word keys that are in order already.
void rank_ascending(const Keys& keys, Ranking<Keys>& ranking) {
  const std::uint64_t* words = keys.word(0);
  Buffer<std::uint32_t> firsts(keys.size());
  std::uint32_t rank = 0;
  for (std::size_t i = 0, count = keys.size(); i < count; ++i) {
    rank += i > 0 && words[i] != words[i - 1] ? 1 : 0;
    ranking.ranks[i] = rank;
    firsts[rank] = i;
  }
  ranking.distinct.append(keys, Rows::list({firsts.data(), rank + std::size_t{1}}));
}

/// For integers that lie close together, as truth values and parts of dates do.
std::optional<Ranking<Column>> rank_close_integers(const Column& values) {
  constexpr std::size_t kLeastValues = 256;
  if (values.type().layout() != Layout::kInt64 || values.size() < kLeastValues) {
    return std::nullopt;
  }
  const std::int64_t* numbers = values.values<std::int64_t>().data();
  const auto [min, max] = simd::kernels().extent_i64(numbers, values.size());
  if (Int128{max} - min >= std::min<std::size_t>(values.size(), INT32_MAX)) {
    return std::nullopt;
  }
  const auto null_place = static_cast<std::uint32_t>(max - min + 1);
  Ranking<Column> ranking{Column(values.type()), Buffer<std::uint32_t>(values.size())};
  std::uint32_t* const places = ranking.ranks.data();
  simd::kernels().clamp_offsets(numbers, values.size(), min, null_place, places);
  if (const std::uint8_t* nulls = values.nulls()) {
    std::transform(places, places + values.size(), nulls, places,
                   [=](std::uint32_t place, std::uint8_t null) { return null != 0 ? null_place : place; });
  }
  Buffer<std::uint32_t> rank_of(null_place + std::size_t{1}, 0);
  for (const std::uint32_t place : ranking.ranks) {
    rank_of[place] = 1;
  }
  for (std::uint32_t place = 0; place <= null_place; ++place) {
    if (std::exchange(rank_of[place], ranking.distinct.size()) != 0) {
      ranking.distinct.push_back(place == null_place ? Value() : Value(min + place));
    }
  }
  simd::kernels().look_up(rank_of.data(), places, values.size(), places);
  return ranking;
}

}  // namespace

void check_code_count(std::size_t count) {
  if (count >= std::numeric_limits<std::uint32_t>::max()) {
    throw UserError(ErrorCode::kLimitExceeded,
                    "A dimension has over 4 billion values in one segment. Build it in shorter ranges.");
  }
}

Ranking<Keys> rank_keys(const Keys& keys) {
  constexpr std::size_t kDenseSlotsPerKey = 256;
  const std::size_t count = keys.size();
  check_code_count(count);
  Ranking<Keys> ranking{Keys(keys.words()), Buffer<std::uint32_t>(count)};
  if (count > 0 && keys.words() == 1) {
    const auto extent = simd::kernels().extent_u64(keys.word(0), count);
    if (extent.max - extent.min < std::min<std::size_t>(count * kDenseSlotsPerKey, 1U << 31)) {
      rank_dense(keys, extent, ranking);
      return ranking;
    }
    if (std::is_sorted(keys.word(0), keys.word(0) + count)) {
      rank_ascending(keys, ranking);
      return ranking;
    }
  }
  Buffer<std::uint64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  ranking.distinct.append(keys, Rows::list(rank_by_sorting(KeyItems{keys}, std::move(order), ranking.ranks)));
  return ranking;
}

Ranking<Column> rank_values(const Column& values, Equality equality) {
  check_code_count(values.size());
  if (std::optional<Ranking<Column>> ranking = rank_close_integers(values)) {
    return std::move(*ranking);
  }
  Buffer<std::uint32_t> ranks(values.size());
  Buffer<std::uint64_t> order;
  Buffer<std::uint32_t> nulls;
  order.reserve(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    values.is_null(row) ? nulls.push_back(row) : order.push_back(row);
  }
  Buffer<std::uint32_t> firsts = with_layout(values.type().layout(), [&]<class T>() {
    return rank_by_sorting(ValueItems<T>{values.values<T>().data(), equality}, std::move(order), ranks);
  });
  for (const std::uint32_t row : nulls) {
    ranks[row] = firsts.size();
  }
  if (!nulls.empty()) {
    firsts.push_back(nulls[0]);
  }
  return {values.take(Rows::list(firsts)), std::move(ranks)};
}

Buffer<std::uint32_t> rank_together(std::span<const Buffer<std::uint32_t>> ids, std::size_t count,
                                    Buffer<std::uint32_t>& samples) {
  std::vector<std::size_t> sizes;
  for (const Buffer<std::uint32_t>& list : ids) {
    sizes.push_back(simd::kernels().extent_u32(list.data(), count).max + std::size_t{1});
  }
  const KeyLayout layout(sizes);
  Keys keys(layout.words());
  keys.resize(count);
  for (std::size_t field = 0; field < ids.size(); ++field) {
    keys.put(layout[field], 0, ids[field]);
  }
  Ranking<Keys> ranking = rank_keys(keys);
  samples.resize(ranking.distinct.size());
  for (std::size_t position = 0; position < count; ++position) {
    samples[ranking.ranks[position]] = position;
  }
  return std::move(ranking.ranks);
}

Buffer<std::uint32_t> order_by_bucket(std::span<const std::uint32_t> buckets, std::size_t bucket_count,
                                      std::vector<std::uint32_t>& bounds) {
  bounds.assign(bucket_count + 1, 0);
  std::uint32_t* next = bounds.data() + 1;
  for (const std::uint32_t bucket : buckets) {
    ++next[bucket];
  }
  for (std::uint32_t bucket = 0, start = 0; bucket < bucket_count; ++bucket) {
    start += std::exchange(next[bucket], start);
  }
  Buffer<std::uint32_t> order(buckets.size());
  for (std::size_t position = 0; position < buckets.size(); ++position) {
    order[next[buckets[position]]++] = position;
  }
  return order;
}

}  // namespace cubit
