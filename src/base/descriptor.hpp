#pragma once

#include <fcntl.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace cubit {

/// Owns a file descriptor. It throws nothing: a failure leaves its cause in errno, for the caller to word.
class Descriptor {
 public:
  /// Takes what a system call returned, which is negative if that failed.
  explicit Descriptor(int number) : number_(number) {}

  /// Child processes do not inherit it.
  Descriptor(const std::string& path, int flags, mode_t mode = 0666)
      : number_(::open(path.c_str(), flags | O_CLOEXEC, mode)) {}

  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  /// Writes all of `bytes`, or returns false.
  [[nodiscard]] bool write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;

 private:
  int number_;
};

}  // namespace cubit
