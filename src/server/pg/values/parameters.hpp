#pragma once

#include <string>
#include <string_view>

#include "server/pg/values/types.hpp"
#include "sql/parameter.hpp"

namespace cubit::pg {

/// The value of a parameter. Text of an unknown type stays text, which is read as its place needs.
/// Throws Error.
sql::Parameter decode_parameter(std::string_view bytes, Oid type, bool binary);

/// Whether cubit's SQL might misread this text without being told its type.
bool needs_type(std::string_view text);

/// Intervals and arrays are decoded to text. This is the type that the statement must cast them to; for other
/// types it is empty.
std::string cast_for(Oid type);

/// A NULL that stands for any value of `type`, for describing a statement.
sql::Parameter placeholder_for(Oid type);

}  // namespace cubit::pg
