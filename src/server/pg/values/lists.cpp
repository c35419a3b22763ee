#include "server/pg/values/lists.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "server/pg/wire/error.hpp"

namespace cubit::pg {
namespace {

[[noreturn]] void refuse_list() {
  throw Error(state::kInvalidText, "An array must have one dimension, and be written like {{1,2,NULL}}.");
}

/// Takes one element off the front of `rest`, which is not empty.
std::optional<std::string> take_element(std::string_view& rest, char quote) {
  if (rest.front() != quote) {
    std::string_view bare = rest.substr(0, rest.find(','));
    rest.remove_prefix(bare.size());
    bare = bare.substr(0, bare.find_last_not_of(' ') + 1);
    if (bare.empty() || (quote == '"' && bare.find_first_of("{}\"\\") != std::string_view::npos)) {
      refuse_list();
    }
    return same_name(bare, "NULL") ? std::nullopt : std::optional<std::string>(bare);
  }
  std::string element;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == quote) {
      rest.remove_prefix(at + 1);
      return element;
    }
    at += rest[at] == '\\' && at + 1 < rest.size() ? 1 : 0;
    element += rest[at];
  }
  refuse_list();
}

void append_elements(std::string& out, const Elements& elements, bool quotes_all) {
  const char* separator = "";
  for (const std::optional<std::string>& element : elements) {
    out += std::exchange(separator, ",");
    if (!element) {
      out += "NULL";
    } else if (quotes_all || element->empty() || same_name(*element, "NULL") ||
               element->find_first_of("{},\"\\ \t\n\r\v\f") != std::string::npos) {
      out += '"';
      for (const char letter : *element) {
        out.append(letter == '"' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
      }
      out += '"';
    } else {
      out += *element;
    }
  }
}

}  // namespace

Elements parse_list(std::string_view text) {
  const bool is_array = text.starts_with('{') && text.ends_with('}');
  if (!is_array && !(text.starts_with('[') && text.ends_with(']'))) {
    refuse_list();
  }
  std::string_view rest = text.substr(1, text.size() - 2);
  const auto has_more = [&] {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
    return !rest.empty();
  };
  Elements elements;
  while (has_more()) {
    if (!elements.empty()) {
      const bool is_separated = rest.front() == ',';
      rest.remove_prefix(1);
      if (!is_separated || !has_more()) {
        refuse_list();
      }
    }
    elements.push_back(take_element(rest, is_array ? '"' : '\''));
  }
  return elements;
}

void append_array_text(std::string& out, const Elements& elements) {
  append_elements(out += '{', elements, /*quotes_all=*/false);
  out += '}';
}

std::string list_text(const Elements& elements) {
  std::string text = "[";
  append_elements(text, elements, /*quotes_all=*/true);
  return text + ']';
}

}  // namespace cubit::pg
