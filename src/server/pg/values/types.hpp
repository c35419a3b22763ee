#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/type.hpp"
#include "server/pg/wire/messages.hpp"

/// PostgreSQL's types, and which of them stands for each of cubit's.
namespace cubit::pg {

namespace oid {
inline constexpr Oid kBool = 16;
inline constexpr Oid kBytea = 17;
inline constexpr Oid kInt8 = 20;
inline constexpr Oid kInt2 = 21;
inline constexpr Oid kInt4 = 23;
inline constexpr Oid kText = 25;
inline constexpr Oid kOid = 26;
inline constexpr Oid kJson = 114;
inline constexpr Oid kFloat4 = 700;
inline constexpr Oid kFloat8 = 701;
inline constexpr Oid kUnknown = 705;
inline constexpr Oid kTextArray = 1009;
inline constexpr Oid kDate = 1082;
inline constexpr Oid kTime = 1083;
inline constexpr Oid kTimestamp = 1114;
inline constexpr Oid kTimestampTz = 1184;
inline constexpr Oid kInterval = 1186;
inline constexpr Oid kNumeric = 1700;
inline constexpr Oid kUuid = 2950;
}  // namespace oid

/// The protocol counts from the year 2000, cubit from 1970.
inline constexpr std::int64_t kEpochDays = 10'957;
inline constexpr std::int64_t kEpochMicroseconds = kEpochDays * 86'400'000'000;

/// cubit keeps a UUID with this bit flipped, so that it sorts as a signed number.
inline constexpr UInt128 kUuidOrderBit = UInt128{1} << 127;

struct ScalarType {
  Oid oid = 0;
  Oid array_oid = 0;
  std::string_view name;           ///< "int4"
  std::string_view standard_name;  ///< "integer"
  std::int16_t size = -1;          ///< In binary; -1 if that varies.
  char category = 'U';
  TypeId own = TypeId::kVarchar;  ///< What a parameter of this type becomes.
};

std::span<const ScalarType> scalar_types();

struct WireType {
  Oid oid() const { return is_array ? scalar->array_oid : scalar->oid; }
  std::int16_t size() const { return is_array ? std::int16_t{-1} : scalar->size; }

  const ScalarType* scalar = nullptr;  ///< Of an array, that of its elements.
  bool is_array = false;
  std::int32_t modifier = -1;  ///< Holds a numeric's precision and scale.
};

/// For a type as cubit's SQL spells it. One that PostgreSQL lacks is text.
WireType wire_type_named(std::string_view type_name);

/// Without a `scalar` if the type is not known.
WireType wire_type_with(Oid oid);

}  // namespace cubit::pg
