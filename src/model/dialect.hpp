#pragma once

#include <cstdint>
#include <string_view>

namespace cubit {

/// The SQL in which a project's queries and definitions are written.
enum class Dialect : std::uint8_t { kDuckDb, kKylin };

/// Where Kylin's dialect is spoken, a table may be called "SCHEMA.TABLE". This gives "TABLE".
inline std::string_view without_schema(std::string_view table) { return table.substr(table.find('.') + 1); }

}  // namespace cubit
