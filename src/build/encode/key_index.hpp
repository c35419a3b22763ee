#pragma once

#include <span>
#include <vector>

#include "base/simd/kernels.hpp"
#include "cells/key_table.hpp"
#include "cells/value_index.hpp"

namespace cubit::build {

/// Numbers join keys of one or more parts in order of first appearance. For one writer at a time.
class KeyIndex {
 public:
  explicit KeyIndex(std::span<const Type> types);

  std::uint32_t size() const { return parts_.size() == 1 ? parts_.front().size() : combinations_.size(); }
  std::span<const ValueIndex> parts() const { return parts_; }

  /// Adds the keys in the first `parts().size()` of `columns`, and gives the number of each.
  Buffer<std::uint32_t> insert(std::span<const Column> columns);

  /// Makes finding quicker, once nothing more will be added.
  void seal();

  /// Finds `count` keys in two steps, so that the caller can translate a dictionary once: `find_part(part,
  /// ids)` sets the ids that `parts()[part]` has for them. An unknown key gets `size()`.
  template <class FindPart>
  void find(std::size_t count, std::uint32_t* ids, FindPart&& find_part) const {
    if (parts_.size() == 1) {
      find_part(0, ids);
    } else if (!direct_.empty()) {
      Buffer<std::uint32_t> part_ids(count);
      find_part(0, ids);
      for (std::size_t part = 1; part < parts_.size(); ++part) {
        find_part(part, part_ids.data());
        simd::kernels().push_digit(part_ids.data(), count, parts_[part].size() + 1, 0, ids);
      }
      simd::kernels().look_up(direct_.data(), ids, count, ids);
    } else {
      combinations_.find(combine(count, ids, find_part), ids);
    }
  }

  /// The numbers that `parts()[part]` has for the keys numbered `ids`.
  Buffer<std::uint32_t> part_ids(std::size_t part, Rows ids) const;

  /// Appends one part of the keys numbered `ids`, as views of this index's strings.
  void decode(std::size_t part, Rows ids, Column& values) const;

 private:
  template <class FindPart>
  Keys combine(std::size_t count, std::uint32_t* scratch, FindPart&& find_part) const {
    Keys keys(layout_.words());
    keys.resize(count);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      find_part(part, scratch);
      keys.put(layout_[part], 0, {scratch, count});
    }
    return keys;
  }

  std::vector<ValueIndex> parts_;
  KeyLayout layout_;
  KeyTable combinations_;

  /// Once sealed, if the parts have few combinations: the key's number for each, unknown parts included.
  Buffer<std::uint32_t> direct_;
};

}  // namespace cubit::build
