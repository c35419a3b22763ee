#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "server/configuration/configuration.hpp"

namespace cubit::server {

/// Directs the process's log, which at first goes to standard error. Throws UserError(kIo).
void open_log(const LogSettings& settings);

/// Opens the log's file again, after it has been moved away.
void reopen_log();

LogSettings log_settings();
void set_log_level(LogLevel level);
void set_slow_query_time(std::chrono::milliseconds time);

bool is_logged(LogLevel level);

/// Writes a warning if the query was slow.
void log_if_slow(const catalog::QueryRecord& query);

/// Writes one line, from any thread. Control characters are escaped, so users' text cannot forge another.
void write_log(LogLevel level, std::string_view message);

template <class... Args>
void log(LogLevel level, fmt::format_string<Args...> message, Args&&... args) {
  if (is_logged(level)) {
    write_log(level, fmt::format(message, std::forward<Args>(args)...));
  }
}

}  // namespace cubit::server
