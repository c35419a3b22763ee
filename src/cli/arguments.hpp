#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/output/format.hpp"

namespace cubit::engine {
class Engine;
}

namespace cubit::cli {

/// What the commands for users, groups, tokens, roles and rules add.
struct AccessArguments {
  std::vector<std::string> names;  ///< Of groups, of members, or of hidden columns.
  bool is_group = false;
  bool system_admin = false;
  bool ldap = false;
  std::string token;
  std::optional<std::string> lifetime;
  std::string role;
  std::string table;
  bool hide = false;
  std::optional<std::string> rows;
};

/// Everything that a command line can say. Each command reads its own part.
struct Arguments {
  /// Returns the exit status.
  using Command = int (*)(engine::Engine&, const Arguments&);

  Command command = nullptr;
  std::string home = ".cubit";
  std::string project;
  std::string memory;
  Format format = Format::kTable;

  std::string path;
  std::string configuration;  ///< Not `path`: the environment fills it in for every command.
  std::string data;
  std::vector<std::string> encodings;
  std::string budget;
  bool reset = false;
  std::vector<std::string> query_logs;
  bool history = false;
  std::string source;
  std::vector<std::string> tables;
  std::string cube;
  std::string name;  ///< Of a segment, a new cube, a user or a group.
  std::string from;
  std::string to;
  std::string engine;
  std::int64_t job = 0;
  std::size_t task = 0;
  std::size_t threads = 0;
  bool all = false;
  bool force = false;
  bool dry_run = false;

  std::optional<std::string> sql;
  std::vector<std::string> parameters;
  bool no_cube = false;
  bool no_pushdown = false;
  bool no_cache = false;
  bool timer = false;

  std::string role;
  AccessArguments access;

  std::optional<std::string> host;
  std::optional<std::uint16_t> port;
  std::optional<std::uint16_t> postgresql_port;
};

/// If the command line asks for help or is wrong, prints that and gives the exit status instead.
std::variant<Arguments, int> parse_arguments(int count, const char* const* words);

}  // namespace cubit::cli
