#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "base/column.hpp"
#include "base/lazy.hpp"
#include "storage/checked_file.hpp"

namespace cubit::storage {

/// The values of one dimension in one segment. A value's code is its place in SQL's order, with NULL last,
/// so a range of values is a range of codes. Pages are decoded on first use. Any thread may call any method.
/// The strings that it gives out are views, valid as long as the segment.
class Dictionary {
 public:
  Dictionary(const CheckedFile& file, const DimensionEntry& entry)
      : file_(file), entry_(entry), pages_(entry.pages.size()), guide_(entry.guide.size()) {}

  const std::string& meaning() const { return entry_.meaning; }
  Type type() const { return entry_.type; }

  /// How many codes there are, NULL's included.
  std::uint32_t size() const { return entry_.values + (entry_.has_null ? 1 : 0); }

  /// The codes below this are those of values other than NULL.
  std::uint32_t value_count() const { return entry_.values; }

  /// What it takes in the file.
  std::uint64_t bytes() const;

  /// Equal for dictionaries of equal type and values, so that work on one serves the others.
  std::uint64_t content_hash() const { return entry_.content_hash; }

  /// The first code whose value is not less than `value`, which is not NULL; else `value_count()`.
  std::uint32_t lower_bound(const Value& value) const { return bound(value, false); }

  /// The first code whose value is greater.
  std::uint32_t upper_bound(const Value& value) const { return bound(value, true); }

  /// Appends the values of `codes`. Any from `value_count()` on gives NULL.
  void decode(Rows codes, Column& values) const;

  /// kBlockSize values, or the last ones. The bytes of its strings follow one another.
  const Column& page(std::size_t index) const {
    return pages_[index].get([&] { return read_page(index); });
  }

  /// For one pass over many pages: decodes one without keeping it, and lets what was read leave memory.
  Column read_page(std::size_t index) const;
  void release() const { file_.release(); }

  /// For a search of every page: true from its second call on, when the pages are likely to be wanted again.
  bool is_searched_again() const { return std::atomic_ref(searched_).exchange(true); }

 private:
  std::uint32_t bound(const Value& value, bool past_equal) const;
  Column read_values(std::span<const Section> pages, std::size_t index, std::size_t total) const;

  const CheckedFile& file_;
  const DimensionEntry& entry_;
  std::vector<Lazy<Column>> pages_;
  std::vector<Lazy<Column>> guide_;
  mutable bool searched_ = false;
};

}  // namespace cubit::storage
