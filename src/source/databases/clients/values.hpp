#pragma once

#include <string_view>

#include "base/column.hpp"
#include "source/databases/clients/connection.hpp"

namespace cubit::source::databases {

/// Sets a row of `column` from a database's text. Returns false rather than round, cut or guess.
bool set_from_text(std::string_view text, Column& column, std::size_t row);

/// The message for a value that `output` cannot hold.
std::string misfit(const Output& output, std::string_view text);

/// From its 16 bytes.
Int128 uuid_of(std::string_view bytes);

/// `text` must be pairs of hexadecimal digits.
bool from_hex(std::string_view text, std::string& bytes);

/// How cubit's dates and timestamps say "infinity". Its negation is "-infinity".
std::int64_t infinity_of(Type type);

}  // namespace cubit::source::databases
