#include "server/http/syntax.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "model/text/value.hpp"
#include "sql/percent_decoding.hpp"

namespace cubit::http {

std::pair<std::string_view, std::string_view> cut_at(std::string_view text, char mark) {
  const std::size_t at = std::min(text.find(mark), text.size());
  return {text.substr(0, at), text.substr(std::min(at + 1, text.size()))};
}

std::vector<std::string_view> items_of(std::string_view list, char separator) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const auto [first, rest] = cut_at(list, separator);
    if (const std::string_view item = trimmed(first); !item.empty()) {
      items.push_back(item);
    }
    list = rest;
  }
  return items;
}

void read_target(std::string_view target, Request& request) {
  auto [path, query] = cut_at(target, '?');
  if (path.starts_with("http://") || path.starts_with("https://")) {
    path.remove_prefix(std::min(path.find('/', path.find("//") + 2), path.size()));
  } else if (!path.starts_with('/')) {
    throw UserError(ErrorCode::kInvalidArgument, "The request's path must begin with a slash.");
  }
  request.path = path;
  for (const std::string_view segment : items_of(path, '/')) {
    request.segments.push_back(sql::percent_decoded(segment, /*plus_is_space=*/false));
  }
  for (const std::string_view pair : items_of(query, '&')) {
    const auto [name, value] = cut_at(pair, '=');
    request.query.emplace_back(sql::percent_decoded(name, /*plus_is_space=*/true),
                               sql::percent_decoded(value, /*plus_is_space=*/true));
  }
}

bool accepts_gzip(std::string_view header) {
  return std::ranges::any_of(items_of(header, ','), [](std::string_view item) {
    const auto [coding, weight] = cut_at(item, ';');
    return same_name(trimmed(coding), "gzip") &&
           (weight.empty() || weight.find_first_of("123456789") != std::string_view::npos);
  });
}

}  // namespace cubit::http
