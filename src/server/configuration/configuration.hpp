#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/access/access.hpp"
#include "engine/scheduler/options.hpp"
#include "engine/serving/options.hpp"

/// The settings of `cubit serve`, as docs/server.md describes them.
namespace cubit::server {

enum class Compression : std::uint8_t { kAuto, kAlways, kNever };
enum class NodeRole : std::uint8_t { kAll, kQuery, kJob };
enum class LogLevel : std::uint8_t { kDebug, kInfo, kWarning, kError };

/// As the file spells them, in order.
const std::vector<std::string>& log_level_names();

struct HttpSettings {
  std::uint16_t port = 7070;
  std::size_t max_connections = 1000;
  std::uint64_t max_body_bytes = std::uint64_t{16} << 20;
  std::chrono::milliseconds request_timeout = std::chrono::seconds(10);
  std::chrono::milliseconds write_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(5);
  Compression compression = Compression::kAuto;
  std::string console;  ///< The web console's folder; empty for the one installed with the program.
};

struct PostgresqlSettings {
  bool enabled = true;
  std::uint16_t port = 7071;
  std::size_t max_connections = 1000;
  std::chrono::milliseconds request_timeout = std::chrono::seconds(10);
  std::chrono::milliseconds write_timeout = std::chrono::minutes(5);
};

struct TlsSettings {
  std::string certificate;  ///< Empty for no TLS.
  std::string key;
};

struct LogSettings {
  LogLevel level = LogLevel::kInfo;
  std::string file;  ///< Empty for standard error.
  std::chrono::milliseconds slow_query = std::chrono::seconds(1);
};

struct Configuration {
  std::string host = "127.0.0.1";
  std::chrono::milliseconds shutdown_grace = std::chrono::seconds(30);
  HttpSettings http;
  PostgresqlSettings postgresql;
  TlsSettings tls;
  LogSettings log;
  engine::ServingOptions queries;
  engine::AccessOptions access;
  NodeRole role = NodeRole::kAll;
  engine::SchedulerOptions jobs;
};

/// Reads a YAML file. Throws UserError, with the line, for a key that is unknown or a value that is wrong.
Configuration read_configuration(const std::string& path);

}  // namespace cubit::server
