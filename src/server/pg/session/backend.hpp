#pragma once

#include <string>
#include <vector>

#include "engine/access/caller.hpp"
#include "engine/requests.hpp"
#include "server/pg/catalog/catalog.hpp"
#include "server/pg/session/prepared.hpp"
#include "server/services.hpp"
#include "sql/description.hpp"

namespace cubit::pg {

/// Where one session's rows come from: the engine, the catalog or its settings.
class Backend {
 public:
  /// The arguments must outlive it, and `services` the producers that it makes.
  Backend(const server::Services& services, Catalogs& catalogs, const Settings& settings,
          engine::CallerPtr caller)
      : services_(services), catalogs_(catalogs), settings_(settings), caller_(std::move(caller)) {}

  /// Takes up the caller's present rights. Throws UserError(kUnauthenticated) if they may no longer sign in,
  /// and kForbidden if they may no longer query the project.
  void refresh_caller();

  /// These two are for a query, EXPLAIN, SHOW or DECLARE.
  sql::Description describe(const Prepared& statement, std::vector<sql::Parameter> parameters) const;
  Producer producer(const Prepared& statement, std::vector<sql::Parameter> parameters) const;

  /// Throws Error(kUnsupported) if a name would find another table under that search_path than it does in
  /// cubit.
  void check_search_path(std::string_view search_path) const;

 private:
  engine::QueryOptions options_with(std::vector<sql::Parameter> parameters) const;
  Listing listing() const;
  sql::Result shown(const std::string& name) const;

  const server::Services& services_;
  Catalogs& catalogs_;
  const Settings& settings_;
  engine::CallerPtr caller_;
};

}  // namespace cubit::pg
