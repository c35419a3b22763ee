#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "model/definition.hpp"

/// Takes scripts apart by SQL's lexical rules alone.
namespace cubit::sql {

/// Views of a script's words, numbers, quoted names and strings, and of each other character that is not
/// space or in a comment. What is never closed is one token, to the end.
std::vector<std::string_view> tokens_of(std::string_view script);

/// The statements of a script, each with the line of `file` on which it starts. Nothing is parsed yet,
/// so a mistake in one does not hide those before it.
std::vector<Text> split_statements(std::string_view script, const std::string& file);

/// Whether `script` ends with a semicolon that is outside any string or comment.
bool ends_statement(std::string_view script);

}  // namespace cubit::sql
