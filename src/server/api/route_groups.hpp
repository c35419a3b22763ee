#pragma once

#include "server/api/route.hpp"

namespace cubit::server {

/// Every route that the server has.
Routes all_routes();

void add_admin_routes(Routes& routes);
void add_grant_routes(Routes& routes);
void add_history_routes(Routes& routes);
void add_kylin_access_routes(Routes& routes);
void add_kylin_query_routes(Routes& routes);
void add_kylin_user_routes(Routes& routes);
void add_monitoring_routes(Routes& routes);
void add_query_routes(Routes& routes);
void add_saved_query_routes(Routes& routes);
void add_session_routes(Routes& routes);
void add_user_routes(Routes& routes);

}  // namespace cubit::server
