#include "server/pg/values/types.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace cubit::pg {
namespace {

constexpr auto kScalarTypes = std::to_array<ScalarType>({
    {oid::kText, oid::kTextArray, "text", "text", -1, 'S'},
    {oid::kInt8, 1016, "int8", "bigint", 8, 'N', TypeId::kBigInt},
    {oid::kInt4, 1007, "int4", "integer", 4, 'N', TypeId::kInteger},
    {oid::kInt2, 1005, "int2", "smallint", 2, 'N', TypeId::kSmallInt},
    {oid::kNumeric, 1231, "numeric", "numeric", -1, 'N', TypeId::kDecimal},
    {oid::kFloat8, 1022, "float8", "double precision", 8, 'N', TypeId::kDouble},
    {oid::kFloat4, 1021, "float4", "real", 4, 'N', TypeId::kFloat},
    {oid::kBool, 1000, "bool", "boolean", 1, 'B', TypeId::kBoolean},
    {oid::kDate, 1182, "date", "date", 4, 'D', TypeId::kDate},
    {oid::kTime, 1183, "time", "time without time zone", 8, 'D', TypeId::kTime},
    {oid::kTimestamp, 1115, "timestamp", "timestamp without time zone", 8, 'D', TypeId::kTimestamp},
    {oid::kTimestampTz, 1185, "timestamptz", "timestamp with time zone", 8, 'D', TypeId::kTimestampTz},
    {oid::kInterval, 1187, "interval", "interval", 16, 'T'},
    {oid::kUuid, 2951, "uuid", "uuid", 16, 'U', TypeId::kUuid},
    {oid::kBytea, 1001, "bytea", "bytea", -1, 'U', TypeId::kBlob},
    {oid::kJson, 199, "json", "json"},
    {oid::kOid, 1028, "oid", "oid", 4, 'N', TypeId::kBigInt},
    {1043, 1015, "varchar", "character varying", -1, 'S'},
    {1042, 1014, "bpchar", "character", -1, 'S'},
    {18, 1002, "char", "\"char\"", 1, 'S'},
    {19, 1003, "name", "name", 64, 'S'},
});

struct Mapping {
  std::string_view type_name;
  Oid oid;
};

constexpr auto kMappings = std::to_array<Mapping>({
    {"VARCHAR", oid::kText},
    {"BIGINT", oid::kInt8},
    {"INTEGER", oid::kInt4},
    {"HUGEINT", oid::kNumeric},
    {"DOUBLE", oid::kFloat8},
    {"DATE", oid::kDate},
    {"BOOLEAN", oid::kBool},
    {"TINYINT", oid::kInt2},
    {"UTINYINT", oid::kInt2},
    {"SMALLINT", oid::kInt2},
    {"USMALLINT", oid::kInt4},
    {"UINTEGER", oid::kInt8},
    {"UBIGINT", oid::kNumeric},
    {"UHUGEINT", oid::kNumeric},
    {"FLOAT", oid::kFloat4},
    {"TIME", oid::kTime},
    {"TIMESTAMP", oid::kTimestamp},
    {"TIMESTAMP_S", oid::kTimestamp},
    {"TIMESTAMP_MS", oid::kTimestamp},
    {"TIMESTAMP_NS", oid::kTimestamp},
    {"TIMESTAMP WITH TIME ZONE", oid::kTimestampTz},
    {"INTERVAL", oid::kInterval},
    {"UUID", oid::kUuid},
    {"BLOB", oid::kBytea},
    {"JSON", oid::kJson},
});

/// Of "18,2)".
std::int32_t numeric_modifier(std::string_view arguments) {
  const auto number = [](std::string_view text) {
    int value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
  };
  return (number(arguments) << 16 |
          number(arguments.substr(arguments.find_first_not_of(", ", arguments.find(','))))) +
         4;
}

}  // namespace

std::span<const ScalarType> scalar_types() { return kScalarTypes; }

WireType wire_type_named(std::string_view type_name) {
  constexpr std::string_view kDecimal = "DECIMAL(";
  const bool is_array = type_name.ends_with(']');
  if (is_array) {
    type_name = type_name.substr(0, type_name.rfind('['));
  }
  if (type_name.starts_with(kDecimal) && type_name.ends_with(')')) {
    return {wire_type_with(oid::kNumeric).scalar, is_array,
            numeric_modifier(type_name.substr(kDecimal.size()))};
  }
  const auto* const found = std::ranges::find(kMappings, type_name, &Mapping::type_name);
  // The text of a list of JSON does not show where an element ends.
  return found == kMappings.end() || (is_array && found->oid == oid::kJson)
             ? wire_type_with(oid::kText)
             : WireType{wire_type_with(found->oid).scalar, is_array};
}

WireType wire_type_with(Oid oid) {
  for (const ScalarType& type : kScalarTypes) {
    if (type.oid == oid || type.array_oid == oid) {
      return {&type, type.array_oid == oid};
    }
  }
  return {};
}

}  // namespace cubit::pg
