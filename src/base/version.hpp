#pragma once

#include <string>

namespace cubit {

/// That of this program, such as "0.1.0".
std::string version();

}  // namespace cubit
