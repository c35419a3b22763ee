#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/error.hpp"

/// A target gives any bytes to one of cubit's parsers. It passes if that returns or throws a UserError, and
/// states what else must hold with `ensure`. No input may make it connect anywhere or touch a file that it
/// has not made itself.
namespace cubit::fuzz {

using Run = void (*)(std::string_view input);

/// By name, which is also that of the folder in tests/fuzz/seeds.
inline std::map<std::string, Run>& targets() {
  static std::map<std::string, Run> all;
  return all;
}

/// A constant of this type adds a target.
struct Target {
  Target(const char* name, Run run) { targets().emplace(name, run); }
};

/// Whether `work` ends without a UserError.
template <class Work>
bool accepts(Work&& work) {
  try {
    work();
    return true;
  } catch (const UserError&) {
    return false;
  }
}

/// Removes the first byte; 0 if there is none.
inline unsigned take_byte(std::string_view& input) {
  if (input.empty()) {
    return 0;
  }
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte;
}

}  // namespace cubit::fuzz
