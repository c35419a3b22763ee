#include "server/pg/language/tokens.hpp"

#include <cctype>

#include "server/pg/wire/error.hpp"

namespace cubit::pg {
namespace {

/// What `letter` stands for after a backslash, in an E'...' string.
char escaped_letter(char letter) {
  constexpr std::string_view kLetters = "bfnrt";
  if (std::string_view("01234567xuU").find(letter) != std::string_view::npos) {
    throw Error(state::kUnsupported, "A character cannot be given by its number here. Write it as it is.");
  }
  const std::size_t found = kLetters.find(letter);
  return found == std::string_view::npos ? letter : "\b\f\n\r\t"[found];
}

}  // namespace

bool is_word(std::string_view token) {
  const auto first = static_cast<unsigned char>(token.empty() ? ' ' : token.front());
  return (std::isalpha(first) != 0 || first == '_' || first >= 0x80) &&
         (token.size() < 2 || token[1] != '\'');
}

bool is_name(std::string_view token) { return is_word(token) || token.starts_with('"'); }

bool is_string(std::string_view token) {
  return token.starts_with('\'') || (token.size() > 1 && token[1] == '\'' && !token.starts_with('"')) ||
         (token.size() > 1 && token.starts_with('$'));
}

bool is_number(std::string_view token) {
  return !token.empty() && token.find_first_not_of("0123456789") == std::string_view::npos;
}

bool names(std::string_view token, std::string_view name) {
  return token.size() == name.size() ? same_name(token, name)
                                     : token.size() == name.size() + 2 && token.front() == '"' &&
                                           token.substr(1, name.size()) == name;
}

std::string value_of(std::string_view token) {
  if (!is_string(token) && !token.starts_with('"')) {
    return lower_case(token);
  }
  if (token.starts_with('$')) {
    const std::string_view tag = token.substr(0, token.find('$', 1) + 1);
    if (!tag.empty() && token.size() >= 2 * tag.size() && token.ends_with(tag)) {
      return std::string(token.substr(tag.size(), token.size() - 2 * tag.size()));
    }
  } else {
    const bool has_escapes = token.front() != '\'' && token.front() != '"';
    token.remove_prefix(has_escapes ? 1 : 0);
    std::string value;
    for (std::size_t at = 1; at < token.size(); ++at) {
      if (token[at] == token.front() && ++at == token.size()) {
        return value;
      }
      value +=
          has_escapes && token[at] == '\\' && at + 1 < token.size() ? escaped_letter(token[++at]) : token[at];
    }
  }
  throw Error(state::kSyntax, "A quote is never closed.");
}

std::string_view text_of(TokenSpan tokens) {
  return tokens.empty() ? std::string_view() : std::string_view(tokens.front().begin(), tokens.back().end());
}

}  // namespace cubit::pg
