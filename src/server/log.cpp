#include "server/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <iterator>
#include <mutex>
#include <system_error>

#include "base/error.hpp"
#include "catalog/history.hpp"
#include "server/results/reports.hpp"

namespace cubit::server {
namespace {

constexpr std::size_t kMaxMessageBytes = std::size_t{16} << 10;

std::atomic<LogLevel> least_level = LogLevel::kInfo;
std::atomic<std::chrono::milliseconds> slow_query_time = LogSettings().slow_query;
std::mutex file_mutex;
std::string file_path;
int file = STDERR_FILENO;

std::string timestamp() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return results::iso_time(std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
}

}  // namespace

void open_log(const LogSettings& settings) {
  const int opened = settings.file.empty()
                         ? STDERR_FILENO
                         : ::open(settings.file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (opened < 0) {
    throw UserError(ErrorCode::kIo, "Cannot open the log {}: {}. Choose another log.file.", settings.file,
                    std::generic_category().message(errno));
  }
  set_log_level(settings.level);
  set_slow_query_time(settings.slow_query);
  const std::scoped_lock lock(file_mutex);
  file_path = settings.file;
  if (const int earlier = std::exchange(file, opened); earlier != STDERR_FILENO) {
    ::close(earlier);
  }
}

void reopen_log() { open_log(log_settings()); }

LogSettings log_settings() {
  const std::scoped_lock lock(file_mutex);
  return {least_level, file_path, slow_query_time};
}

void set_log_level(LogLevel level) { least_level = level; }
void set_slow_query_time(std::chrono::milliseconds time) { slow_query_time = time; }

void log_if_slow(const catalog::QueryRecord& query) {
  const std::chrono::milliseconds slow = slow_query_time;
  if (slow.count() > 0 && std::chrono::microseconds(query.microseconds) >= slow) {
    log(LogLevel::kWarning, "Slow query: ms={} project={} user={} route={} rows={} cells_read={} sql={}",
        query.microseconds / 1000, query.project, query.user, query.route.empty() ? "failed" : query.route,
        query.rows, query.cells_read, query.sql);
  }
}

bool is_logged(LogLevel level) { return level >= least_level.load(std::memory_order_relaxed); }

void write_log(LogLevel level, std::string_view message) {
  std::string line =
      fmt::format("{} {} ", timestamp(), log_level_names().at(static_cast<std::size_t>(level)));
  for (const char letter : message.substr(0, kMaxMessageBytes)) {
    if (letter == '\n') {
      line += "\\n";
    } else if (const auto byte = static_cast<unsigned char>(letter); byte < ' ' || byte == 0x7f) {
      fmt::format_to(std::back_inserter(line), "\\x{:02x}", byte);
    } else {
      line += letter;
    }
  }
  line += message.size() > kMaxMessageBytes ? "...\n" : "\n";
  const std::scoped_lock lock(file_mutex);
  // A log that cannot be written has nowhere to say so.
  [[maybe_unused]] const ssize_t written = ::write(file, line.data(), line.size());
}

}  // namespace cubit::server
