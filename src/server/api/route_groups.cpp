#include "server/api/route_groups.hpp"

namespace cubit::server {

Routes all_routes() {
  Routes routes;
  return routes;
}

}  // namespace cubit::server
