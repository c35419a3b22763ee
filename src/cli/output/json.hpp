#pragma once

#include <nlohmann/json.hpp>

#include "server/api/json.hpp"

namespace cubit::cli {

using server::Json;
using server::to_text;

}  // namespace cubit::cli
