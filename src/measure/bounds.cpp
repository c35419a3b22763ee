#include "measure/bounds.hpp"

#include <bit>
#include <cmath>

#include "base/simd/kernels.hpp"

namespace cubit {
namespace {

template <class Number>
Bounds limits_of() {
  return {static_cast<double>(std::numeric_limits<Number>::lowest()),
          static_cast<double>(std::numeric_limits<Number>::max())};
}

/// Without its sign, a double's bits are in the order of its magnitude.
Bounds bounds_of_doubles(std::span<const double> values) {
  std::uint64_t largest = 0;
  for (const double value : values) {
    largest = std::max(largest, std::bit_cast<std::uint64_t>(value) << 1 >> 1);
  }
  const auto magnitude =
      std::bit_cast<double>(std::min(largest, std::bit_cast<std::uint64_t>(Bounds::kInfinity)));
  return {-magnitude, magnitude};
}

}  // namespace

Bounds Bounds::padded() const {
  constexpr double kShare = 1e-15;
  return {least * (least < 0 ? 1 + kShare : 1 - kShare), greatest * (greatest < 0 ? 1 - kShare : 1 + kShare)};
}

double unit_of(Type type) { return type.id == TypeId::kDecimal ? std::pow(10.0, -type.scale) : 1; }

Bounds bounds_of(const Column& column) {
  if (column.size() == 0) {
    return {};
  }
  const auto in_units = [unit = unit_of(column.type())](auto extent) {
    return Bounds{static_cast<double>(extent.min) * unit, static_cast<double>(extent.max) * unit}.padded();
  };
  switch (column.type().layout()) {
    case Layout::kInt64:
      return in_units(simd::kernels().extent_i64(column.values<std::int64_t>().data(), column.size()));
    case Layout::kInt128:
      return in_units(std::ranges::minmax(column.values<Int128>()));
    default:
      return bounds_of_doubles(column.values<double>());
  }
}

Bounds bounds_of(Type type) {
  switch (type.id) {
    case TypeId::kTinyInt:
      return limits_of<std::int8_t>();
    case TypeId::kSmallInt:
      return limits_of<std::int16_t>();
    case TypeId::kInteger:
      return limits_of<std::int32_t>();
    case TypeId::kBigInt:
      return limits_of<std::int64_t>();
    case TypeId::kHugeInt:
      return limits_of<Int128>();
    case TypeId::kUTinyInt:
      return limits_of<std::uint8_t>();
    case TypeId::kUSmallInt:
      return limits_of<std::uint16_t>();
    case TypeId::kUInteger:
      return limits_of<std::uint32_t>();
    case TypeId::kUBigInt:
      return limits_of<std::uint64_t>();
    case TypeId::kDecimal: {
      const double greatest = (std::pow(10.0, type.precision) - 1) * unit_of(type);
      return {-greatest, greatest};
    }
    default:
      return limits_of<double>();
  }
}

}  // namespace cubit
