#pragma once

#include "measure/states.hpp"

namespace cubit {

/// Counts rows, or only those whose input is NULL. While every count is zero it holds no memory and stores
/// no bytes, so a column without NULLs pays nothing for its count of them.
class Counts final : public States {
 public:
  enum class Of : bool { kRows, kNulls };

  explicit Counts(Of of) : of_(of) {}

  /// A count for each group; or empty, if all are zero.
  std::span<const std::int64_t> values() const { return counts_; }

  std::unique_ptr<States> make_empty() const override { return std::make_unique<Counts>(of_); }
  std::size_t bytes() const override { return counts_.bytes(); }
  void resize(std::size_t groups) override;
  void add(const Column* input, Rows rows, const std::uint32_t* groups) override;
  void merge(const States& from, Rows rows, const std::uint32_t* groups) override;
  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override;
  void append(const States& from, Rows rows) override;
  void repeat(RowCounts times) override;
  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override;
  void load(ByteReader& in, std::size_t count, const std::int64_t* row_counts) override;
  Column finish(Type type) const override;

 private:
  std::int64_t* writable();

  Of of_;
  std::size_t groups_ = 0;
  Buffer<std::int64_t> counts_;
};

/// The counts of `states`, which must be Counts.
inline std::span<const std::int64_t> counts_of(const States& states) {
  return static_cast<const Counts&>(states).values();
}

}  // namespace cubit
