#pragma once

#include "cli/arguments.hpp"

namespace cubit::engine {
struct ApplyReport;
}

/// The commands of docs/commands.md. Each prints its outcome and returns the exit status, or throws
/// UserError.
namespace cubit::cli {

// definition_commands.cpp
int quickstart(engine::Engine& engine, const Arguments& arguments);
void print_applied(const engine::ApplyReport& report, const Arguments& arguments);
int apply(engine::Engine& engine, const Arguments& arguments);
int export_yaml(engine::Engine& engine, const Arguments& arguments);

// object_commands.cpp
int list_projects(engine::Engine& engine, const Arguments& arguments);
int create_project(engine::Engine& engine, const Arguments& arguments);
int drop_project(engine::Engine& engine, const Arguments& arguments);
int list_tables(engine::Engine& engine, const Arguments& arguments);
int reload_tables(engine::Engine& engine, const Arguments& arguments);
int drop_source(engine::Engine& engine, const Arguments& arguments);
int drop_table(engine::Engine& engine, const Arguments& arguments);
int drop_model(engine::Engine& engine, const Arguments& arguments);
int drop_view(engine::Engine& engine, const Arguments& arguments);

// import_command.cpp
int import_kylin(engine::Engine& engine, const Arguments& arguments);

// source_commands.cpp
int list_sources(engine::Engine& engine, const Arguments& arguments);
int test_source(engine::Engine& engine, const Arguments& arguments);
int list_source_schemas(engine::Engine& engine, const Arguments& arguments);
int list_source_tables(engine::Engine& engine, const Arguments& arguments);
int sync_source(engine::Engine& engine, const Arguments& arguments);
int conform_source(engine::Engine& engine, const Arguments& arguments);
int print_dialect(engine::Engine& engine, const Arguments& arguments);

// sql_commands.cpp
int run_sql(engine::Engine& engine, const Arguments& arguments);
int explain(engine::Engine& engine, const Arguments& arguments);

// job_commands.cpp
int build(engine::Engine& engine, const Arguments& arguments);
int refresh(engine::Engine& engine, const Arguments& arguments);
int merge(engine::Engine& engine, const Arguments& arguments);
int run_spark_task(engine::Engine& engine, const Arguments& arguments);
int list_jobs(engine::Engine& engine, const Arguments& arguments);
int show_job(engine::Engine& engine, const Arguments& arguments);
int cancel_job(engine::Engine& engine, const Arguments& arguments);
int pause_job(engine::Engine& engine, const Arguments& arguments);
int resume_job(engine::Engine& engine, const Arguments& arguments);

// serve_command.cpp
int serve(engine::Engine& engine, const Arguments& arguments);

// user_commands.cpp
int list_users(engine::Engine& engine, const Arguments& arguments);
int add_user(engine::Engine& engine, const Arguments& arguments);
int set_password(engine::Engine& engine, const Arguments& arguments);
int enable_user(engine::Engine& engine, const Arguments& arguments);
int disable_user(engine::Engine& engine, const Arguments& arguments);
int remove_user(engine::Engine& engine, const Arguments& arguments);
int list_groups(engine::Engine& engine, const Arguments& arguments);
int add_group(engine::Engine& engine, const Arguments& arguments);
int join_group(engine::Engine& engine, const Arguments& arguments);
int leave_group(engine::Engine& engine, const Arguments& arguments);
int remove_group(engine::Engine& engine, const Arguments& arguments);
int list_tokens(engine::Engine& engine, const Arguments& arguments);
int add_token(engine::Engine& engine, const Arguments& arguments);
int revoke_token(engine::Engine& engine, const Arguments& arguments);
int list_grants(engine::Engine& engine, const Arguments& arguments);
int grant_role(engine::Engine& engine, const Arguments& arguments);
int revoke_role(engine::Engine& engine, const Arguments& arguments);
int list_rules(engine::Engine& engine, const Arguments& arguments);
int set_rule(engine::Engine& engine, const Arguments& arguments);
int lift_rule(engine::Engine& engine, const Arguments& arguments);
// planning_commands.cpp
int show_statistics(engine::Engine& engine, const Arguments& arguments);
int advise(engine::Engine& engine, const Arguments& arguments);
int optimize(engine::Engine& engine, const Arguments& arguments);

// stream_commands.cpp
int list_topics(engine::Engine& engine, const Arguments& arguments);
int suggest_stream(engine::Engine& engine, const Arguments& arguments);
int preview_stream(engine::Engine& engine, const Arguments& arguments);
int show_streams(engine::Engine& engine, const Arguments& arguments);
int list_dead_letters(engine::Engine& engine, const Arguments& arguments);
int skip_stream(engine::Engine& engine, const Arguments& arguments);

// admin_commands.cpp
int list_segments(engine::Engine& engine, const Arguments& arguments);
int verify(engine::Engine& engine, const Arguments& arguments);
int list_cubes(engine::Engine& engine, const Arguments& arguments);
int enable_cube(engine::Engine& engine, const Arguments& arguments);
int disable_cube(engine::Engine& engine, const Arguments& arguments);
int delete_segment(engine::Engine& engine, const Arguments& arguments);
int purge_cube(engine::Engine& engine, const Arguments& arguments);
int clone_cube(engine::Engine& engine, const Arguments& arguments);
int drop_cube(engine::Engine& engine, const Arguments& arguments);
int backup(engine::Engine& engine, const Arguments& arguments);
int restore(engine::Engine& engine, const Arguments& arguments);
int move_metastore(engine::Engine& engine, const Arguments& arguments);
int move_storage(engine::Engine& engine, const Arguments& arguments);
int clean(engine::Engine& engine, const Arguments& arguments);

}  // namespace cubit::cli
