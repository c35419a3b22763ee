#include "build/cuboid_tree.hpp"

#include <bit>
#include <numeric>
#include <unordered_map>

#include "base/parallel.hpp"
#include "cells/regroup.hpp"

namespace cubit::build {
namespace {

/// Which cuboids can be rolled up to which.
class Lattice {
 public:
  explicit Lattice(std::span<const CuboidKey> cuboids) {
    for (const CuboidKey& key : cuboids) {
      std::uint64_t mask = 0;
      // Beyond the first 64 dimensions there are only matched flags, which every cuboid has.
      for (const std::uint32_t dimension : key) {
        mask |= dimension < 64 ? std::uint64_t{1} << dimension : 0;
      }
      first_with_.emplace(mask, masks_.size());
      masks_.push_back(mask);
    }
  }

  /// Those with one more dimension, or failing that any number more. Another order of the same dimensions
  /// comes from the first.
  std::vector<std::size_t> parents_of(std::size_t cuboid) const {
    const std::uint64_t mask = masks_[cuboid];
    if (const std::size_t twin = first_with_.at(mask); twin != cuboid) {
      return {twin};
    }
    std::vector<std::size_t> parents;
    for (std::uint64_t absent = ~mask; absent != 0; absent &= absent - 1) {
      if (const auto parent = first_with_.find(mask | (absent & -absent)); parent != first_with_.end()) {
        parents.push_back(parent->second);
      }
    }
    for (std::size_t other = 0, end = parents.empty() ? masks_.size() : 0; other < end; ++other) {
      if (masks_[other] != mask && (masks_[other] & mask) == mask) {
        parents.push_back(other);
      }
    }
    return parents;
  }

 private:
  std::vector<std::uint64_t> masks_;
  std::unordered_map<std::uint64_t, std::size_t> first_with_;
};

/// The parent's possible cells, counted somewhat higher the less of the child's order it already has.
double roll_up_cost(const CuboidKey& parent, const CuboidKey& child, std::span<const std::size_t> sizes) {
  double cells = 1;
  for (const std::uint32_t dimension : parent) {
    cells *= static_cast<double>(sizes[dimension]);
  }
  const auto shared = std::ranges::mismatch(parent, child).in1 - parent.begin();
  return cells * (1 + 1 / static_cast<double>(1 + shared));
}

}  // namespace

std::vector<std::size_t> finest_cuboids(std::span<const CuboidKey> cuboids) {
  const Lattice lattice(cuboids);
  std::vector<std::size_t> finest;
  for (std::size_t cuboid = 0; cuboid < cuboids.size(); ++cuboid) {
    if (lattice.parents_of(cuboid).empty()) {
      finest.push_back(cuboid);
    }
  }
  return finest;
}

std::vector<std::size_t> cheapest_parents(
    std::span<const CuboidKey> cuboids,
    const std::function<double(std::size_t parent, std::size_t child)>& cost) {
  const Lattice lattice(cuboids);
  std::vector<std::size_t> parent_of;
  for (std::size_t cuboid = 0; cuboid < cuboids.size(); ++cuboid) {
    const std::vector<std::size_t> parents = lattice.parents_of(cuboid);
    parent_of.push_back(parents.empty() ? cuboid : std::ranges::min(parents, {}, [&](std::size_t parent) {
      return cost(parent, cuboid);
    }));
  }
  return parent_of;
}

CuboidTree::CuboidTree(std::span<const CuboidKey> cuboids, std::span<const std::size_t> sizes,
                       storage::SegmentWriter& writer, std::uint64_t memory_bytes, Control& control)
    : cuboids_(cuboids),
      writer_(writer),
      memory_bytes_(memory_bytes),
      control_(control),
      children_(cuboids.size()) {
  const std::vector<std::size_t> parent_of =
      cheapest_parents(cuboids, [&](std::size_t parent, std::size_t child) {
        return roll_up_cost(cuboids[parent], cuboids[child], sizes);
      });
  for (std::size_t cuboid = 0; cuboid < cuboids.size(); ++cuboid) {
    if (parent_of[cuboid] != cuboid) {
      children_[parent_of[cuboid]].push_back(cuboid);
    }
  }
  std::vector<std::size_t> descendants(cuboids.size());
  for (std::size_t cuboid = 0; cuboid < cuboids.size(); ++cuboid) {
    for (std::size_t above = cuboid; parent_of[above] != above; above = parent_of[above]) {
      ++descendants[parent_of[above]];
    }
  }
  for (std::vector<std::size_t>& children : children_) {
    std::ranges::sort(children, {}, [&](std::size_t child) { return descendants[child]; });
  }
}

Cells CuboidTree::roll_up_to(std::size_t child, std::size_t parent, const Cells& cells) const {
  std::vector<std::size_t> fields;
  for (const std::uint32_t dimension : cuboids_[child]) {
    fields.push_back(std::ranges::find(cuboids_[parent], dimension) - cuboids_[parent].begin());
  }
  return roll_up(cells, fields, control_);
}

void CuboidTree::write(std::size_t cuboid, Cells cells) const {
  writer_.write_cuboid("", cuboids_[cuboid], cells);
  control_.advance(1);
  write_only_below(cuboid, std::move(cells));
}

void CuboidTree::write_only_below(std::size_t cuboid, Cells cells) const {
  // A child in the making can hold a copy of its parent and a chain of descendants about as large.
  constexpr std::size_t kCopiesPerChild = 16;
  constexpr std::size_t kBusyCells = 1 << 20;
  const std::vector<std::size_t>& children = children_[cuboid];
  const auto write_child = [&](std::size_t i) { write(children[i], roll_up_to(children[i], cuboid, cells)); };
  if (cells.size() < kBusyCells && cells.bytes() * kCopiesPerChild * thread_count() < memory_bytes_) {
    parallel_for(children.size(), write_child);
  } else if (!children.empty()) {
    // A large cuboid keeps the threads busy by itself. Freeing it before its last child's turn bounds the
    // chain.
    for (std::size_t i = 0; i + 1 < children.size(); ++i) {
      write_child(i);
    }
    cells = roll_up_to(children.back(), cuboid, cells);
    write(children.back(), std::move(cells));
  }
}

}  // namespace cubit::build
