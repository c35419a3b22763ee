#pragma once

#include <string>
#include <string_view>

#include "server/pg/wire/bytes.hpp"

/// The binary form of a numeric, whose digits are in base 10,000, to and from text such as "-12.50".
namespace cubit::pg {

void put_numeric(std::string& out, std::string_view text);
std::string read_numeric(Reader& reader);

}  // namespace cubit::pg
