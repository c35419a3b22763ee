#include "base/version.hpp"

namespace cubit {

std::string version() { return CUBIT_VERSION; }

}  // namespace cubit
