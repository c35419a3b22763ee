#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/open_files.hpp"
#include "cli/commands.hpp"
#include "cli/output/terminal.hpp"
#include "server/log.hpp"
#include "server/server.hpp"

namespace cubit::cli {
namespace {

using server::LogLevel;

sem_t signalled;
std::atomic<bool> asked_to_stop = false;

void on_signal(int number) {
  if (number != SIGHUP) {
    asked_to_stop = true;
  }
  ::sem_post(&signalled);
}

/// A second SIGINT or SIGTERM ends the process at once.
void catch_signals() {
  ::sem_init(&signalled, 0, 0);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (number == SIGHUP ? 0 : SA_RESETHAND));
    ::sigaction(number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

void wait_until_asked_to_stop() {
  while (::sem_wait(&signalled) != 0 || !asked_to_stop) {
    try {
      server::reopen_log();
    } catch (const UserError& error) {
      server::log(LogLevel::kError, "{}", error.what());
    }
  }
}

server::Configuration configuration_of(const Arguments& arguments) {
  const std::string path =
      arguments.configuration.empty() ? arguments.home + "/server.yaml" : arguments.configuration;
  server::Configuration configuration;
  if (!arguments.configuration.empty() || std::filesystem::exists(path)) {
    configuration = server::read_configuration(path);
  }
  configuration.host = arguments.host.value_or(configuration.host);
  configuration.http.port = arguments.port.value_or(configuration.http.port);
  configuration.postgresql.port = arguments.postgresql_port.value_or(configuration.postgresql.port);
  if (!arguments.role.empty()) {
    using enum server::NodeRole;
    const server::NodeRole other = arguments.role == "job" ? kJob : kAll;
    configuration.role = arguments.role == "query" ? kQuery : other;
  }
  return configuration;
}

void create_first_admin(engine::Access& access) {
  constexpr const char* kVariable = "CUBIT_ADMIN_PASSWORD";
  const char* const given = std::getenv(kVariable);
  if (const std::optional<std::string> made = access.create_first_admin(given == nullptr ? "" : given)) {
    say("The password of the user ADMIN, which will not be shown again: " + *made);
  }
}

void announce(const server::Server& running, const server::Configuration& configuration) {
  const std::string& host = configuration.host;
  const std::string in_url = host.find(':') == std::string::npos ? host : '[' + host + ']';
  const bool encrypted = running.services().tls != nullptr;
  if (!encrypted && !host.starts_with("127.") && host != "::1" && host != "localhost") {
    server::log(LogLevel::kWarning, "Passwords and data cross the network in the clear. Configure 'tls'.");
  }
  std::string line =
      fmt::format("Listening on http{}://{}:{}", encrypted ? "s" : "", in_url, running.http_port());
  if (const auto port = running.postgresql_port()) {
    line += fmt::format(" and postgresql://{}:{}", in_url, *port);
  }
  say(line);
}

}  // namespace

int serve(engine::Engine& engine, const Arguments& arguments) {
  const server::Configuration configuration = configuration_of(arguments);
  allow_many_files();
  catch_signals();
  server::open_log(configuration.log);
  server::Server running(engine, configuration);
  create_first_admin(*running.services().access);
  running.start();
  announce(running, configuration);
  wait_until_asked_to_stop();
  server::log(LogLevel::kInfo, "Stopping, once the requests under way have ended.");
  running.stop();
  server::log(LogLevel::kInfo, "Stopped.");
  return 0;
}

}  // namespace cubit::cli
