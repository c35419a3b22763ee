#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/control.hpp"
#include "query/scan/block_scan.hpp"

namespace cubit::query {

/// The groups of a scan, each of at least one row.
struct Groups {
  std::size_t size = 0;
  std::vector<Buffer<std::uint32_t>> ids;       ///< For each ScanKey.
  std::vector<std::unique_ptr<States>> states;  ///< For each of Match::states.
};

/// Reads the blocks of `scans` and merges their cells by key: in arrays where the keys have few combinations,
/// else by sorting. Small scans stay on the calling thread.
Groups accumulate(std::span<const CuboidScan> scans, std::span<const KeyDomain> domains,
                  std::span<const StateSpec> states, Control& control);

}  // namespace cubit::query
