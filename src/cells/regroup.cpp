#include "cells/regroup.hpp"

#include <bit>
#include <optional>

#include "base/parallel.hpp"
#include "base/simd/kernels.hpp"
#include "cells/ranking.hpp"

namespace cubit {
namespace {

/// A piece is a range of keys, combined by one task. This many cells fit the second-level cache.
constexpr std::size_t kPieceCells = 1 << 15;
constexpr std::size_t kMaxBuckets = 1024;

/// Pieces that follow the parent's order need no copying, which makes up for missing the cache up to here.
constexpr std::size_t kMaxPrefixPieceCells = 1 << 21;

using Piece = std::vector<CellSlice>;

/// Joins small neighbours, since each chunk is stored as blocks of its own.
void append_chunk(CellChunk chunk, std::vector<CellChunk>& chunks) {
  if (!chunks.empty() && chunks.back().size() + chunk.size() <= kPieceCells) {
    chunks.back().append(chunk, Rows::range(0, chunk.size()));
  } else {
    chunks.push_back(std::move(chunk));
  }
}

Cells combine_pieces(std::span<const Piece> pieces, const KeyLayout& layout, Control& control) {
  std::vector<std::optional<CellChunk>> combined(pieces.size());
  parallel_for(pieces.size(), [&](std::size_t i) {
    control.check();
    if (!pieces[i].empty()) {
      combined[i] = combine(pieces[i], layout);
    }
  });
  Cells cells{layout};
  for (std::optional<CellChunk>& chunk : combined) {
    if (chunk) {
      append_chunk(std::move(*chunk), cells.chunks);
    }
  }
  return cells;
}

/// Cuts keys into buckets of about equal size by their first word, going by a sample.
class Buckets {
 public:
  Buckets(std::span<const CellSlice> slices, std::size_t total, const KeyLayout& layout) {
    constexpr std::size_t kSamplesPerBucket = 16;
    count_ = std::min(std::bit_ceil(total / kPieceCells), kMaxBuckets);
    const std::size_t step = total / (count_ * kSamplesPerBucket) | 1;
    Keys sample(layout.words());
    std::size_t row = 0;
    for (const CellSlice& slice : slices) {
      for (; row < slice.count; row += step) {
        slice.map != nullptr ? slice.map->apply(slice.chunk->keys, row, 1, sample)
                             : sample.append(slice.chunk->keys, Rows::range(row, 1));
      }
      row -= slice.count;
    }
    simd::kernels().sort(sample.word(0), sample.size());
    for (std::size_t bucket = 0; bucket < count_; ++bucket) {
      starts_.push_back(bucket == 0 ? 0 : sample.word(0)[bucket * sample.size() / count_]);
    }
  }

  std::size_t count() const { return count_; }

  /// Binary searches that advance together and never branch, so that their loads overlap.
  Buffer<std::uint32_t> of(const std::uint64_t* words, std::size_t size) const {
    constexpr std::size_t kTogether = 8;
    Buffer<std::uint32_t> buckets(size);
    const std::uint64_t* starts = starts_.data();
    for (std::size_t first = 0; first < size; first += kTogether) {
      std::size_t found[kTogether] = {};
      std::uint64_t wanted[kTogether] = {};
      std::copy_n(words + first, std::min(kTogether, size - first), wanted);
      for (std::size_t half = count_ / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kTogether; ++i) {
          found[i] += half & -static_cast<std::size_t>(starts[found[i] + half] <= wanted[i]);
        }
      }
      std::copy_n(found, kTogether, buckets.data() + first);
    }
    return buckets;
  }

  /// Where each bucket starts and the last one ends, in words that ascend.
  std::vector<std::uint32_t> bounds_in(const std::uint64_t* words, std::size_t size) const {
    std::vector<std::uint32_t> bounds;
    for (const std::uint64_t start : starts_) {
      bounds.push_back(std::lower_bound(words, words + size, start) - words);
    }
    bounds.push_back(size);
    return bounds;
  }

 private:
  std::size_t count_;
  std::vector<std::uint64_t> starts_;
};

/// One chunk's cells in bucket order: a copy, unless they were in that order already.
struct Bucketed {
  std::optional<CellChunk> copy;
  std::vector<std::uint32_t> bounds;
};

Bucketed sort_into_buckets(const CellSlice& whole, const Buckets& buckets, const KeyLayout& layout) {
  Keys mapped(layout.words());
  if (whole.map != nullptr) {
    whole.map->apply(whole.chunk->keys, 0, whole.count, mapped);
  }
  const Keys& keys = whole.map != nullptr ? mapped : whole.chunk->keys;
  if (std::is_sorted(keys.word(0), keys.word(0) + whole.count)) {
    return {std::nullopt, buckets.bounds_in(keys.word(0), whole.count)};
  }
  const Buffer<std::uint32_t> bucket_of = buckets.of(keys.word(0), whole.count);
  Bucketed bucketed{CellChunk(layout.words(), *whole.chunk)};
  const Buffer<std::uint32_t> order = order_by_bucket(bucket_of, buckets.count(), bucketed.bounds);
  bucketed.copy->keys.append(keys, Rows::list(order));
  for (std::size_t i = 0; i < whole.chunk->states.size(); ++i) {
    bucketed.copy->states[i]->append(*whole.chunk->states[i], Rows::list(order));
  }
  return bucketed;
}

/// `owned`, if not null, are the chunks themselves, each freed once it has been copied.
Cells regroup_by_buckets(std::span<const CellChunk> chunks, CellChunk* owned, const KeyMap* map,
                         const KeyLayout& layout, Control& control) {
  Piece slices;
  std::size_t total = 0;
  for (const CellChunk& chunk : chunks) {
    slices.push_back({&chunk, 0, chunk.size(), map});
    total += chunk.size();
  }
  if (total <= kPieceCells * 2) {
    return combine_pieces({&slices, total == 0 ? 0U : 1U}, layout, control);
  }
  const Buckets buckets(slices, total, layout);
  std::vector<Bucketed> bucketed(slices.size());
  parallel_for(slices.size(), [&](std::size_t i) {
    control.check();
    bucketed[i] = sort_into_buckets(slices[i], buckets, layout);
    if (owned != nullptr && bucketed[i].copy) {
      owned[i] = {};
    }
  });
  std::vector<Piece> pieces(buckets.count());
  for (std::size_t i = 0; i < slices.size(); ++i) {
    const auto& [copy, bounds] = bucketed[i];
    for (std::size_t bucket = 0; bucket < pieces.size(); ++bucket) {
      if (const std::size_t count = bounds[bucket + 1] - bounds[bucket]; count > 0) {
        pieces[bucket].push_back({copy ? &*copy : &chunks[i], bounds[bucket], count, copy ? nullptr : map});
      }
    }
  }
  return combine_pieces(pieces, layout, control);
}

/// The bits of the parent's first word that hold the fields with which both keys begin.
std::uint64_t shared_prefix(const KeyLayout& parent, std::span<const std::size_t> fields) {
  std::uint64_t prefix = 0;
  std::size_t next = 0;
  for (std::size_t field = 0; field < parent.fields().size() && parent[field].word == 0; ++field) {
    while (next < fields.size() && parent[fields[next]].bits == 0) {
      ++next;
    }
    if (parent[field].bits > 0) {
      if (next == fields.size() || fields[next++] != field) {
        break;
      }
      prefix |= parent[field].mask() << parent[field].shift;
    }
  }
  return prefix;
}

/// Cuts the parent where the bits of `prefix` change. Gives nothing if a piece would be too large.
std::optional<std::vector<Piece>> cut_at_prefix(const Cells& parent, std::uint64_t prefix, const KeyMap& map,
                                                std::size_t max_cells) {
  std::vector<Piece> pieces(1);
  std::size_t filled = 0;
  std::uint64_t last = 0;
  const std::uint64_t below_prefix = (prefix & -prefix) - 1;
  for (const CellChunk& chunk : parent.chunks) {
    const std::uint64_t* words = chunk.keys.word(0);
    for (std::size_t first = 0, end = 0; first < chunk.size(); first = end) {
      if (filled >= kPieceCells && (words[first] & prefix) != last) {
        pieces.emplace_back();
        filled = 0;
      }
      end = std::min(chunk.size(), first + kPieceCells - std::min(filled, kPieceCells - 1));
      last = words[end - 1] & prefix;
      end = std::upper_bound(words + end, words + chunk.size(), last | below_prefix) - words;
      pieces.back().push_back({&chunk, first, end - first, &map});
      if ((filled += end - first) > max_cells) {
        return std::nullopt;
      }
    }
  }
  return pieces;
}

/// Whether `chunks`, which it rearranges, are in order with no key twice, as cells that need no merging are.
bool put_in_order(std::vector<CellChunk>& chunks) {
  std::erase_if(chunks, [](const CellChunk& chunk) { return chunk.size() == 0; });
  std::vector<const Keys*> keys;
  std::ranges::transform(chunks, std::back_inserter(keys),
                         [](const CellChunk& chunk) { return &chunk.keys; });
  const auto first_word = [](const Keys& some) { return some.word(0)[0]; };
  std::ranges::sort(keys, {}, [&](const Keys* some) { return first_word(*some); });
  const auto overlap = [&](const Keys* one, const Keys* next) {
    return one->word(0)[one->size() - 1] >= first_word(*next);
  };
  if (std::ranges::adjacent_find(keys, overlap) != keys.end() ||
      !std::ranges::all_of(keys, &Keys::plainly_ascend)) {
    return false;
  }
  std::ranges::sort(chunks, {}, [&](const CellChunk& chunk) { return first_word(chunk.keys); });
  return true;
}

}  // namespace

Cells regroup(std::vector<CellChunk> chunks, const KeyLayout& layout, Control& control) {
  if (put_in_order(chunks)) {
    Cells cells{layout};
    for (CellChunk& chunk : chunks) {
      append_chunk(std::move(chunk), cells.chunks);
    }
    return cells;
  }
  return regroup_by_buckets(chunks, chunks.data(), nullptr, layout, control);
}

Cells roll_up(const Cells& parent, std::span<const std::size_t> fields, Control& control) {
  std::vector<KeyMap::Source> sources;
  std::vector<std::size_t> sizes;
  for (const std::size_t field : fields) {
    sources.push_back({parent.layout[field]});
    sizes.push_back(parent.layout[field].mask() + 1);
  }
  const KeyLayout layout(sizes);
  const KeyMap map(sources, layout);

  const std::uint64_t prefix = shared_prefix(parent.layout, fields);
  if (const auto pieces =
          cut_at_prefix(parent, prefix, map, prefix == 0 ? kPieceCells : kMaxPrefixPieceCells)) {
    return combine_pieces(*pieces, layout, control);
  }
  if (layout.bits() + 2 > std::bit_width(kPieceCells)) {
    return regroup_by_buckets(parent.chunks, nullptr, &map, layout, control);
  }
  // So few keys are possible that each chunk shrinks by itself.
  std::vector<Piece> pieces;
  for (const CellChunk& chunk : parent.chunks) {
    pieces.push_back({{&chunk, 0, chunk.size(), &map}});
  }
  return regroup(combine_pieces(pieces, layout, control).chunks, layout, control);
}

}  // namespace cubit
