#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "server/pg/language/tokens.hpp"

namespace cubit::pg {

inline constexpr std::uint64_t kAllRows = std::numeric_limits<std::uint64_t>::max();

/// One statement: a query, or one of those with which drivers manage a session.
struct Command {
  enum class Kind : std::uint8_t {
    kEmpty,
    kQuery,
    kExplain,
    kShow,
    kSet,  ///< Also RESET, which has no value.
    kBegin,
    kCommit,
    kRollback,
    kSavepoint,
    kRelease,
    kRollbackTo,
    kDeclare,
    kFetch,
    kMove,
    kClose,
    kDeallocate,
    kDiscardAll,
    kNoEffect,
  };

  bool has_query() const { return kind == Kind::kQuery || kind == Kind::kExplain || kind == Kind::kDeclare; }

  Kind kind = Kind::kEmpty;
  std::string tag;   ///< What the client is told on completion, before any count of rows.
  std::string name;  ///< Of a setting, savepoint, cursor or prepared statement; empty for ALL.

  /// Of a setting; for BEGIN, the isolation level.
  std::optional<std::string> value;
  std::uint64_t count = kAllRows;  ///< Of FETCH and MOVE.
  bool local = false;              ///< SET LOCAL
  bool chain = false;              ///< COMMIT AND CHAIN
  bool binary = false;             ///< DECLARE ... BINARY
  bool hold = false;               ///< DECLARE ... WITH HOLD
};

/// Leaves `tokens` at the command's query, if it has one. Throws Error for what cubit does not run.
Command parse_command(TokenCursor& tokens);

}  // namespace cubit::pg
