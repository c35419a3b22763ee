#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/definition.hpp"
#include "sql/sandbox.hpp"

namespace cubit::pg {

inline constexpr const char* kPublicSchema = "public";

struct Relation {
  std::string schema;
  std::string name;
  bool is_view = false;
  std::vector<ColumnDefinition> columns;

  /// Its name alone finds another relation, or none.
  bool needs_schema = false;
};

/// All that one user may see from one project.
struct Listing {
  std::string user;
  std::string database;
  std::vector<std::string> databases;
  std::vector<Relation> relations;
};

/// Answers queries of pg_catalog and information_schema from databases that hold a listing and nothing else.
/// Any thread may use it.
class Catalogs {
 public:
  /// Those of the latest listings are kept.
  std::shared_ptr<sql::Sandbox> of(const Listing& listing);

 private:
  std::mutex mutex_;
  std::list<std::pair<std::string, std::shared_ptr<sql::Sandbox>>> recent_;  ///< By digest; newest first.
};

}  // namespace cubit::pg
