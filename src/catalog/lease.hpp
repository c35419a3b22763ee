#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace cubit::catalog {

class Connection;

/// Tells every process that shares a metastore who is alive. Each piece of work holds a number: its job's id,
/// the owner of its drafts, or a `lease_number`. Any thread may call any method, in a transaction or not.
///
/// A holder that stalls can lose its number. Its Catalog then commits nothing until it has released that
/// number, so whoever is seen not to hold a lease will never again write under it.
class Leases {
 public:
  virtual ~Leases() = default;

  /// False if anyone holds it, even in this process.
  [[nodiscard]] virtual bool try_acquire(std::int64_t number) = 0;
  virtual void release(std::int64_t number) noexcept = 0;
  virtual bool is_held(std::int64_t number) = 0;

  /// Whether this process is known to have lost a number that it has yet to release.
  virtual bool is_lost(std::int64_t /*number*/) { return false; }

  /// Throws if a number is lost, and keeps that from happening until the transaction ends.
  virtual void confirm(Connection& /*writing*/) {}

  /// How long this process may stall before it loses its numbers.
  virtual void set_term(std::chrono::milliseconds /*term*/) {}
};

/// Locks on the bytes of a file, which the kernel drops when the process ends, and never sooner.
std::unique_ptr<Leases> file_leases(std::string path);

/// A number for `name` that no job or draft has.
std::int64_t lease_number(std::string_view name);

/// Holds one number at a time. `leases` must outlive it.
class Lease {
 public:
  /// Holds nothing yet.
  explicit Lease(Leases& leases) : leases_(leases) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { release(); }

  /// False if another holds it.
  [[nodiscard]] bool try_acquire(std::int64_t number);
  void release();

  bool acquired() const { return number_ != 0; }
  bool lost() const { return acquired() && leases_.is_lost(number_); }

 private:
  Leases& leases_;
  std::int64_t number_ = 0;
};

}  // namespace cubit::catalog
