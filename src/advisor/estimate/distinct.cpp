#include "advisor/estimate/distinct.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd/kernels.hpp"

namespace cubit::advisor {
namespace {

constexpr std::size_t kSlots = 1 << 15;

/// Fits rates of keys that follow a gamma distribution, with a shape above -1 so that it spans all from
/// uniform to a power law. The ratios (k + 1) f[k + 1] / f[k] are then `scale * (k + shape)`.
/// Gives the new keys in `more` times as many rows again.
double unseen_keys(double once, double twice, double thrice, double more) {
  // A few keys more or less must not swing the fit, so the counts lean toward uniform rates.
  constexpr double kPriorPairs = 3;
  constexpr double kNearZero = 1e-6;
  const double first_ratio = 2 * (twice + kNearZero) / once;
  const double second_ratio = (3 * thrice + kPriorPairs * first_ratio) / (twice + kPriorPairs);
  const double scale = std::clamp(second_ratio - first_ratio, kNearZero * first_ratio, 1.0);
  const double shape = first_ratio / scale - 1;
  const double growth = std::log1p(scale * more);
  return once / scale * (std::abs(shape) < kNearZero ? growth : -std::expm1(-shape * growth) / shape);
}

}  // namespace

double sample_size(double population) { return std::clamp(50 * std::sqrt(population), 50'000.0, 400'000.0); }

Extrapolation extrapolate(const Sample& sample, Mask dimensions) {
  Buffer<std::uint32_t> hashes;
  sample.rows.hash_keys(dimensions, hashes);
  const std::size_t rows = hashes.size();
  simd::kernels().sort_u32(hashes.data(), rows);
  // A key that occurs k times has k - d pairs of equal hashes that are d apart.
  std::array<double, 5> apart{static_cast<double>(rows)};
  for (std::size_t distance = 1; distance < std::min(apart.size(), rows); ++distance) {
    std::uint32_t pairs = 0;
    for (std::size_t row = distance; row < rows; ++row) {
      pairs += hashes[row] == hashes[row - distance] ? 1 : 0;
    }
    apart[distance] = pairs;
  }
  const auto occurring = [&](std::size_t times) {
    return apart[times - 1] - 2 * apart[times] + apart[times + 1];
  };
  const double seen = apart[0] - apart[1];
  if (occurring(1) == 0 || sample.fraction >= 1) {
    return {seen, seen};
  }
  const double by_chance = std::min(seen * seen / 0x1p33, occurring(2));
  return {seen,
          seen + unseen_keys(occurring(1), occurring(2) - by_chance, occurring(3), 1 / sample.fraction - 1)};
}

KeySketch::KeySketch(double expected)
    : spread_(static_cast<std::uint64_t>(std::clamp<double>(2 * expected, kSlots, 0x1p32))),
      slots_(kSlots + 1) {}

void KeySketch::add(std::span<const std::uint32_t> hashes) {
  std::atomic<bool>* const slots = slots_.data();
  const std::uint64_t spread = spread_;
  for (const std::uint32_t hash : hashes) {
    // All keys beyond the kept slots share the last. Looking first keeps threads from fighting over lines.
    std::atomic<bool>& slot = slots[std::min<std::uint64_t>(hash * spread >> 32, kSlots)];
    if (!slot.load(std::memory_order_relaxed)) {
      slot.store(true, std::memory_order_relaxed);
    }
  }
}

double KeySketch::count() const {
  const auto empty = std::count(slots_.begin(), slots_.end() - 1, false);
  return -static_cast<double>(spread_) * std::log(std::max(static_cast<double>(empty), 1.0) / kSlots);
}

}  // namespace cubit::advisor
