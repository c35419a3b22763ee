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

  /// The source of the project that has the tables. Without one, those that Kylin read through JDBC are
  /// looked for in the project's only database, if it has one.
  std::string source;
};

/// Of one project.
struct ImportReport {
  ApplyReport applied;
  std::vector<kylin::Note> notes;
  std::size_t cubes = 0;  ///< Those that were not refused.
};

}  // namespace cubit::engine
