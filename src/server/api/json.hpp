#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubit::server {

using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json);

/// Parses what a client sent, within limits on nesting and width. `what` names it in the
/// UserError(kInvalidArgument): "The request's body".
Json parse_json(std::string_view text, std::string_view what);

/// The value of a member or parameter called `name`. Throws UserError(kInvalidArgument).
std::int64_t integer_in(std::string_view text, std::string_view name);
bool boolean_in(std::string_view text, std::string_view name);

/// Members of an object. One that is absent or null gives nothing, and one of the wrong kind is a
/// UserError(kInvalidArgument). Numbers and booleans may come as strings, where "" counts as absent.
std::optional<std::string> text_field(const Json& object, std::string_view name);
std::optional<std::int64_t> integer_field(const Json& object, std::string_view name);
std::optional<bool> boolean_field(const Json& object, std::string_view name);

/// An array of strings, or one string with commas.
std::vector<std::string> list_field(const Json& object, std::string_view name);

/// Refuses an object with any other member: a misspelt one must not leave its default to act.
void allow_only_fields(const Json& object, const std::vector<std::string>& names);

/// Refuses one that is absent or blank.
std::string required_text_field(const Json& object, std::string_view name);

}  // namespace cubit::server
