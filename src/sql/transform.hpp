#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/definition.hpp"

namespace cubit::sql {

/// What a transform calls its input.
inline constexpr const char* kMessagesTable = "messages";

/// A user's SELECT over parsed messages and other tables.
struct Transform {
  std::string select;
  std::vector<ColumnDefinition> columns;
  std::vector<std::string> tables;  ///< Those that it reads, beside the messages.

  /// Whether each message's rows depend on nothing but that message and the tables: not on the clock, on
  /// chance, or on which messages are read with it.
  bool repeatable = true;
};

using TableColumns = std::map<std::string, std::vector<ColumnDefinition>>;

/// `tables` includes the messages. The SQL is confined to them, as a query is. Throws UserError(kInvalidSql).
Transform bind_transform(const Text& sql, const TableColumns& tables);

/// The transform's SELECT as cubit's own SQL, given a SELECT for the messages and for each of its tables.
std::string transform_of(const std::string& select, const std::map<std::string, std::string>& rows);

}  // namespace cubit::sql
