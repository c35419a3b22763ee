#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace cubit {

/// SIMD loops may read and write this many bytes past the end of a Buffer.
inline constexpr std::size_t kBufferPadding = 64;

/// Resizes memory that came from here, or allocates if `memory` is null. Throws std::bad_alloc.
void* reallocate_buffer(void* memory, std::size_t old_bytes, std::size_t new_bytes);
void free_buffer(void* memory) noexcept;

/// A vector for bulk data: it leaves new elements uninitialized, is padded, and is never copied by accident.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(std::size_t size, T fill) { resize(size, fill); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) {
      free_buffer(data_);
    }
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// The memory held.
  std::size_t bytes() const { return capacity_ * sizeof(T); }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) {
      capacity = std::max(capacity, capacity_ + capacity_ / 2);
      data_ = static_cast<T*>(reallocate_buffer(data_, bytes(), capacity * sizeof(T)));
      capacity_ = capacity;
    }
  }

  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }

  /// Sets only the added elements to `fill`.
  void resize(std::size_t size, T fill) {
    const std::size_t old_size = std::min(size, size_);
    resize(size);
    std::fill(data_ + old_size, data_ + size, fill);
  }

  /// Keeps the memory.
  void clear() { size_ = 0; }

  /// Adds `count` uninitialized elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }

  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) { std::copy(values.begin(), values.end(), extend(values.size())); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace cubit
