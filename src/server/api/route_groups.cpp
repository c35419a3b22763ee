#include "server/api/route_groups.hpp"

namespace cubit::server {

Routes all_routes() {
  Routes routes;
  add_session_routes(routes);
  add_query_routes(routes);
  add_kylin_query_routes(routes);
  add_saved_query_routes(routes);
  native::add_project_routes(routes);
  native::add_table_routes(routes);
  native::add_cube_routes(routes);
  native::add_job_routes(routes);
  kylin_api::add_project_routes(routes);
  kylin_api::add_table_routes(routes);
  kylin_api::add_design_routes(routes);
  kylin_api::add_cube_routes(routes);
  kylin_api::add_build_routes(routes);
  kylin_api::add_job_routes(routes);
  native::add_stream_routes(routes);
  kylin_api::add_streaming_routes(routes);
  add_history_routes(routes);
  add_dashboard_routes(routes);
  add_user_routes(routes);
  add_kylin_user_routes(routes);
  add_grant_routes(routes);
  add_kylin_access_routes(routes);
  add_planning_routes(routes);
  add_kylin_planner_routes(routes);
  add_source_routes(routes);
  add_admin_routes(routes);
  add_monitoring_routes(routes);
  return routes;
}

}  // namespace cubit::server
