#include "server/pg/language/tokens.hpp"

#include <cctype>

#include "server/pg/wire/error.hpp"

namespace cubit::pg {

bool is_word(std::string_view token) {
  const auto first = static_cast<unsigned char>(token.empty() ? ' ' : token.front());
  return (std::isalpha(first) != 0 || first == '_' || first >= 0x80) &&
         (token.size() < 2 || token[1] != '\'');
}

bool is_name(std::string_view token) { return is_word(token) || token.starts_with('"'); }

bool is_string(std::string_view token) {
  // An escape string without escapes is what some drivers make of any string.
  return token.starts_with('\'') || (token.size() > 1 && token[1] == '\'' && !token.starts_with('"') &&
                                     token.find('\\') == std::string_view::npos);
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
  token.remove_prefix(token.find_first_of("'\""));
  const char quote = token.front();
  std::string value;
  for (std::size_t at = 1; at < token.size(); ++at) {
    if (token[at] == quote && ++at == token.size()) {
      return value;
    }
    value += token[at];
  }
  throw Error(state::kSyntax, "A quote is never closed.");
}

std::string_view text_of(TokenSpan tokens) {
  return tokens.empty() ? std::string_view() : std::string_view(tokens.front().begin(), tokens.back().end());
}

}  // namespace cubit::pg
