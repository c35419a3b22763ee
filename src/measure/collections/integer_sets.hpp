#pragma once

#include "measure/collections/collections.hpp"

namespace cubit {

/// Sets of 32-bit numbers: sorted lists up to a limit, and beyond it a Packed of the subclass's choosing.
class IntegerSets : public Collections<std::uint32_t> {
 public:
  void repeat(RowCounts /*times*/) final {}
  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const final;
  void load(ByteReader& in, std::size_t count, const std::int64_t* row_counts) final;

 protected:
  explicit IntegerSets(std::size_t max_listed) : max_listed_(max_listed) {}

  /// Sorts `numbers`, and gives those that are left without repeats.
  static std::span<std::uint32_t> sort_distinct(std::span<std::uint32_t> numbers);

  /// The union of `numbers`, which it may rearrange, and `parts`.
  virtual Packed unite(std::span<std::uint32_t> numbers, std::span<const Packed> parts) const = 0;

  /// Whether bytes from a file are safe to pass to `unite`.
  virtual bool is_whole(std::span<const std::byte> packed) const = 0;

 private:
  Reduced reduce(std::span<std::uint32_t> items, std::span<const Packed> parts) const final;

  std::size_t max_listed_;
};

extern template class Collections<std::uint32_t>;

}  // namespace cubit
