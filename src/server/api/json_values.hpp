#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "server/api/json.hpp"

/// Pieces of replies. Unlike json.hpp, this needs all of the JSON library.
namespace cubit::server {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T, class Convert>
Json array_of(const std::vector<T>& items, Convert convert) {
  Json array = Json::array();
  for (const T& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

}  // namespace cubit::server
