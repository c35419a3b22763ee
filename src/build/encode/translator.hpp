#pragma once

#include <cstdint>

#include "base/codec/integers.hpp"
#include "sql/scan.hpp"

namespace cubit::build {

/// Turns one scanned column into numbers. Where it comes as a dictionary, each entry is translated once,
/// when a row first uses it.
class Translator {
 public:
  /// `translate(values, rows, numbers)` does the work for some rows of a plain column.
  template <class Translate>
  void run(const sql::ScanColumn& column, std::size_t rows, std::uint32_t* numbers, Translate&& translate) {
    if (column.indexes == nullptr) {
      translate(*column.values, Rows::range(0, rows), numbers);
      return;
    }
    if (column.new_dictionary || table_.empty()) {
      table_.clear();
      table_.resize(column.values->size(), kPending);
    }
    simd::kernels().look_up(table_.data(), column.indexes, rows, numbers);
    if (simd::kernels().extent_u32(numbers, rows).max != kPending) {
      return;
    }
    Block<std::uint32_t> entries;
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint32_t& known = table_[entries[count] = column.indexes[row]];
      count += known == kPending ? 1 : 0;
      known = std::min(known, kPending - 1);
    }
    translate(*column.values, Rows::list({entries.data(), count}), numbers);
    for (std::size_t i = 0; i < count; ++i) {
      table_[entries[i]] = numbers[i];
    }
    simd::kernels().look_up(table_.data(), column.indexes, rows, numbers);
  }

 private:
  static constexpr std::uint32_t kPending = UINT32_MAX;
  Buffer<std::uint32_t> table_;
};

}  // namespace cubit::build
