#include "cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/output/terminal.hpp"

namespace cubit::cli {
namespace {

constexpr int kUsageError = 2;

/// Declares the commands and options, each of which fills in part of `arguments`.
class Grammar {
 public:
  explicit Grammar(Arguments& arguments) : arguments_(arguments) {
    app_.fallthrough()->require_subcommand(0, 1);
    app_.set_version_flag("--version", "cubit " + version());
    app_.add_option("--home", arguments.home, "Where cubit keeps everything [.cubit]")
        ->envname("CUBIT_HOME")
        ->type_name("DIR");
    app_.add_option("--project", arguments.project, "Needed only if the home has several")->type_name("NAME");
    app_.add_option("--memory", arguments.memory, "The budget, such as 2GB [half of the machine's]")
        ->type_name("SIZE");
    app_.add_option_function<std::string>(
            "--format",
            [&](const std::string& name) {
              const Format other = name == "csv" ? Format::kCsv : Format::kTable;
              arguments.format = name == "json" ? Format::kJson : other;
            },
            "How to print results [table]")
        ->check(CLI::IsMember({"table", "csv", "json"}));
    add_definitions();
    add_objects();
    add_queries();
    add_builds();
    add_planning();
    add_cube_verbs(*noun("cube", "List, enable, disable, purge, clone or drop cubes"));
    add_job_verbs(*noun("job", "List, show, cancel, pause, resume or retry jobs"));
    add_user_verbs(*noun("user", "List, add, disable or remove the server's users, and set passwords"));
    add_group_verbs(*noun("group", "List, add or remove groups of users, and change their members"));
    add_token_verbs(*noun("token", "List, add or revoke API tokens"));
    add_role_verbs(*noun("role", "List, grant or revoke roles in a project"));
    add_rule_verbs(*noun("rule", "List, set or lift rules that hide tables, columns or rows"));
    add_source_verbs(*noun("source", "List, test, browse or synchronize databases and other sources"));
    add_stream_verbs(*noun("stream", "Look at Kafka topics, and at the cubes that follow them"));
    add_home_commands();
    add_serve();
  }

  CLI::App& app() { return app_; }

 private:
  CLI::App* command(CLI::App& parent, const char* name, const char* description, Arguments::Command action) {
    return parent.add_subcommand(name, description)
        ->footer("The options --home, --project, --memory and --format go with every command.")
        ->callback([this, action] { arguments_.command = action; });
  }

  CLI::App* noun(const char* name, const char* description) {
    return app_.add_subcommand(name, description)->require_subcommand(0, 1);
  }

  CLI::App* cube_command(CLI::App& parent, const char* name, const char* description,
                         Arguments::Command action) {
    CLI::App* added = command(parent, name, description, action);
    added->add_option("CUBE", arguments_.cube, "The cube's name")->required();
    return added;
  }

  void add_range(CLI::App* added, const char* force) {
    added->add_option("--from", arguments_.from, "The range's start, such as 2024-01-31")->type_name("TIME");
    added->add_option("--to", arguments_.to, "The first time after the range")->type_name("TIME");
    added->add_flag("--force", arguments_.force, force);
  }

  void add_definitions() {
    command(app_, "quickstart", "Go from a data file to a built cube and a first query", quickstart)
        ->add_option("FILE", arguments_.path, "A Parquet, CSV or JSON Lines file, glob or folder")
        ->required();
    CLI::App* added =
        command(app_, "apply", "Create or update what a YAML file or a Kylin backup defines", apply);
    added->add_option("PATH", arguments_.path, "The YAML file, or a folder of Kylin's JSON")->required();
    added->add_option("--data", arguments_.data, "Kylin's tables: DB.TABLE.csv files, or a Hive warehouse")
        ->type_name("DIR");
    added
        ->add_option("--encoding", arguments_.encodings,
                     "Of Kylin's text files, such as COUNTRY=latin-1 [utf-8]")
        ->type_name("[TABLE=]NAME")
        ->allow_extra_args(false);
    added->add_option("--source", arguments_.source, "Find Kylin's tables in this source of the project")
        ->type_name("NAME");
    added->add_flag("--dry-run", arguments_.dry_run, "Only print what would change");
    added->add_flag("--force", arguments_.force, "Allow discarding built data");
    command(app_, "export", "Print the project as YAML", export_yaml);
  }

  void add_objects() {
    const auto named = [&](CLI::App* parent, const char* name, const char* description,
                           Arguments::Command action) {
      CLI::App* added = command(*parent, name, description, action);
      added->add_option("NAME", arguments_.name, "Its name")->required();
      return added;
    };
    CLI::App* project = noun("project", "List, create or drop projects");
    command(*project, "list", "List the projects", list_projects);
    named(project, "create", "Create an empty project", create_project);
    named(project, "drop", "Delete a project, with its cubes, jobs and grants", drop_project)
        ->add_flag("--force", arguments_.force, "Allow discarding built data");
    CLI::App* table = noun("table", "List, reload or drop tables");
    command(*table, "list", "List the tables and views", list_tables);
    CLI::App* reload =
        command(*table, "reload", "Read tables' columns from their sources again", reload_tables);
    reload->add_option("NAME", arguments_.name, "Only this table");
    reload->add_flag("--force", arguments_.force, "Allow discarding built data");
    named(table, "drop", "Forget a table that nothing uses; its rows stay", drop_table);
    named(noun("model", "Drop a model"), "drop", "Delete a model that nothing uses", drop_model);
    named(noun("view", "Drop a view"), "drop", "Delete a view that nothing uses", drop_view);
  }

  void add_queries() {
    CLI::App* run = command(app_, "sql", "Run statements, or open a shell", run_sql);
    CLI::App* plan = command(app_, "explain", "Show which cube answers a query, or why none does", explain);
    for (CLI::App* added : {run, plan}) {
      CLI::Option* text = added->add_option("SQL", arguments_.sql, "One or more statements");
      added->add_option("--file", arguments_.path, "Read the statements from a file")
          ->type_name("FILE")
          ->excludes(text);
      added->add_option("--param", arguments_.parameters, "The value of the next $1 or ?")
          ->type_name("TEXT")
          ->allow_extra_args(false);
      added->add_flag("--no-cube", arguments_.no_cube, "Read the raw rows");
    }
    run->add_flag("--no-pushdown", arguments_.no_pushdown, "Fail rather than read fact rows from the source");
    run->add_flag("--no-cache", arguments_.no_cache,
                  "Reuse no rows or expression values from an earlier statement");
    run->add_flag("--timer", arguments_.timer, "Report each statement's time, without printing");
  }

  void add_builds() {
    const char* discard = "Allow discarding rows that the source no longer has";
    CLI::App* added = command(app_, "build", "Build what is missing or stale", build);
    CLI::Option* cube = added->add_option("CUBE", arguments_.cube, "The cube's name");
    added->add_flag("--all", arguments_.all, "Every cube of the project")->excludes(cube);
    for (CLI::App* builds :
         {added, cube_command(app_, "refresh", "Rebuild the segments that touch a range", refresh)}) {
      add_range(builds, discard);
      builds->add_option("--engine", arguments_.engine, "Where rows are aggregated [the cube's, or local]")
          ->check(CLI::IsMember({"local", "spark"}));
    }
    added = command(app_, "spark-task", "Run one task of a build on Spark", run_spark_task)->group("");
    added->add_option("FOLDER", arguments_.path)->required();
    added->add_option("TASK", arguments_.task)->required();
    added->add_option("THREADS", arguments_.threads)->required();
    add_range(cube_command(app_, "merge", "Join the segments inside a range", merge),
              "Merge segments that differ in what they hold");
    cube_command(app_, "segments", "List a cube's segments, and what is stale", list_segments);
    cube_command(app_, "verify", "Check a cube's checksums, and compare it with the source", verify);
  }

  void add_advise() {
    CLI::App* added =
        command(app_, "advise", "Propose models and cubes for tables or queries, as YAML", advise);
    added->add_option("--table", arguments_.tables, "Tables of the project, or files and folders")
        ->type_name("TABLE|[NAME=]PATH");
    added->add_option("--queries", arguments_.query_logs, "Files of SQL, or other engines' query logs")
        ->type_name("FILE");
    added->add_flag("--history", arguments_.history, "Go by the queries that cubit has been asked");
    added->add_option("--budget", arguments_.budget, "The most that the new cubes may take")
        ->type_name("SIZE");
  }

  void add_planning() {
    add_advise();
    cube_command(app_, "stats", "Show a cube's cuboids, sizes and hits, or estimate them", show_statistics)
        ->add_option("--segment", arguments_.name, "Only this one, named as 'cubit segments' lists it")
        ->type_name("NAME");
    CLI::App* added = cube_command(app_, "optimize", "Choose a cube's cuboids from its queries", optimize);
    CLI::Option* budget =
        added->add_option("--budget", arguments_.budget, "The most that its segments may take")
            ->type_name("SIZE");
    CLI::Option* dry_run = added->add_flag("--dry-run", arguments_.dry_run, "Only print the forecast");
    added->add_flag("--reset", arguments_.reset, "Go back to the cuboids of the definition")
        ->excludes(budget, dry_run);
  }

  void add_cube_verbs(CLI::App& cube) {
    command(cube, "list", "List the cubes", list_cubes);
    cube_command(cube, "enable", "Let a cube answer queries", enable_cube);
    cube_command(cube, "disable", "Keep a cube from answering queries", disable_cube);
    cube_command(cube, "delete-segment", "Delete one segment", delete_segment)
        ->add_option("SEGMENT", arguments_.name, "Its name, as 'cubit segments' lists it")
        ->required();
    cube_command(cube, "purge", "Delete all of a cube's segments", purge_cube);
    cube_command(cube, "clone", "Copy a cube's definition", clone_cube)
        ->add_option("NAME", arguments_.name, "The copy's name")
        ->required();
    cube_command(cube, "drop", "Delete a cube and its segments", drop_cube);
  }

  void add_job_verbs(CLI::App& job) {
    command(job, "list", "List the jobs, newest first", list_jobs)
        ->add_option("CUBE", arguments_.cube, "Only this cube's");
    const auto verb = [&](const char* name, const char* description, Arguments::Command action) {
      command(job, name, description, action)
          ->add_option("ID", arguments_.job, "The job's number")
          ->required();
    };
    verb("show", "Show a job's steps, timings and log", show_job);
    verb("cancel", "Stop a job; the segments that it finished stay", cancel_job);
    verb("pause", "Stop a job, to resume it later", pause_job);
    verb("resume", "Run the rest of a paused job", resume_job);
    verb("retry", "Run the rest of a failed or cancelled job", resume_job);
  }

  void add_serve() {
    CLI::App* added = command(app_, "serve", "Serve the REST API and the PostgreSQL protocol", serve);
    added
        ->add_option("--config", arguments_.configuration,
                     "The settings [server.yaml in the home, if it exists]")
        ->envname("CUBIT_CONFIG")
        ->type_name("FILE");
    added->add_option("--role", arguments_.role, "Whether it answers queries, runs jobs, or both [all]")
        ->check(CLI::IsMember({"all", "query", "job"}));
    added->add_option("--host", arguments_.host, "The address to listen on [127.0.0.1]")
        ->type_name("ADDRESS");
    added->add_option("--port", arguments_.port, "For HTTP; 0 takes a free one [7070]")->type_name("PORT");
    added->add_option("--pg-port", arguments_.postgresql_port, "For the PostgreSQL protocol [7071]")
        ->type_name("PORT");
  }

  CLI::App* named_command(CLI::App& parent, const char* name, const char* description,
                          Arguments::Command action, const char* of_what = "USER") {
    CLI::App* added = command(parent, name, description, action);
    added->add_option(of_what, arguments_.name)->required();
    return added;
  }

  CLI::App* subject_command(CLI::App& parent, const char* name, const char* description,
                            Arguments::Command action) {
    CLI::App* added = named_command(parent, name, description, action, "NAME");
    added->add_flag("--group", arguments_.access.is_group, "NAME is a group, not a user");
    return added;
  }

  void add_user_verbs(CLI::App& user) {
    command(user, "list", "List the users", list_users);
    CLI::App* added = named_command(
        user, "add", "Add a user; the password is asked for, or read from standard input", add_user);
    added->add_option("--groups", arguments_.access.names, "Groups to join")
        ->delimiter(',')
        ->allow_extra_args(false);
    added->add_flag("--admin", arguments_.access.system_admin, "Make them a system admin");
    added->add_flag("--ldap", arguments_.access.ldap, "The LDAP directory checks their password");
    named_command(user, "password", "Set a password, which is asked for or read from standard input",
                  set_password);
    named_command(user, "disable", "Keep a user from signing in, and end their sessions", disable_user);
    named_command(user, "enable", "Let a disabled user sign in again", enable_user);
    named_command(user, "remove", "Remove a user, with their tokens, roles and rules", remove_user);
  }

  void add_group_verbs(CLI::App& group) {
    command(group, "list", "List the groups and their members", list_groups);
    named_command(group, "add", "Add a group", add_group, "GROUP");
    for (CLI::App* added :
         {named_command(group, "join", "Put users in a group", join_group, "GROUP"),
          named_command(group, "leave", "Take users out of a group", leave_group, "GROUP")}) {
      added->add_option("USERS", arguments_.access.names)->required();
    }
    named_command(group, "remove", "Remove a group, with its roles and rules", remove_group, "GROUP");
  }

  void add_token_verbs(CLI::App& token) {
    command(token, "list", "List the tokens", list_tokens);
    CLI::App* adding = named_command(token, "add", "Make a token, and print it", add_token);
    adding->add_option("--expires-in", arguments_.access.lifetime, "Such as 90d [never]")
        ->type_name("DURATION");
    for (CLI::App* added : {adding, named_command(token, "revoke", "Revoke a token", revoke_token)}) {
      added->add_option("NAME", arguments_.access.token, "The token's name, such as grafana")->required();
    }
  }

  void add_role_verbs(CLI::App& role) {
    command(role, "list", "List who has which role", list_grants);
    subject_command(role, "grant", "Give a user or group a role", grant_role)
        ->add_option("ROLE", arguments_.access.role, "query, operation, management or admin")
        ->required();
    subject_command(role, "revoke", "Take a user's or group's role away", revoke_role);
  }

  void add_rule_verbs(CLI::App& rule) {
    command(rule, "list", "List the rules", list_rules);
    CLI::App* setting = subject_command(rule, "set", "Limit what a user or group sees of a table", set_rule);
    setting->add_flag("--hide", arguments_.access.hide, "Hide the whole table");
    setting->add_option("--hide-columns", arguments_.access.names, "Hide these columns")
        ->delimiter(',')
        ->allow_extra_args(false);
    setting->add_option("--rows", arguments_.access.rows, "Show only the rows that meet it")
        ->type_name("CONDITION");
    for (CLI::App* added : {setting, subject_command(rule, "lift", "Show all of a table again", lift_rule)}) {
      added->add_option("TABLE", arguments_.access.table)->required();
    }
  }

  void add_source_verbs(CLI::App& source) {
    const auto verb = [&](const char* name, const char* description, Arguments::Command action) {
      CLI::App* added = command(source, name, description, action);
      added->add_option("SOURCE", arguments_.source, "The source's name")->required();
      return added;
    };
    command(source, "list", "List the sources", list_sources);
    command(source, "drop", "Forget a source that no table uses", drop_source)
        ->add_option("SOURCE", arguments_.name, "The source's name")
        ->required();
    verb("test", "Connect to a source", test_source);
    verb("schemas", "List a source's schemas", list_source_schemas);
    verb("tables", "List a source's tables", list_source_tables)
        ->add_option("SCHEMA", arguments_.name, "Only this schema's");
    CLI::App* sync = verb("sync", "Add tables from a source, or read their schemas again", sync_source);
    sync->add_option("TABLE", arguments_.tables,
                     "table, schema.table or schema.* [those that the project has]");
    sync->add_flag("--dry-run", arguments_.dry_run, "Only print what would change");
    sync->add_flag("--force", arguments_.force, "Allow discarding built data");
    verb("conform", "Test a database's dialect, on a table that it creates and drops", conform_source);
    command(source, "dialect", "Print a dialect file that comes with cubit", print_dialect)
        ->add_option("NAME", arguments_.name, "Such as postgresql or standard")
        ->required();
  }

  void add_stream_verbs(CLI::App& stream) {
    CLI::App* topics = command(stream, "topics", "List a source's topics", list_topics);
    CLI::App* suggest =
        command(stream, "suggest", "Print a table for a topic of JSON messages", suggest_stream);
    for (CLI::App* added : {topics, suggest}) {
      added->add_option("SOURCE", arguments_.name, "The source's name")->required();
    }
    suggest->add_option("TOPIC", arguments_.path, "The topic's name")->required();
    CLI::App* preview =
        command(stream, "preview", "Show a table's rows for its newest messages", preview_stream);
    preview->add_option("FILE", arguments_.path, "A YAML file, applied or not")->required();
    preview->add_option("TABLE", arguments_.name, "A streaming table in it")->required();
    command(stream, "status", "Show each streaming cube's lag and bad messages", show_streams)
        ->add_option("CUBE", arguments_.cube, "Only this cube's");
    cube_command(stream, "dead-letters", "List the newest messages that a cube left out", list_dead_letters)
        ->add_flag("--all", arguments_.all, "More than 100");
    cube_command(stream, "skip", "Make a cube go on from the end of its topic", skip_stream)
        ->add_flag("--force", arguments_.force, "Needed if the cube has segments");
  }

  void add_home_commands() {
    command(app_, "backup", "Copy the home, even while it is in use", backup)
        ->add_option("DIR", arguments_.path, "A new or empty folder")
        ->required();
    CLI::App* added = command(app_, "restore", "Fill the home from a backup", restore);
    added->add_option("DIR", arguments_.path, "The backup")->required();
    added->add_flag("--force", arguments_.force, "Replace what the home holds");
    added = command(*noun("metastore", "Move the metastore"), "move", "Move it to PostgreSQL, or back",
                    move_metastore);
    added->add_option("TARGET", arguments_.path, "postgresql://USER@HOST/DATABASE, or sqlite")->required();
    added->add_flag("--force", arguments_.force, "Replace a metastore that is there");
    command(*noun("storage", "Move the segments"), "move", "Move them to S3, or back", move_storage)
        ->add_option("TARGET", arguments_.path, "s3://BUCKET/PREFIX, or local")
        ->required();
    command(app_, "clean", "Remove the files that nothing refers to", clean);
  }

  Arguments& arguments_;
  CLI::App app_{"cubit answers SQL from pre-aggregated cubes, exactly as the raw rows would.", "cubit"};
};

/// The command that was recognised furthest along the line.
const CLI::App& innermost(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front());
}

std::string usage_mistake(const CLI::App& app, const CLI::ParseError& error) {
  std::vector<std::string> commands;
  for (const CLI::App* command : innermost(app).get_subcommands({})) {
    commands.push_back(command->get_name());
  }
  const std::vector<std::string> extras = app.remaining(/*recurse=*/true);
  if (!commands.empty() && !extras.empty() && !extras.front().starts_with('-')) {
    return "There is no command '" + extras.front() + "'." + suggestion(extras.front(), commands);
  }
  return error.what();
}

}  // namespace

std::variant<Arguments, int> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  Grammar grammar(arguments);
  if (count > 2 && std::string_view(words[1]) == "--complete") {
    std::cout << completions(grammar.app(), {words + 2, words + count}) << std::flush;
    return 0;
  }
  try {
    grammar.app().parse(count, words);
  } catch (const CLI::Success& answer) {
    return grammar.app().exit(answer);
  } catch (const CLI::ParseError& error) {
    tell("Error: " + usage_mistake(grammar.app(), error) + "\nRun it with --help to see what it takes.");
    return kUsageError;
  }
  if (arguments.command == nullptr) {
    tell(grammar.app().help());
    return kUsageError;
  }
  return arguments;
}

}  // namespace cubit::cli
