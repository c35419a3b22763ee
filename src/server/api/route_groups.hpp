#pragma once

#include "server/api/route.hpp"

namespace cubit::server {

/// Every route that the server has.
Routes all_routes();

void add_admin_routes(Routes& routes);
void add_dashboard_routes(Routes& routes);
void add_grant_routes(Routes& routes);
void add_history_routes(Routes& routes);
void add_kylin_access_routes(Routes& routes);
void add_kylin_query_routes(Routes& routes);
void add_kylin_user_routes(Routes& routes);
void add_monitoring_routes(Routes& routes);
void add_kylin_planner_routes(Routes& routes);
void add_planning_routes(Routes& routes);
void add_query_routes(Routes& routes);
void add_saved_query_routes(Routes& routes);
void add_session_routes(Routes& routes);
void add_source_routes(Routes& routes);
void add_user_routes(Routes& routes);

namespace native {
void add_cube_routes(Routes& routes);
void add_job_routes(Routes& routes);
void add_project_routes(Routes& routes);
void add_table_routes(Routes& routes);
void add_stream_routes(Routes& routes);
}  // namespace native

namespace kylin_api {
void add_build_routes(Routes& routes);
void add_cube_routes(Routes& routes);
void add_design_routes(Routes& routes);
void add_job_routes(Routes& routes);
void add_project_routes(Routes& routes);
void add_table_routes(Routes& routes);
void add_streaming_routes(Routes& routes);
}  // namespace kylin_api

}  // namespace cubit::server
