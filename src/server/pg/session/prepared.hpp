#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/pg/language/command.hpp"
#include "server/pg/language/translation.hpp"
#include "server/pg/session/row_stream.hpp"
#include "server/pg/values/types.hpp"
#include "sql/parameter.hpp"

namespace cubit::pg {

/// A statement that has been read. It is bound to the project's tables only when it runs or is described.
struct Prepared {
  /// Throws Error.
  Prepared(TokenSpan statement, std::vector<Oid> declared, const Settings& settings);

  /// Translates the query again if it holds the values of settings.
  void follow(const Settings& settings);

  bool returns_rows() const;

  /// About how much memory it takes.
  std::size_t bytes() const;

  Command command;
  std::shared_ptr<const Translation> query;  ///< Without text if the command has none.
  std::string written;                       ///< The query before translation, if `follow` needs it.
  std::vector<Oid> inferred;                 ///< The parameters' types, once it has been described.
  std::vector<WireType> promised;            ///< The types of the result that the client last heard of.
  std::size_t counted_bytes = 0;             ///< Towards the session's limit, while it has a name.
};

/// A statement with its parameters' values, ready to run. A cursor is one too.
struct Portal {
  /// About how much memory its statement and values take, until it starts to run.
  std::size_t bytes() const;

  std::shared_ptr<Prepared> statement;
  std::vector<sql::Parameter> parameters;
  Formats formats;
  std::uint64_t number = 0;       ///< Greater for a later one.
  std::size_t counted_bytes = 0;  ///< Towards the session's limit.
  bool outlasts_transaction = false;
  bool has_ended = false;
  std::uint64_t rows_sent = 0;

  /// The statement may since have promised other types, to another portal.
  std::vector<WireType> promised;

  /// Null until some rows are asked for without the rest.
  std::unique_ptr<RowStream> stream;
};

}  // namespace cubit::pg
