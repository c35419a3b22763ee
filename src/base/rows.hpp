#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace cubit {

/// Which rows of a batch an operation takes: a run of consecutive ones, or a list that it does not own.
class Rows {
 public:
  static Rows range(std::size_t first, std::size_t count) { return {nullptr, first, count}; }
  static Rows list(std::span<const std::uint32_t> rows) { return {rows.data(), 0, rows.size()}; }

  std::size_t size() const { return count_; }
  bool is_range() const { return list_ == nullptr; }
  std::size_t operator[](std::size_t position) const {
    return is_range() ? first_ + position : list_[position];
  }

  Rows slice(std::size_t position, std::size_t count) const {
    return is_range() ? range(first_ + position, count) : list({list_ + position, count});
  }

  /// Calls `visit(position, row)` for each row, in a loop compiled once for each form.
  template <class Visit>
  void for_each(Visit&& visit) const {
    const Rows rows = *this;
    if (rows.is_range()) {
      for (std::size_t position = 0; position < rows.count_; ++position) {
        visit(position, rows.first_ + position);
      }
    } else {
      for (std::size_t position = 0; position < rows.count_; ++position) {
        visit(position, std::size_t{rows.list_[position]});
      }
    }
  }

 private:
  Rows(const std::uint32_t* list, std::size_t first, std::size_t count)
      : list_(list), first_(first), count_(count) {}

  const std::uint32_t* list_;
  std::size_t first_;
  std::size_t count_;
};

/// Copies `rows` of `from` to consecutive places from `to` on.
template <class From, class To>
void gather(const From* from, Rows rows, To* to) {
  if (rows.is_range() && rows.size() > 0) {
    std::copy_n(from + rows[0], rows.size(), to);
  } else {
    rows.for_each([=](std::size_t position, std::size_t row) { to[position] = from[row]; });
  }
}

}  // namespace cubit
