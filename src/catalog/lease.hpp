#pragma once

#include <cstdint>
#include <string>

namespace cubit::catalog {

/// Proof that whoever works under a number is alive: a lock on that byte of a file, which the kernel drops
/// when the process ends, however it ends. Two leases exclude each other within a process too.
class Lease {
 public:
  /// Holds nothing yet.
  explicit Lease(std::string path) : path_(std::move(path)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { release(); }

  /// False if another holds it.
  [[nodiscard]] bool try_acquire(std::int64_t number);
  void release();

  static bool is_held(const std::string& path, std::int64_t number);

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace cubit::catalog
