#include "cells/keys.hpp"

#include <bit>

#include "base/codec/integers.hpp"

namespace cubit {

KeyLayout::KeyLayout(std::span<const std::size_t> sizes) {
  fields_.reserve(sizes.size());
  unsigned used = 0;
  for (const std::size_t size : sizes) {
    const unsigned bits = size <= 1 ? 0 : std::bit_width(size - 1);
    if (used + bits > 64) {
      ++words_;
      used = 0;
    }
    for (KeyField& earlier : fields_) {
      earlier.shift += earlier.word == words_ - 1 && earlier.bits > 0 ? bits : 0;
    }
    fields_.push_back({words_ - 1, 0, bits});
    used += bits;
    bits_ += bits;
  }
}

void Keys::reserve(std::size_t size) {
  for (Buffer<std::uint64_t>& word : words_) {
    word.reserve(size);
  }
}

void Keys::resize(std::size_t size) {
  for (Buffer<std::uint64_t>& word : words_) {
    word.resize(size, 0);
  }
}

void Keys::append(const Keys& from, Rows rows) {
  for (std::size_t i = 0; i < words(); ++i) {
    gather(from.word(i), rows, words_[i].extend(rows.size()));
  }
}

void Keys::put(const KeyField& field, std::size_t first, std::span<const std::uint32_t> codes) {
  if (field.bits > 0) {
    simd::kernels().put_field(codes.data(), codes.size(), field.shift, word(field.word) + first);
  }
}

void Keys::get(const KeyField& field, std::size_t first, std::span<std::uint32_t> codes) const {
  simd::kernels().get_field(word(field.word) + first, codes.size(), field.shift, field.mask(), codes.data());
}

KeyMap::KeyMap(std::span<const Source> sources, const KeyLayout& target) {
  const auto follows = [](const KeyField& field, const KeyField& before) {
    return field.word == before.word && field.shift + field.bits == before.shift &&
           before.bits + field.bits < 64;
  };
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Move move{sources[i], target[i]};
    if (move.target.bits == 0) {
      continue;
    }
    // Fields that are neighbours on both sides move as one.
    Move* last = moves_.empty() ? nullptr : &moves_.back();
    if (last != nullptr && last->source.recode == nullptr && move.source.recode == nullptr &&
        move.source.field.bits == move.target.bits && follows(move.source.field, last->source.field) &&
        follows(move.target, last->target)) {
      last->source.field.shift = move.source.field.shift;
      last->source.field.bits += move.target.bits;
      last->target.shift = move.target.shift;
      last->target.bits += move.target.bits;
    } else {
      moves_.push_back(move);
    }
  }
}

void KeyMap::apply(const Keys& from, std::size_t first, std::size_t count, Keys& to) const {
  to.reserve(to.size() + count);
  Block<std::uint32_t> codes;
  for (const std::size_t end = first + count; first < end; first += kBlockSize) {
    const std::size_t size = std::min(kBlockSize, end - first);
    const std::size_t at = to.size();
    to.resize(at + size);
    for (const auto& [source, target] : moves_) {
      if (source.recode == nullptr) {
        simd::kernels().move_field(from.word(source.field.word) + first, size, source.field.shift,
                                   source.field.mask(), target.shift, to.word(target.word) + at);
      } else {
        from.get(source.field, first, {codes.data(), size});
        simd::kernels().look_up(source.recode, codes.data(), size, codes.data());
        to.put(target, at, {codes.data(), size});
      }
    }
  }
}

}  // namespace cubit
