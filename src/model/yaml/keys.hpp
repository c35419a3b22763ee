#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "base/text.hpp"
#include "model/mistake.hpp"

namespace cubit {

/// Throws a mistake at `place` unless `key` is one of `keys`. `what` has them: "a cube", "a join", ...
inline void check_key(const std::string& key, const Text& place, std::span<const std::string> keys,
                      std::string_view what) {
  if (std::ranges::count(keys, key) == 0) {
    throw mistake(place, "'{}' is not a key of {}.{} The keys are {}.", key, what, suggestion(key, keys),
                  join(keys, ", "));
  }
}

}  // namespace cubit
