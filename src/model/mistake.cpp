#include "model/mistake.hpp"

#include <algorithm>

#include "base/parse.hpp"
#include "base/text.hpp"

namespace cubit {

const Text& checked_name(const Text& name) {
  constexpr std::size_t kLongestName = 255;
  if (name.text.empty() || name.text.size() > kLongestName ||
      std::ranges::any_of(name.text, [](unsigned char letter) { return letter < ' '; })) {
    throw mistake(name, "A name must have 1 to {} bytes, and no control characters.", kLongestName);
  }
  return name;
}

bool parse_flag(const Text& text) {
  return parse_choice(text, "truth value", {"true", "false", "yes", "no"}) % 2 == 0;
}

int parse_count(const Text& text) {
  const int count = parse_number<int>(text.text).value_or(-1);
  if (count < 0) {
    throw mistake(text, "Expected a whole number, 0 or more, but found '{}'.", text.text);
  }
  return count;
}

std::size_t parse_choice(const Text& text, std::string_view what, const std::vector<std::string>& choices) {
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (same_name(text.text, choices[index])) {
      return index;
    }
  }
  throw mistake(text, "'{}' is not a {}; the choices are {}.{}", text.text, what, join(choices, ", "),
                suggestion(text.text, choices));
}

}  // namespace cubit
