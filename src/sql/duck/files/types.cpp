#include "sql/duck/errors.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/files.hpp"

namespace cubit::sql {
namespace {

/// Higher for types of dates and timestamps with finer units; 0 for any other type.
int fineness(TypeId type) {
  switch (type) {
    case TypeId::kDate:
      return 1;
    case TypeId::kTimestampS:
      return 2;
    case TypeId::kTimestampMs:
      return 3;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return 4;
    case TypeId::kTimestampNs:
      return 5;
    default:
      return 0;
  }
}

duckdb::LogicalType logical_type_named(const std::string& name) {
  return name == "\"NULL\"" ? duckdb::LogicalType::SQLNULL : duckdb::TransformStringToLogicalType(name);
}

}  // namespace

bool casts_exactly(const duckdb::LogicalType& from, const duckdb::LogicalType& to) {
  if (from == to || from.id() == duckdb::LogicalTypeId::SQLNULL) {
    return true;
  }
  const Type source = type_of(from);
  const Type target = type_of(to);
  if (source.is_integer() || source.id == TypeId::kDecimal) {
    return (target.is_integer() || target.id == TypeId::kDecimal) && target.scale >= source.scale;
  }
  return (source.id == TypeId::kFloat && target.id == TypeId::kDouble) ||
         (fineness(source.id) != 0 && fineness(source.id) <= fineness(target.id));
}

NamedType parse_type(const std::string& name) {
  return converting_errors(
      [&] {
        const duckdb::LogicalType type = logical_type_named(name);
        if (duckdb::ExpressionBinder::ContainsType(type, duckdb::LogicalTypeId::USER)) {
          throw duckdb::ParserException("unknown type");
        }
        return NamedType{type.ToString(), type_of(type)};
      },
      [&](const duckdb::ErrorData& /*error*/) {
        return UserError(ErrorCode::kInvalidArgument, "'{}' is not a SQL type.", name);
      });
}

std::optional<std::string> common_type(const std::string& left, const std::string& right) {
  return guarded(ErrorCode::kBadSource, [&]() -> std::optional<std::string> {
    const duckdb::LogicalType first = logical_type_named(left);
    const duckdb::LogicalType second = logical_type_named(right);
    // Integers may meet floats: the reader checks each file's against the range that a double has exactly.
    const auto reads_as = [](const duckdb::LogicalType& from, const duckdb::LogicalType& to) {
      return casts_exactly(from, to) || (from.IsIntegral() && to == duckdb::LogicalType::DOUBLE);
    };
    for (const duckdb::LogicalType& type : {duckdb::LogicalType::ForceMaxLogicalType(first, second), first,
                                            second, duckdb::LogicalType(duckdb::LogicalType::DOUBLE)}) {
      if (reads_as(first, type) && reads_as(second, type)) {
        return type.ToString();
      }
    }
    return std::nullopt;
  });
}

}  // namespace cubit::sql
