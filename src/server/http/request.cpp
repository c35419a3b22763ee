#include "server/http/request.hpp"

#include <array>

#include "base/text.hpp"
#include "server/http/syntax.hpp"

namespace cubit::http {

std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, 6> kNames{"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
  return kNames.at(static_cast<std::size_t>(method));
}

std::string_view Request::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (same_name(key, name)) {
      return value;
    }
  }
  return {};
}

std::optional<std::string_view> Request::cookie(std::string_view name) const {
  for (const std::string_view pair : items_of(header("Cookie"), ';')) {
    if (const auto [key, value] = cut_at(pair, '='); key == name) {
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace cubit::http
