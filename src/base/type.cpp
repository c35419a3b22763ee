#include "base/type.hpp"

#include <fmt/core.h>

#include <array>

namespace cubit {

std::string Type::name() const {
  static constexpr std::array kNames = {
      "OTHER",        "BOOLEAN",      "TINYINT",     "SMALLINT", "INTEGER",   "BIGINT",
      "HUGEINT",      "UTINYINT",     "USMALLINT",   "UINTEGER", "UBIGINT",   "DECIMAL",
      "FLOAT",        "DOUBLE",       "DATE",        "TIME",     "TIMESTAMP", "TIMESTAMP_S",
      "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMPTZ", "UUID",     "VARCHAR",   "BLOB"};
  if (id == TypeId::kDecimal) {
    return fmt::format("DECIMAL({},{})", precision, scale);
  }
  return kNames.at(static_cast<std::size_t>(id));
}

}  // namespace cubit
