#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

/// The shape of YAML, for programs.
namespace cubit::yaml {

/// JSON that reads as the same definitions. Every value is a string.
nlohmann::ordered_json to_json(std::string_view yaml);

/// The keys and indexes that lead to what a line holds, as a JSON Pointer: "/cubes/sales/dimensions/2". If it
/// holds several values, that is the list or map around them. Empty if `yaml` is malformed.
std::string field_at(std::string_view yaml, int line);

}  // namespace cubit::yaml
