#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace cubit::cli {

using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8, as a path may have, become U+FFFD.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace cubit::cli
