#include "build/seen_rows.hpp"

#include "base/codec/integers.hpp"
#include "cells/regroup.hpp"

namespace cubit::build {

std::span<SeenKeys> Seen::add_thread(const Lookups::Impl& lookups) {
  const std::scoped_lock lock(adding_thread_);
  std::vector<SeenKeys>& keys = threads_.emplace_back();
  for (const Branch& branch : lookups.branches) {
    keys.push_back(
        {Buffer<std::uint8_t>(branch.no_match() + std::size_t{1}, 0), KeyIndex(key_types(*branch.node))});
  }
  return keys;
}

std::vector<const SeenKeys*> Seen::keys_of(std::size_t branch) const {
  std::vector<const SeenKeys*> keys;
  for (const std::vector<SeenKeys>& thread : threads_) {
    keys.push_back(&thread[branch]);
  }
  return keys;
}

SeenRows::SeenRows(const Branch& branch, std::span<const SeenKeys* const> threads)
    : branch_(branch), rows_(branch.no_match()) {
  Buffer<std::uint8_t> marks(branch.no_match(), 0);
  for (const SeenKeys* seen : threads) {
    std::ranges::transform(marks, seen->rows, marks.begin(), std::bit_or());
  }
  rows_.resize(simd::kernels().find_marks(marks.data(), marks.size(), rows_.data()));
  for (const ValueIndex& part : branch.keys.parts()) {
    Column& values = unmatched_.emplace_back(part.values().type());
    for (const SeenKeys* seen : threads) {
      seen->unmatched.decode(unmatched_.size() - 1, Rows::range(0, seen->unmatched.size()), values);
    }
  }
  rows_.resize(rows_.size() + unmatched_.front().size(), branch.no_match());
}

std::string SeenRows::meaning(std::size_t field) const {
  return field < parts()
             ? seen_key_meaning(branch_.node->meaning, field, branch_.node->keys[field].foreign.meaning)
             : branch_.columns[field - parts()].meaning;
}

Ranking<Column> SeenRows::rank(std::size_t field) const {
  if (field < parts()) {
    const Column& unmatched = unmatched_[field];
    const Rows matched = Rows::list(rows_).slice(0, rows_.size() - unmatched.size());
    if (unmatched.size() == 0) {
      return branch_.key_rankers[field].rank(branch_.keys.parts()[field].values(),
                                             branch_.keys.part_ids(field, matched));
    }
    Column keys(unmatched.type());
    branch_.keys.decode(field, matched, keys);
    keys.append_views(unmatched, Rows::range(0, unmatched.size()));
    return rank_values(keys, Equality::kBits);
  }
  const LookupColumn& column = branch_.columns[field - parts()];
  Buffer<std::uint8_t> marks(column.values.size(), 0);
  for (const std::uint32_t row : rows_) {
    marks[column.ids[row]] = 1;
  }
  Buffer<std::uint32_t> used(marks.size());
  used.resize(simd::kernels().find_marks(marks.data(), marks.size(), used.data()));
  Ranking<Column> ranking = column.ranker.rank(column.values.values(), used);
  Buffer<std::uint32_t> final_codes(marks.size(), 0);
  for (std::size_t i = 0; i < used.size(); ++i) {
    final_codes[used[i]] = ranking.ranks[i];
  }
  return {std::move(ranking.distinct), std::move(final_codes)};
}

Cells SeenRows::cells(std::span<const Buffer<std::uint32_t>* const> ranks, std::span<const std::size_t> sizes,
                      Control& control) const {
  constexpr std::size_t kChunkCells = 1 << 15;
  const KeyLayout layout(sizes);
  std::vector<CellChunk> chunks;
  Buffer<std::uint32_t> codes;
  for (std::size_t first = 0; first < rows_.size(); first += kChunkCells) {
    codes.resize(std::min(kChunkCells, rows_.size() - first));
    Keys& keys = chunks.emplace_back(layout, std::span<const StateSpec>()).keys;
    keys.resize(codes.size());
    for (std::size_t field = 0; field < fields(); ++field) {
      if (field < parts()) {
        std::copy_n(ranks[field]->data() + first, codes.size(), codes.data());
      } else {
        const LookupColumn& column = branch_.columns[field - parts()];
        simd::kernels().look_up(column.ids.data(), rows_.data() + first, codes.size(), codes.data());
        simd::kernels().look_up(ranks[field]->data(), codes.data(), codes.size(), codes.data());
      }
      keys.put(layout[field], 0, codes);
    }
  }
  return regroup(std::move(chunks), layout, control);
}

}  // namespace cubit::build
