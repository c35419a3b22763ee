#pragma once

#include <string>

#include "base/control.hpp"
#include "engine/home/home.hpp"

/// A backup is itself a home. The contracts are those of the Engine's methods.
namespace cubit::engine {

void backup(Home& home, const std::string& folder, Control& control);
void restore(Home& home, const std::string& folder, bool force, Control& control);

}  // namespace cubit::engine
