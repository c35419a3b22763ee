#include "sql/kylin/clients.hpp"

#include "base/text.hpp"
#include "sql/kylin/time_units.hpp"
#include "sql/kylin/tokens.hpp"

namespace cubit::sql::kylin {
namespace {

bool is_name(std::string_view token, std::string_view name) {
  return same_name(token, name) || same_name(token, quote_name(name));
}

/// Whether the name at `at` may be a schema's: it is not that of a table or an alias before its column.
bool is_before_table(const Tokens& tokens, int at) {
  const std::string_view before = tokens[at - 1];
  return tokens[at + 3] == "." || before == "." || same_name(before, "FROM") || same_name(before, "JOIN");
}

void floor_of_time(Tokens& tokens, int name) {
  const int close = tokens[name + 1] == "(" ? tokens.partner(name + 1) : Tokens::kNone;
  const std::string_view unit = time_unit(tokens[close - 1]);
  if (close != Tokens::kNone && same_name(tokens[close - 2], "TO") && !unit.empty()) {
    tokens.replace(name, "date_trunc");
    tokens.replace(name + 1, '(' + quote_text(unit) + ',');
    tokens.replace(close - 2, "");
    tokens.replace(close - 1, "");
  }
}

/// Whether DEFAULT is also what the statement calls a table, so that it may stand before a column.
bool has_table_called_default(const Tokens& tokens) {
  for (int at = 0; at < tokens.size(); ++at) {
    if (same_name(tokens[at], quote_name("DEFAULT")) && tokens[at + 1] != ".") {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string respell_for_clients(std::string sql) {
  if (const std::string lower = lower_case(sql);
      lower.find("default") == std::string::npos && lower.find("floor") == std::string::npos) {
    return sql;
  }
  Tokens tokens(std::move(sql), /*folds_case=*/false);
  const bool is_ambiguous = has_table_called_default(tokens);
  for (int at = 0; at < tokens.size(); ++at) {
    const bool is_catalog = is_name(tokens[at], "defaultCatalog") && tokens[at + 3] == ".";
    const bool is_schema = is_name(tokens[at], "DEFAULT") &&
                           (tokens[at - 1] != "." || is_name(tokens[at - 2], "defaultCatalog")) &&
                           (!is_ambiguous || is_before_table(tokens, at));
    if (tokens[at + 1] == "." && (is_catalog || is_schema)) {
      tokens.replace(at, "");
      tokens.replace(at + 1, "");
    } else if (same_name(tokens[at], "FLOOR")) {
      floor_of_time(tokens, at);
    }
  }
  return tokens.text();
}

}  // namespace cubit::sql::kylin
