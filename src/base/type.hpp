#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace cubit {

using Int128 = __int128;
using UInt128 = unsigned __int128;

/// The SQL types that cubit stores. Segment files hold these numbers, so add new ones at the end.
enum class TypeId : std::uint8_t {
  kOther,  ///< Any other type (lists, intervals, ...). It appears only in results, as its text.
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInteger,
  kBigInt,
  kHugeInt,
  kUTinyInt,
  kUSmallInt,
  kUInteger,
  kUBigInt,
  kDecimal,
  kFloat,
  kDouble,
  kDate,
  kTime,
  kTimestamp,
  kTimestampS,
  kTimestampMs,
  kTimestampNs,
  kTimestampTz,
  kUuid,
  kVarchar,
  kBlob,
};

/// How values lie in memory: as std::int64_t, Int128, double or std::string_view.
/// Each value is DuckDB's own representation, widened, so that it compares as SQL does: a date is
/// days since 1970, a decimal is unscaled, a UUID is a signed 128-bit number.
enum class Layout : std::uint8_t { kInt64, kInt128, kDouble, kString };

struct Type {
  TypeId id = TypeId::kOther;
  std::uint8_t precision = 0;  ///< Of a decimal.
  std::uint8_t scale = 0;      ///< Of a decimal.

  constexpr Layout layout() const {
    switch (id) {
      case TypeId::kHugeInt:
      case TypeId::kUBigInt:
      case TypeId::kUuid:
        return Layout::kInt128;
      case TypeId::kDecimal:
        return precision > 18 ? Layout::kInt128 : Layout::kInt64;
      case TypeId::kFloat:
      case TypeId::kDouble:
        return Layout::kDouble;
      case TypeId::kOther:
      case TypeId::kVarchar:
      case TypeId::kBlob:
        return Layout::kString;
      default:
        return Layout::kInt64;
    }
  }

  constexpr bool is_integer() const { return id >= TypeId::kTinyInt && id <= TypeId::kUBigInt; }
  constexpr bool is_numeric() const { return id >= TypeId::kTinyInt && id <= TypeId::kDouble; }

  /// These two are for integers only.
  constexpr bool is_signed() const { return id <= TypeId::kHugeInt; }
  constexpr int bits() const {
    return 8 << (static_cast<int>(id) - static_cast<int>(is_signed() ? TypeId::kTinyInt : TypeId::kUTinyInt));
  }

  /// As SQL spells it: "DECIMAL(18,2)".
  std::string name() const;

  friend constexpr bool operator==(Type, Type) = default;
};

/// One value, in its type's layout; std::monostate is NULL.
using Value = std::variant<std::monostate, std::int64_t, Int128, double, std::string>;

/// A non-NULL value as `T`, the C++ type of its layout.
template <class T>
T value_as(const Value& value) {
  return std::get<std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>>(value);
}

/// Calls `action.template operator()<T>()` with the C++ type of `layout`.
template <class Action>
decltype(auto) with_layout(Layout layout, Action&& action) {
  switch (layout) {
    case Layout::kInt64:
      return action.template operator()<std::int64_t>();
    case Layout::kInt128:
      return action.template operator()<Int128>();
    case Layout::kDouble:
      return action.template operator()<double>();
    default:
      return action.template operator()<std::string_view>();
  }
}

/// SQL's order of non-NULL values, in which NaN is the greatest number.
template <class T>
constexpr bool sql_less(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) {
    return left < right || (left == left && right != right);
  } else {
    return left < right;
  }
}

}  // namespace cubit
