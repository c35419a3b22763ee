#include "build/cuboid_merge.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "build/spill.hpp"
#include "cells/regroup.hpp"

namespace cubit::build {
namespace {

using WordRange = simd::Extent<std::uint64_t>;
constexpr WordRange kAllKeys{0, UINT64_MAX};
constexpr std::size_t kChunkBlocks = 16;

/// How many of an input's cells fit in `memory_bytes`, given the copies that sorting makes.
std::size_t cells_within(std::uint64_t memory_bytes, const MergeInput& input, const KeyLayout& layout) {
  constexpr std::size_t kCopies = 6;
  const storage::BlockIndex& index = input.cuboid->index();
  const std::size_t stored = index.blocks() == 0 ? 0 : index.bytes(0) / index.cells(0);
  return memory_bytes / kCopies /
         std::max(stored, (layout.words() + input.states.size()) * sizeof(std::uint64_t));
}

class CuboidMerge {
 public:
  CuboidMerge(const KeyLayout& layout, std::span<const StateSpec> states, const Resources& resources)
      : layout_(layout), states_(states), resources_(resources) {}

  /// The cells of the blocks from `first` up to `end`, sorted.
  Cells load(const MergeInput& input, std::size_t first, std::size_t end) const {
    std::vector<CellChunk> chunks((end - first + kChunkBlocks - 1) / kChunkBlocks);
    parallel_for(chunks.size(), [&](std::size_t i) {
      std::vector<std::uint32_t> some(std::min(kChunkBlocks, end - first - i * kChunkBlocks));
      std::iota(some.begin(), some.end(), first + i * kChunkBlocks);
      chunks[i] = CellChunk(layout_, states_);
      read(input, some, kAllKeys, chunks[i]);
    });
    return regroup(std::move(chunks), layout_, resources_.control);
  }

  /// Replaces an input by sorted runs of it.
  void sort(const MergeInput& input, std::vector<MergeInput>& sorted) {
    const std::size_t blocks = input.cuboid->index().blocks();
    const std::size_t run_blocks = std::max(cells_per_thread(input) / kBlockSize, kChunkBlocks);
    for (std::size_t first = 0; first < blocks; first += run_blocks) {
      sorted.push_back(spill_run(load(input, first, std::min(first + run_blocks, blocks))));
    }
  }

  std::vector<storage::BlockIndex> merge(std::span<const MergeInput> inputs, storage::SegmentWriter& writer,
                                         KeyFraction fraction) const {
    const std::vector<std::uint64_t> lows = sorted_lows(inputs);
    const std::optional<WordRange> wanted = keys_in(lows, fraction);
    if (!wanted) {
      return {};
    }
    const std::vector<std::uint64_t> starts = piece_starts(inputs, lows, *wanted);
    // For each piece, the blocks of each input that may hold its keys.
    std::vector<std::vector<std::pair<const MergeInput*, std::vector<std::uint32_t>>>> pieces(starts.size());
    for (const MergeInput& input : inputs) {
      for (std::size_t block = 0; block < input.cuboid->index().blocks(); ++block) {
        const WordRange keys = bounds(input, block);
        if (keys.min > wanted->max) {
          continue;
        }
        std::size_t piece =
            std::ranges::upper_bound(starts, std::max(keys.min, wanted->min)) - starts.begin() - 1;
        for (; piece < starts.size() && starts[piece] <= keys.max; ++piece) {
          if (pieces[piece].empty() || pieces[piece].back().first != &input) {
            pieces[piece].emplace_back(&input, 0);
          }
          pieces[piece].back().second.push_back(block);
        }
      }
    }
    std::vector<storage::BlockIndex> runs(pieces.size());
    parallel_for(pieces.size(), [&](std::size_t piece) {
      resources_.control.check();
      const WordRange keys{starts[piece], piece + 1 < starts.size() ? starts[piece + 1] - 1 : wanted->max};
      CellChunk cells(layout_, states_);
      for (const auto& [input, blocks] : pieces[piece]) {
        read(*input, blocks, keys, cells);
      }
      const std::uint64_t* words = cells.keys.word(0);
      if (std::adjacent_find(words, words + cells.size(), std::greater_equal()) != words + cells.size()) {
        const CellSlice all{&cells, 0, cells.size()};
        cells = combine({&all, 1}, layout_);
      }
      if (cells.size() > 0) {
        runs[piece] = writer.write_cells(layout_, cells);
      }
    });
    return runs;
  }

 private:
  std::size_t cells_per_thread(const MergeInput& input) const {
    return cells_within(resources_.memory_bytes / thread_count(), input, layout_);
  }

  MergeInput spill_run(const Cells& cells) {
    constexpr std::string_view kStateless = "seen";
    const std::size_t fields = layout_.fields().size();
    const Segment& run = *spilled_.emplace_back(spill(resources_, [&](WritableFile& file) {
      storage::SegmentWriter writer(file, fields, {states_.begin(), states_.end()});
      std::vector<std::uint32_t> key(fields);
      std::iota(key.begin(), key.end(), 0);
      writer.write_cuboid(std::string(states_.empty() ? kStateless : ""), key, cells);
      writer.finish({});
    }));
    MergeInput input{.cuboid = states_.empty() ? run.find_lookup(kStateless) : &run.cuboids().front(),
                     .states = std::vector<std::size_t>(states_.size()),
                     .in_order = true};
    std::iota(input.states.begin(), input.states.end(), 0);
    for (std::size_t field = 0; field < fields; ++field) {
      input.fields.push_back({field, nullptr});
    }
    return input;
  }

  /// Bounds on the first word of the merged keys of a block.
  WordRange bounds(const MergeInput& input, std::size_t block) const {
    WordRange words{0, 0};
    for (std::size_t field = 0; field < input.fields.size() && layout_[field].word == 0; ++field) {
      const auto [stored, recode] = input.fields[field];
      const auto [min, max] = input.cuboid->index().extent(block, stored);
      words.min |= std::uint64_t{recode != nullptr ? recode[min] : min} << layout_[field].shift;
      words.max |= std::uint64_t{recode != nullptr ? recode[max] : max} << layout_[field].shift;
    }
    return words;
  }

  /// The lower bound of each block.
  std::vector<std::uint64_t> sorted_lows(std::span<const MergeInput> inputs) const {
    std::vector<std::uint64_t> lows;
    for (const MergeInput& input : inputs) {
      for (std::size_t block = 0; block < input.cuboid->index().blocks(); ++block) {
        lows.push_back(bounds(input, block).min);
      }
    }
    std::ranges::sort(lows);
    return lows;
  }

  static std::optional<WordRange> keys_in(std::span<const std::uint64_t> lows, KeyFraction fraction) {
    const auto key_at = [&](double place) -> UInt128 {
      const auto block = static_cast<std::size_t>(place * static_cast<double>(lows.size()));
      return block == 0 ? 0 : block < lows.size() ? lows[block] : UInt128{UINT64_MAX} + 1;
    };
    const UInt128 start = key_at(fraction.start);
    const UInt128 end = key_at(fraction.end);
    if (start == end) {
      return std::nullopt;
    }
    return WordRange{static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(end - 1)};
  }

  std::vector<std::uint64_t> piece_starts(std::span<const MergeInput> inputs,
                                          std::span<const std::uint64_t> lows, WordRange wanted) const {
    // Blocks at a piece's edges are decoded twice, so a piece should have many of each input.
    constexpr std::size_t kMinPieceBlocks = 32;
    constexpr std::size_t kBlocksPerInput = 16;
    std::size_t piece_blocks = inputs.size() * kBlocksPerInput;
    for (const MergeInput& input : inputs) {
      piece_blocks = std::min(piece_blocks, cells_per_thread(input) / kBlockSize);
    }
    piece_blocks = std::max(piece_blocks, kMinPieceBlocks);
    std::vector<std::uint64_t> starts{wanted.min};
    for (std::size_t i = piece_blocks; i < lows.size(); i += piece_blocks) {
      if (lows[i] > starts.back() && lows[i] <= wanted.max) {
        starts.push_back(lows[i]);
      }
    }
    return starts;
  }

  /// Appends the cells of `blocks` whose first word lies in `range`, which for an input out of order is all.
  void read(const MergeInput& input, std::span<const std::uint32_t> blocks, WordRange range,
            CellChunk& cells) const {
    storage::BlockReader reader;
    reader.open(*input.cuboid);
    Keys keys(layout_.words());
    Block<std::uint32_t> recoded;
    for (const std::uint32_t block : blocks) {
      reader.seek(block);
      keys.resize(0);
      keys.resize(reader.size());
      for (std::size_t field = 0; field < input.fields.size(); ++field) {
        if (const auto [stored, recode] = input.fields[field]; layout_[field].bits > 0) {
          const std::uint32_t* codes = reader.codes(stored);
          if (recode != nullptr) {
            simd::kernels().look_up(recode, codes, reader.size(), recoded.data());
          }
          keys.put(layout_[field], 0, {recode != nullptr ? recoded.data() : codes, reader.size()});
        }
      }
      const std::span<const std::uint64_t> words(keys.word(0), keys.size());
      const auto first = std::ranges::lower_bound(words, range.min);
      const Rows rows =
          Rows::range(first - words.begin(), std::ranges::upper_bound(words, range.max) - first);
      cells.keys.append(keys, rows);
      for (std::size_t state = 0; rows.size() > 0 && state < states_.size(); ++state) {
        cells.states[state]->append(reader.states(input.states[state]), rows);
      }
    }
    if (input.release) {
      input.cuboid->release();
    }
  }

  const KeyLayout& layout_;
  std::span<const StateSpec> states_;
  const Resources& resources_;
  std::vector<std::shared_ptr<const Segment>> spilled_;
};

}  // namespace

std::vector<storage::BlockIndex> merge_cuboid(std::vector<MergeInput> inputs, const KeyLayout& layout,
                                              std::span<const StateSpec> states,
                                              storage::SegmentWriter& writer, const Resources& resources,
                                              KeyFraction fraction) {
  CuboidMerge merge(layout, states, resources);
  std::vector<MergeInput> sorted;
  for (MergeInput& input : inputs) {
    ensure(input.in_order || (fraction.start == 0 && fraction.end == 1),
           "part of an unsorted cuboid is merged");
    input.in_order ? sorted.push_back(std::move(input)) : merge.sort(input, sorted);
  }
  return merge.merge(sorted, writer, fraction);
}

bool fits_in_memory(const MergeInput& input, const KeyLayout& layout, std::uint64_t memory_bytes) {
  // Sets take a few times their packed size, and may be far larger in some blocks than in the first.
  constexpr std::uint64_t kUnpackedCopies = 16;
  const storage::BlockIndex& index = input.cuboid->index();
  std::uint64_t packed = 0;
  for (std::size_t block = 0; block < index.blocks(); ++block) {
    packed += index.bytes(block);
  }
  return input.cuboid->cells() <= cells_within(memory_bytes, input, layout) &&
         packed * kUnpackedCopies <= memory_bytes;
}

Cells load_cuboid(const MergeInput& input, const KeyLayout& layout, std::span<const StateSpec> states,
                  const Resources& resources) {
  return CuboidMerge(layout, states, resources).load(input, 0, input.cuboid->index().blocks());
}

}  // namespace cubit::build
