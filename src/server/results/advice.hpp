#pragma once

#include "server/api/json.hpp"

namespace cubit::advisor {
struct Advice;
}

namespace cubit::server::results {

Json json_of(const advisor::Advice& advice);

}  // namespace cubit::server::results
