#pragma once

#include <string>
#include <vector>

#include "engine/reports.hpp"
#include "engine/requests.hpp"
#include "model/kylin/import.hpp"

/// Bringing over the metadata of Apache Kylin.
namespace cubit::engine {

struct ImportRequest {
  ApplyRequest apply;  ///< Its `path` is the backup's folder.

  /// As kylin::ImportOptions has them.
  std::string data;
  std::vector<std::string> encodings;
};

/// Of one project.
struct ImportReport {
  ApplyReport applied;
  std::vector<kylin::Note> notes;
  std::size_t cubes = 0;  ///< Those that were not refused.
};

}  // namespace cubit::engine
