#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cubit::http {

/// A HEAD request is served as a GET whose body is left out.
enum class Method : std::uint8_t { kGet, kPost, kPut, kPatch, kDelete, kOptions };

/// "GET".
std::string_view name_of(Method method);

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  /// The first header of this name, in any case; empty if there is none.
  std::string_view header(std::string_view name) const;
  std::optional<std::string_view> cookie(std::string_view name) const;

  Method method = Method::kGet;
  std::string path;                   ///< As it was sent, without the query string.
  std::vector<std::string> segments;  ///< The parts of the path, decoded; none is empty.
  Fields query;                       ///< Decoded, in order.
  Fields headers;
  std::string body;
  std::string peer_address;
  bool encrypted = false;
};

}  // namespace cubit::http
