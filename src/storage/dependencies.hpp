#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "base/buffer.hpp"

namespace cubit {

class Segment;

namespace storage {

/// Finds which dimensions of a segment decide which others, as a city decides its nation. Nothing is declared
/// or assumed: each dependency is proved from the cells on first use. Any thread may call any method.
class Dependencies {
 public:
  explicit Dependencies(const Segment& segment) : segment_(segment) {}

  /// For each code of `from`, the one code of `to` that occurs with it. Null if there is not just one, or
  /// if finding out would mean reading more than `max_cells`.
  const Buffer<std::uint32_t>* find(std::size_t from, std::size_t to, double max_cells) const;

 private:
  struct Evidence;
  struct Finding {
    std::uint64_t cells_to_read = 0;
    bool settled = false;
    std::optional<Buffer<std::uint32_t>> table;
  };

  std::optional<Evidence> smallest_evidence(std::size_t from, std::size_t to) const;

  const Segment& segment_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::size_t, std::size_t>, Finding> findings_;
};

}  // namespace storage
}  // namespace cubit
