#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/definition.hpp"
#include "server/pg/language/settings.hpp"
#include "server/pg/language/tokens.hpp"
#include "server/pg/wire/messages.hpp"

namespace cubit::pg {

/// A query in cubit's SQL.
struct Translation {
  Text sql;
  std::vector<Oid> parameter_types;  ///< 0 where the parameter's place decides.
  bool reads_catalog = false;        ///< It is for the Catalog, not for the project.
  bool reads_settings = false;       ///< It holds their values, so must be translated again for each run.
  std::vector<std::pair<std::string, std::string>> assignments;  ///< By set_config, to be made when it runs.
};

/// Respells what PostgreSQL has and cubit's SQL lacks or reads otherwise, as docs/postgresql.md lists it, and
/// leaves all else as it is. `declared` are the types that the client gave the parameters. Throws Error.
Translation translate(TokenSpan query, std::vector<Oid> declared, const Settings& settings);

}  // namespace cubit::pg
