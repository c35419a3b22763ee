#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "storage/dictionary.hpp"

namespace cubit::storage {

/// Puts the values of several dictionaries of one type together, in order. It holds only a few pages of each
/// at a time, and keeps just the new codes.
class DictionaryUnion {
 public:
  /// `emit` gets the values in batches, with any NULL last.
  DictionaryUnion(std::span<const Dictionary* const> dictionaries,
                  const std::function<void(const Column&)>& emit);

  std::size_t size() const { return size_; }
  std::size_t bytes() const;

  /// The new code for each code of a dictionary that equals one of those united; null if they are the same.
  const std::uint32_t* recode(const Dictionary& dictionary) const {
    return dictionary.size() == size_ ? nullptr : recodes_.at(dictionary.content_hash()).data();
  }

 private:
  std::size_t size_ = 0;
  std::unordered_map<std::uint64_t, Buffer<std::uint32_t>> recodes_;
};

}  // namespace cubit::storage
