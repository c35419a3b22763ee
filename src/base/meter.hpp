#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace cubit {

/// Counts the memory that threads allocate, and the bytes that they read from sources, while they work for
/// one query. Past a limit, the allocation throws std::bad_alloc and the read UserError(kLimitExceeded).
class Meter {
 public:
  /// Smaller allocations need not ask first.
  static constexpr std::size_t kLarge = 64 << 10;

  /// While it lives, the calling thread works for `meter`, which may be null.
  class Scope {
   public:
    explicit Scope(Meter* meter);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Meter* outer_;
  };

  /// Its memory also counts in `whole`, until it is destroyed.
  explicit Meter(std::uint64_t memory_limit, Meter* whole = nullptr)
      : memory_limit_(static_cast<std::int64_t>(memory_limit)), whole_(whole) {}
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  /// Call it before any thread works for the meter. 0 is no limit.
  void limit_reading(std::uint64_t bytes) { read_limit_ = bytes; }

  std::uint64_t memory_limit() const { return static_cast<std::uint64_t>(memory_limit_); }
  bool ran_out_of_memory() const { return out_of_memory_; }
  bool read_too_much() const { return read_limit_ != 0 && read_ > read_limit_; }

  /// The rest concern the meter that the calling thread works for, and do nothing without one.
  static Meter* current();
  static void before_allocating(std::size_t bytes);

  /// For allocators other than malloc, whose bytes are counted anyway. Negative when they are freed.
  static void count_memory(std::int64_t bytes);
  static void count_read(std::uint64_t bytes);

  /// Counts what the thread has allocated and freed so far. One that frees what others allocate must call it.
  static void catch_up();

 private:
  std::int64_t memory_limit_;
  std::uint64_t read_limit_ = 0;
  Meter* whole_;
  std::atomic<std::int64_t> memory_ = 0;
  std::atomic<std::uint64_t> read_ = 0;
  std::atomic<bool> out_of_memory_ = false;
};

}  // namespace cubit
