#include <algorithm>
#include <cctype>

#include "base/parse.hpp"
#include "sql/script.hpp"

namespace cubit::sql {
namespace {

constexpr std::size_t kUnclosed = std::string_view::npos;

bool is_name_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

/// Each of these takes text that starts with a token and returns the token's length, or kUnclosed.

std::size_t block_comment_length(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    const int change = static_cast<int>(pair == "/*") - static_cast<int>(pair == "*/");
    depth += change;
    at += change == 0 ? 1 : 2;
    if (depth == 0) {
      return at;
    }
  }
  return kUnclosed;
}

std::size_t quoted_length(std::string_view text, std::size_t opening, bool backslash_escapes) {
  const char quote = text[opening];
  for (std::size_t at = opening + 1; at < text.size(); ++at) {
    const bool doubled = text[at] == quote && at + 1 < text.size() && text[at + 1] == quote;
    if (doubled || (backslash_escapes && text[at] == '\\')) {
      ++at;
    } else if (text[at] == quote) {
      return at + 1;
    }
  }
  return kUnclosed;
}

std::size_t dollar_length(std::string_view text) {
  const auto tag_end =
      static_cast<std::size_t>(std::find_if_not(text.begin() + 1, text.end(), is_name_letter) - text.begin());
  if (tag_end == text.size() || text[tag_end] != '$' ||
      std::isdigit(static_cast<unsigned char>(text[1])) != 0) {
    return 1;
  }
  const std::string_view tag = text.substr(0, tag_end + 1);
  const std::size_t closing = text.find(tag, tag.size());
  return closing == kUnclosed ? kUnclosed : closing + tag.size();
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("--")) {
    return std::min(text.find_first_of("\r\n"), text.size());
  }
  if (text.starts_with("/*")) {
    return block_comment_length(text);
  }
  if (text.starts_with("e'") || text.starts_with("E'")) {
    return quoted_length(text, 1, true);
  }
  if (text.front() == '\'' || text.front() == '"') {
    return quoted_length(text, 0, false);
  }
  if (text.front() == '$') {
    return dollar_length(text);
  }
  if (!is_name_letter(text.front())) {
    return 1;
  }
  return std::ranges::find_if(text, [](char at) { return !is_name_letter(at) && at != '$'; }) - text.begin();
}

/// Calls `visit(token)` for all but spaces and comments. What is never closed is one token, to the end.
template <class Visit>
void for_each_token(std::string_view script, Visit&& visit) {
  script = without_byte_order_mark(script);
  while (!script.empty()) {
    const std::size_t length = token_length(script);
    const std::string_view token = script.substr(0, length);
    const bool is_comment = length != kUnclosed && (token.starts_with("--") || token.starts_with("/*"));
    if (!is_comment && std::isspace(static_cast<unsigned char>(token.front())) == 0) {
      visit(token);
    }
    script.remove_prefix(token.size());
  }
}

}  // namespace

std::vector<Text> split_statements(std::string_view script, const std::string& file) {
  std::vector<Text> statements;
  const char* counted = script.data();
  int line = 1;
  std::string_view statement;
  const auto end_statement = [&] {
    if (!statement.empty()) {
      line += static_cast<int>(std::count(counted, statement.data(), '\n'));
      counted = statement.data();
      statements.push_back({std::string(statement), file, file.empty() ? 0 : line});
      statement = {};
    }
  };
  for_each_token(script, [&](std::string_view token) {
    if (token == ";") {
      end_statement();
    } else {
      statement = {statement.empty() ? token.begin() : statement.begin(), token.end()};
    }
  });
  end_statement();
  return statements;
}

std::vector<std::string_view> tokens_of(std::string_view script) {
  std::vector<std::string_view> tokens;
  tokens.reserve(std::min<std::size_t>(script.size() / 2, 256));
  for_each_token(script, [&](std::string_view token) { tokens.push_back(token); });
  return tokens;
}

bool ends_statement(std::string_view script) {
  std::string_view last;
  for_each_token(script, [&](std::string_view token) { last = token; });
  return last == ";";
}

}  // namespace cubit::sql
