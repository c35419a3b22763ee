#pragma once

#include <vector>

#include "engine/home/home.hpp"
#include "engine/import.hpp"

namespace cubit::engine {

/// Engine::import_kylin. Each object is first tried by itself, so that one at fault stops no other.
std::vector<ImportReport> apply_backup(Home& home, const ImportRequest& request);

}  // namespace cubit::engine
