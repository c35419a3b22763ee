#include "catalog/history_spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

namespace cubit::catalog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QueryRecord, time, project, user, sql, count, microseconds, rows,
                                   cells_read, route, cubes, cuboids, cached, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QueryTotals, minute, project, queries, from_cubes, from_source, cached,
                                   failed, microseconds, buckets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CubeKey, project, cube)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QueryShape, cube, day, grouped, equal, ranged, cuboid, missed, queries,
                                   cells_read)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(History, queries, totals, shapes)

bool spool_history(const std::string& path, const History& history) {
  constexpr off_t kMaxBytes = 4 << 20;
  const int file = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) {
    return true;
  }
  const std::string line = nlohmann::json(history).dump() + '\n';
  const bool has_room = ::write(file, line.data(), line.size()) < 0 || ::lseek(file, 0, SEEK_CUR) < kMaxBytes;
  ::close(file);
  return has_room;
}

std::vector<History> take_spooled_history(const std::string& path) {
  // Of several readers, one gets the file.
  const std::string taken = path + '.' + std::to_string(std::random_device()());
  if (std::rename(path.c_str(), taken.c_str()) != 0) {
    return {};
  }
  std::ifstream file(taken);
  ::unlink(taken.c_str());
  std::vector<History> parts;
  for (std::string line; std::getline(file, line);) {
    if (const auto part = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
        part.is_object()) {
      parts.push_back(part);
    }
  }
  return parts;
}

std::string as_storable_text(const std::string& text) {
  std::string bytes = text;
  std::ranges::replace(bytes, '\0', '\xff');
  return nlohmann::json::parse(
      nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace cubit::catalog
