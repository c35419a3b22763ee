#include "advisor/estimate/size_model.hpp"

#include <algorithm>
#include <cmath>

namespace cubit::advisor {
namespace {

/// A checksum, and the frame of the packed numbers.
constexpr double kPartBytes = 12;
constexpr double kSparseKeyBits = 5;

double blocks_of(double cells, double segments) { return segments + cells / kBlockSize; }

}  // namespace

void SizeModel::Curve::add(double rows_per_cell, double value) {
  const double x = std::log(rows_per_cell);
  Sums& sums = bins_[std::lround(2 * x)];
  sums = {sums.x + x, sums.y + std::log(value), sums.count + 1};
}

double SizeModel::Curve::at(double rows_per_cell) const {
  const double wanted = std::log(rows_per_cell);
  std::optional<std::pair<double, double>> before;
  for (const auto& [bin, sums] : bins_) {
    const double x = sums.x / sums.count;
    const double y = sums.y / sums.count;
    if (x >= wanted) {
      return std::exp(before ? std::lerp(before->second, y, (wanted - before->first) / (x - before->first))
                             : y);
    }
    before = {x, y};
  }
  return before ? std::exp(before->second) : 0;
}

SizeModel::SizeModel(const Tally& examples, std::vector<double> values) : values_(std::move(values)) {
  parts_ += static_cast<double>(
      std::ranges::count_if(examples.state_bytes, [](const auto& state) { return state.second > 0; }));
  for (const auto& [key, stored] : examples.cuboids) {
    if (stored.segments != examples.segments || stored.cells == 0) {
      continue;
    }
    const auto cells = static_cast<double>(stored.cells);
    const auto rows = static_cast<double>(examples.rows);
    const double frames = static_cast<double>(stored.blocks) * kPartBytes;
    const auto plain = static_cast<double>(stored.state_bytes - stored.set_bytes);
    // The keys of a small or dense cuboid are nearly all frames, and say little about those of others.
    const double bits = key_bits(key, cells / static_cast<double>(stored.segments));
    if (stored.cells >= 64 * stored.segments && bits >= kSparseKeyBits) {
      key_correction_.add(rows / cells, static_cast<double>(stored.key_bytes) / (cells * bits / 8 + frames));
    }
    plain_bytes_per_cell_.add(rows / cells, std::max(plain - frames * (parts_ - 1), plain / 4) / cells);
    if (stored.set_bytes > 0) {
      set_bytes_per_row_.add(rows / cells,
                             static_cast<double>(stored.set_bytes + stored.saved_by_runs) / rows);
    }
  }
}

double SizeModel::key_bits(const Cuboid& key, double cells_per_segment) const {
  double bits = -std::log2(cells_per_segment);
  for (const std::uint16_t dimension : key) {
    bits += std::log2(values_[dimension]);
  }
  // Gaps of uneven length need wider frames than their mean would.
  return std::max(bits, 0.0) + std::clamp(bits, 0.25, 2.0);
}

double SizeModel::index_bytes(const Cuboid& key, double blocks, double segments) const {
  const double numbers = 2 + parts_ + 2 * static_cast<double>(key.size());
  return segments * (20 + 2 * numbers) + blocks * numbers;
}

double SizeModel::key_bytes(const Cuboid& key, double cells, double rows, double segments) const {
  if (cells < 1) {
    return 0;
  }
  const double correction = key_correction_.at(std::max(rows / cells, 1.0));
  return cells * key_bits(key, cells / segments) / 8 * (correction > 0 ? correction : 1);
}

CuboidSize SizeModel::size(const Cuboid& key, double cells, double rows, double segments) const {
  if (cells < 1) {
    return {.bytes = index_bytes(key, 0, segments)};
  }
  const double sharing = std::max(rows / cells, 1.0);
  const double packed = key_bytes(key, cells, rows, segments) + cells * plain_bytes_per_cell_.at(sharing);
  const double set_bytes = set_bytes_per_row_.at(sharing) * rows;
  const double blocks = blocks_of(cells, segments);
  return {cells, packed + set_bytes + blocks * parts_ * kPartBytes + index_bytes(key, blocks, segments),
          set_bytes};
}

CuboidSize SizeModel::size(const Cuboid& key, const StoredSize& whole, double segments) const {
  const double more_blocks = segments - 1;
  return {static_cast<double>(whole.cells),
          static_cast<double>(whole.bytes()) + more_blocks * parts_ * kPartBytes +
              index_bytes(key, static_cast<double>(whole.blocks) + more_blocks, segments),
          static_cast<double>(whole.set_bytes)};
}

std::vector<Cuboid> probe_cuboids(std::size_t dimensions) {
  std::vector<Cuboid> cuboids = {dimensions_of(first_dimensions(dimensions))};
  while (dimensions > 0) {
    dimensions = dimensions * 2 / 3;
    cuboids.push_back(dimensions_of(first_dimensions(dimensions)));
  }
  return cuboids;
}

}  // namespace cubit::advisor
