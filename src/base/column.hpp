#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "base/rows.hpp"
#include "base/type.hpp"

namespace cubit {

/// Values of one type, any of which may be NULL. The slot of a NULL holds zero or the empty string.
/// A string is a view: of bytes that the column holds (`hold`, `append`, `push_back`), of bytes that
/// it keeps alive (`keep_alive`), or, in a scan's batches, of the scanner's.
class Column {
 public:
  Column() = default;

  /// `size` uninitialized values, none of them NULL.
  explicit Column(Type type, std::size_t size = 0);

  Type type() const { return type_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const;

  /// `T` must be the C++ type of the column's layout.
  template <class T>
  std::span<T> values() {
    return {reinterpret_cast<T*>(values_.data()), size_};
  }
  template <class T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(values_.data()), size_};
  }

  /// One byte a row, 1 for NULL; or null if no row has been set to NULL.
  const std::uint8_t* nulls() const { return nulls_.empty() ? nullptr : nulls_.data(); }
  bool is_null(std::size_t row) const { return !nulls_.empty() && nulls_[row] != 0; }
  void set_null(std::size_t row);

  /// The same bytes, to set many at once. The caller also zeroes the slots of the rows that it marks.
  std::span<std::uint8_t> mutable_nulls() {
    nulls_.resize(size_, 0);
    return nulls_;
  }

  Value value(std::size_t row) const;

  /// Added values are uninitialized and not NULL.
  void resize(std::size_t size);

  /// Empties the column, keeping the memory of its fixed-width values.
  void clear();

  void push_back(const Value& value);

  /// Adds `rows` of `from`, a column of the same layout, copying the bytes of strings.
  void append(const Column& from, Rows rows);

  /// As `append`, but strings stay views of the bytes of `from`, which must outlive them.
  void append_views(const Column& from, Rows rows);

  /// A new column of `rows`, which holds its own strings.
  Column take(Rows rows) const;

  /// A copy of `text` that lives as long as the column, or until `clear`.
  std::string_view hold(std::string_view text);

  void keep_alive(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

 private:
  Type type_;
  std::size_t size_ = 0;
  Buffer<std::byte> values_;
  Buffer<std::uint8_t> nulls_;
  std::vector<Buffer<char>> string_pages_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace cubit
