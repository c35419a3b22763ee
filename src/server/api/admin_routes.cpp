#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "base/version.hpp"
#include "model/mistake.hpp"
#include "server/api/query_support.hpp"
#include "server/api/route_groups.hpp"
#include "server/log.hpp"

namespace cubit::server {
namespace {

/// The release whose API is served.
constexpr const char* kKylinVersion = "3.1.3";

std::string public_settings(const Configuration& configuration) {
  return fmt::format("kylin.web.timezone=UTC\nkylin.security.profile={}\n",
                     configuration.access.ldap ? "ldap" : "testing");
}

/// Chosen one by one, so that no secret can be among them.
std::string settings(const Configuration& configuration) {
  const LogSettings log = log_settings();
  std::string text = public_settings(configuration);
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format("{}={}\n", key, value);
  };
  add("kylin.query.cache-enabled", configuration.queries.cache_bytes > 0);
  add("kylin.query.timeout-seconds", configuration.queries.timeout.count() / 1000);
  add("host", configuration.host);
  add("http.max_connections", configuration.http.max_connections);
  add("http.max_body", configuration.http.max_body_bytes);
  add("queries.timeout", format_duration(configuration.queries.timeout.count()));
  add("queries.poll_interval", format_duration(configuration.queries.poll_interval.count()));
  add("cache.memory", configuration.queries.cache_bytes);
  add("log.level", log_level_names().at(static_cast<std::size_t>(log.level)));
  add("log.slow_query", format_duration(log.slow_query.count()));
  return text;
}

void change_setting(Call& call) {
  const std::string key = required_text_field(call.body(), "key");
  const std::string value = required_text_field(call.body(), "value");
  if (key == "log.level") {
    set_log_level(static_cast<LogLevel>(parse_choice({value}, key, log_level_names())));
  } else if (key == "log.slow_query") {
    set_slow_query_time(std::chrono::milliseconds(parse_duration(value)));
  } else {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Only log.level and log.slow_query can change while the server runs. Put other settings "
                    "in its configuration file, and restart it.");
  }
}

void summarize_cubes(Call& call) {
  std::uint64_t cubes = 0;
  std::uint64_t bytes = 0;
  for (const std::string& project : projects_of(call, call.caller())) {
    for (const engine::CubeInfo& cube : call.engine().cubes(project)) {
      ++cubes;
      bytes += cube.bytes;
    }
  }
  const double kilobytes = static_cast<double>(bytes) / 1024;
  call.reply({{"totalCubes", cubes},
              {"totalStorage", kilobytes},
              {"aveStorage", cubes == 0 ? 0 : kilobytes / static_cast<double>(cubes)}});
}

void reload(Call& call) {
  queries_of(call).clear_caches();
  call.engine().poll();
}

void add_cache_routes(Routes& routes) {
  routes.begin_group("Caches");
  for (const auto& [method, pattern] :
       {std::pair(Method::kDelete, "/api/cache"),
        std::pair(Method::kPut, "/kylin/api/cache/{entity}/{key}/{event}"),
        std::pair(Method::kPut, "/kylin/api/cache/announce/{entity}/{key}/{event}"),
        std::pair(Method::kPost, "/kylin/api/cache/announce/config")}) {
    routes.add({.method = method,
                .pattern = pattern,
                .permission = system_admin(),
                .summary = "Empty this server's result caches, and look at the metastore and the sources now",
                .handler = reload});
  }
}

}  // namespace

void add_admin_routes(Routes& routes) {
  constexpr const char* kConfig = R"({"config":"kylin.web.timezone=UTC\n"})";
  routes.begin_group("Administration");
  routes.add({.pattern = "/kylin/api/admin/version",
              .permission = anyone(),
              .summary = "Get the version of Kylin's API, and of cubit",
              .reply = R"({"kylin.version":"3.1.3","kylin.version.commitId":"cubit-0.1.0"})",
              .handler = [](Call& call) {
                call.reply(
                    {{"kylin.version", kKylinVersion}, {"kylin.version.commitId", "cubit-" + version()}});
              }});
  routes.add(
      {.pattern = "/kylin/api/admin/public_config",
       .permission = anyone(),
       .summary = "Get the settings that clients need before they sign in",
       .reply = kConfig,
       .handler = [](Call& call) { call.reply({{"config", public_settings(call.configuration())}}); }});
  routes.add({.pattern = "/kylin/api/admin/config",
              .permission = system_admin(),
              .summary = "Get the main settings",
              .reply = kConfig,
              .handler = [](Call& call) { call.reply({{"config", settings(call.configuration())}}); }});
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/admin/config",
              .permission = system_admin(),
              .summary = "Change log.level or log.slow_query, until the server restarts",
              .body = R"({"key":"log.slow_query","value":"1s"})",
              .handler = change_setting});
  routes.add({.pattern = "/kylin/api/admin/metrics/cubes",
              .permission = system_admin(),
              .summary = "Count the cubes and their kilobytes",
              .reply = R"({"totalCubes":2,"totalStorage":824.5,"aveStorage":412.25})",
              .handler = summarize_cubes});
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/admin/storage",
              .permission = system_admin(),
              .summary = "Remove the files that nothing refers to",
              .handler = [](Call& call) { call.engine().clean(); }});
  add_cache_routes(routes);
}

}  // namespace cubit::server
