#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <optional>
#include <random>
#include <string>

#include "catalog/connection.hpp"
#include "catalog/location.hpp"

namespace cubit::test {

/// The URL of an empty metastore in a new schema of the database that CUBIT_TEST_POSTGRESQL names, if that is
/// set. tests/integration/test_cluster.py sets it, to run the tests of SQLite on PostgreSQL too.
inline std::optional<std::string> new_postgresql_metastore() {
  const char* const database = std::getenv("CUBIT_TEST_POSTGRESQL");
  if (database == nullptr) {
    return std::nullopt;
  }
  std::random_device random;
  const std::string schema = fmt::format("test_{:x}{:x}", random(), random());
  catalog::Connection(database).execute("CREATE SCHEMA " + schema);
  const std::string url = fmt::format("{}?options=-csearch_path%3D{}", database, schema);
  catalog::create_metastore(url);
  return url;
}

}  // namespace cubit::test
