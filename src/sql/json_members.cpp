#include "sql/json_members.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace cubit::sql {
namespace {

bool is_json_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

/// The position after the string that starts at `start`.
std::size_t end_of_json_string(std::string_view text, std::size_t start) {
  std::size_t position = start + 1;
  while (position < text.size() && text[position] != '"') {
    position += text[position] == '\\' ? 2 : 1;
  }
  return std::min(position + 1, text.size());
}

}  // namespace

std::string_view JsonMembers::take_value() {
  std::size_t start = 0;
  while (start < rest_.size() &&
         (is_json_space(rest_[start]) || rest_[start] == ',' || rest_[start] == ':')) {
    ++start;
  }
  std::size_t end = start;
  for (int depth = 0; end < rest_.size();) {
    const char letter = rest_[end];
    if (depth == 0 && (letter == ',' || letter == '}' || letter == ':' || is_json_space(letter))) {
      break;
    }
    depth += letter == '{' || letter == '[' ? 1 : letter == '}' || letter == ']' ? -1 : 0;
    end = letter == '"' ? end_of_json_string(rest_, end) : end + 1;
  }
  const std::string_view value = rest_.substr(start, end - start);
  rest_.remove_prefix(end);
  return value;
}

std::optional<JsonMembers::Member> JsonMembers::next() {
  const std::string_view key = take_value();
  return key.empty() ? std::nullopt : std::optional(Member{key, take_value()});
}

std::string_view unquoted(std::string_view quoted, std::string& scratch) {
  if (std::ranges::find(quoted, '\\') == quoted.end()) {
    return quoted.substr(1, quoted.size() - 2);
  }
  return scratch = nlohmann::json::parse(quoted).get<std::string>();
}

std::string_view compacted(std::string_view json, std::string& scratch) {
  scratch.clear();
  for (std::size_t position = 0; position < json.size();) {
    const std::size_t end = json[position] == '"' ? end_of_json_string(json, position) : position + 1;
    const std::string_view token = json.substr(position, end - position);
    if (token.find('\\') != std::string_view::npos) {
      scratch += nlohmann::json::parse(token).dump();  // So that one text has one spelling.
    } else if (!is_json_space(token.front())) {
      scratch += token;
    }
    position = end;
  }
  return scratch;
}

}  // namespace cubit::sql
