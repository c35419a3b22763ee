#include "catalog/history_spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include "base/descriptor.hpp"

namespace cubit::catalog {

// A missing key has its default, as another version may have written the line.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(QueryRecord, time, project, user, sql, count, microseconds,
                                                rows, cells_read, route, cubes, cuboids, cached, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(QueryTotals, minute, project, queries, from_cubes,
                                                from_source, cached, failed, microseconds, buckets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CubeKey, project, cube)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(QueryShape, cube, day, grouped, equal, ranged, cuboid, missed,
                                                queries, cells_read)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(History, queries, totals, shapes)

bool spool_history(const std::string& path, const History& history) {
  constexpr off_t kMaxBytes = 4 << 20;
  const Descriptor file(path, O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
  if (!file.is_open()) {
    return true;
  }
  const std::string line = nlohmann::json(history).dump() + '\n';
  return ::write(file.number(), line.data(), line.size()) < 0 ||
         ::lseek(file.number(), 0, SEEK_CUR) < kMaxBytes;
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
