#pragma once

#include <utility>

#include "base/error.hpp"
#include "model/definition.hpp"

namespace cubit {

/// The error for a mistake in a definition, led by the file and line of `place`.
template <class... Args>
UserError mistake(const Text& place, fmt::format_string<Args...> message, Args&&... args) {
  return {ErrorCode::kInvalidDefinition, "{}{}", place.where(),
          fmt::format(message, std::forward<Args>(args)...)};
}

/// `parse(text.text)`, with any UserError turned into a mistake at `text`.
template <class Parse>
auto parse_at(const Text& text, Parse&& parse) {
  try {
    return parse(text.text);
  } catch (const UserError& error) {
    throw mistake(text, "{}", error.what());
  }
}

/// Returns `name`, if it is fit to be one.
const Text& checked_name(const Text& name);

/// true, false, yes or no, in any case.
bool parse_flag(const Text& text);

/// A whole number that is not negative.
int parse_count(const Text& text);

/// The index of `text` among `choices`, ignoring case. `what` names the setting in the error.
std::size_t parse_choice(const Text& text, std::string_view what, const std::vector<std::string>& choices);

}  // namespace cubit
