#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/rows.hpp"

namespace cubit {

/// Where a dimension's code lies in a key.
struct KeyField {
  std::size_t word = 0;
  unsigned shift = 0;
  unsigned bits = 0;

  std::uint64_t mask() const { return (std::uint64_t{1} << bits) - 1; }
};

/// Packs codes into as many 64-bit words as they need, the first field highest, so that comparing keys
/// word by word compares the codes in order. No field straddles two words.
class KeyLayout {
 public:
  KeyLayout() = default;

  /// Field `i` takes codes below `sizes[i]`, which is at most 2^32.
  explicit KeyLayout(std::span<const std::size_t> sizes);

  std::size_t words() const { return words_; }
  std::span<const KeyField> fields() const { return fields_; }
  const KeyField& operator[](std::size_t field) const { return fields_[field]; }

  /// Of all fields together.
  unsigned bits() const { return bits_; }

 private:
  std::vector<KeyField> fields_;
  std::size_t words_ = 1;
  unsigned bits_ = 0;
};

/// Many keys, stored as one array for each word.
class Keys {
 public:
  Keys() : Keys(1) {}
  explicit Keys(std::size_t words) : words_(words) {}

  std::size_t size() const { return words_.front().size(); }
  std::size_t words() const { return words_.size(); }
  std::size_t bytes() const { return words() * words_.front().bytes(); }
  std::uint64_t* word(std::size_t index) { return words_[index].data(); }
  const std::uint64_t* word(std::size_t index) const { return words_[index].data(); }

  void reserve(std::size_t size);

  /// Added keys are zero.
  void resize(std::size_t size);
  void append(const Keys& from, Rows rows);

  /// Sets a field, which must be zero, of the keys from `first` on.
  void put(const KeyField& field, std::size_t first, std::span<const std::uint32_t> codes);
  void get(const KeyField& field, std::size_t first, std::span<std::uint32_t> codes) const;

  /// Whether their first words alone show each to come after the one before.
  bool plainly_ascend() const {
    return std::adjacent_find(word(0), word(0) + size(), std::greater_equal()) == word(0) + size();
  }

  bool equal(std::size_t row, const Keys& other, std::size_t other_row) const {
    for (std::size_t i = 0; i < words(); ++i) {
      if (word(i)[row] != other.word(i)[other_row]) {
        return false;
      }
    }
    return true;
  }

 private:
  std::vector<Buffer<std::uint64_t>> words_;
};

/// Turns keys of one layout into keys of another, dropping, reordering and renumbering fields.
class KeyMap {
 public:
  struct Source {
    KeyField field;

    /// The new code for each old one, or null to keep them. It must outlive the map.
    const std::uint32_t* recode = nullptr;
  };

  /// `sources[i]` fills field `i` of `target`.
  KeyMap(std::span<const Source> sources, const KeyLayout& target);

  /// Appends to `to` the `count` keys of `from` that start at `first`.
  void apply(const Keys& from, std::size_t first, std::size_t count, Keys& to) const;

 private:
  struct Move {
    Source source;
    KeyField target;
  };
  std::vector<Move> moves_;
};

}  // namespace cubit
