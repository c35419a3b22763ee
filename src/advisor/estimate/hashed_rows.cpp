#include "advisor/estimate/hashed_rows.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cubit::advisor {
namespace {

std::uint32_t hash_value(std::size_t column, std::uint32_t value) {
  return scramble(value ^ scramble(column + 1));
}

}  // namespace

void HashedRows::set(std::size_t column, std::span<const std::uint32_t> values) {
  columns_[column].resize(values.size());
  std::ranges::transform(values, columns_[column].begin(),
                         [column](std::uint32_t value) { return hash_value(column, value); });
}

void HashedRows::set_segment(std::uint32_t segment, std::size_t rows) {
  columns_[kSegment].clear();
  columns_[kSegment].resize(rows, hash_value(kSegment, segment));
}

void HashedRows::add_flags(std::size_t node, std::span<const std::uint32_t> flags) {
  Buffer<std::uint32_t>& common = columns_[kSegment];
  std::ranges::transform(common, flags, common.begin(), [node](std::uint32_t hash, std::uint32_t flag) {
    return hash + hash_value(kSegment + node, flag);
  });
}

void HashedRows::append(const HashedRows& from, std::span<const std::uint32_t> positions) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (const Buffer<std::uint32_t>& hashes = from.columns_[column]; !hashes.empty()) {
      std::ranges::transform(positions, columns_[column].extend(positions.size()),
                             [&](std::uint32_t position) { return hashes[position]; });
    }
  }
}

void HashedRows::hash_keys(Mask dimensions, Buffer<std::uint32_t>& hashes) const {
  hashes.clear();
  hashes.append(columns_[kSegment]);
  for (; dimensions != 0; dimensions &= dimensions - 1) {
    std::transform(hashes.begin(), hashes.end(), columns_[std::countr_zero(dimensions)].begin(),
                   hashes.begin(), std::plus());
  }
}

std::vector<int> partly_matched(const BoundModel& model, const Segment& segment) {
  std::vector<int> nodes;
  for (int node = 1; node < std::ssize(model.nodes); ++node) {
    const std::optional<std::size_t> flag =
        segment.find_dimension(matched_meaning(model.nodes[node].meaning));
    if (flag && segment.dimensions()[*flag].size() > 1) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

CuboidHasher::CuboidHasher(const BoundCube& cube, const Segment& segment, Mask dimensions) {
  const Cuboid wanted = dimensions_of(dimensions);
  std::vector<std::uint32_t> stored;
  for (const std::uint16_t dimension : wanted) {
    stored.push_back(segment.find_dimension(cube.dimensions[dimension].expr.meaning).value());
  }
  const storage::DimensionSet needed(stored);
  const auto found = std::ranges::find_if(
      segment.cuboids(), [&](const storage::StoredCuboid& cuboid) { return cuboid.covers(needed); });
  ensure(found != segment.cuboids().end(), "a segment has the cuboid that is sampled");
  cuboid_ = &*found;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    fields_[wanted[index]] = cuboid_->field_of(stored[index]).value();
  }
  for (const int node : partly_matched(cube.model, segment)) {
    const std::size_t flag = segment.find_dimension(matched_meaning(cube.model.nodes[node].meaning)).value();
    flag_fields_.emplace_back(node, cuboid_->field_of(flag).value());
  }
}

void CuboidHasher::hash(storage::BlockReader& reader, Mask wanted, HashedRows& rows) const {
  for (const auto& [node, field] : flag_fields_) {
    rows.add_flags(node, {reader.codes(field), reader.size()});
  }
  for (; wanted != 0; wanted &= wanted - 1) {
    const int dimension = std::countr_zero(wanted);
    rows.set(dimension, {reader.codes(fields_[dimension]), reader.size()});
  }
}

}  // namespace cubit::advisor
