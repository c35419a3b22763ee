#pragma once

#include "server/api/route.hpp"

namespace cubit::server {

/// The OpenAPI 3.0 description of the routes.
Json describe_api(const Routes& routes);

}  // namespace cubit::server
