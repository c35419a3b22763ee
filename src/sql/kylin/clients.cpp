#include "sql/kylin/clients.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/kylin/time_units.hpp"
#include "sql/kylin/tokens.hpp"

namespace cubit::sql::kylin {
namespace {

bool is_name(std::string_view token, std::string_view name) {
  return same_name(token, name) || same_name(token, quote_name(name));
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

/// Tells the schema DEFAULT from an alias or a column of that name.
class SchemaFinder {
 public:
  SchemaFinder(Session& session, const Tokens& tokens) : session_(session), tokens_(tokens) {
    for (int at = 0; at < tokens.size(); ++at) {
      has_namesake_ = has_namesake_ || (same_name(tokens[at], "\"DEFAULT\"") && tokens[at + 1] != ".");
    }
  }

  bool is_schema(int at) {
    const std::string_view before = tokens_[at - 1];
    if (!is_name(tokens_[at], "DEFAULT") || tokens_[at + 1] != ".") {
      return false;
    }
    if (before == ".") {
      return is_name(tokens_[at - 2], "defaultCatalog");
    }
    const bool starts_table = same_name(before, "JOIN") || same_name(before, "FROM");
    return (starts_table || !has_namesake_ || tokens_[at + 3] == ".") && is_table(tokens_[at + 2]);
  }

 private:
  bool is_table(std::string_view token) {
    if (tables_.empty()) {
      tables_ = session_.table_names(/*with_views=*/true);
    }
    return std::ranges::any_of(tables_, [&](const std::string& table) { return is_name(token, table); });
  }

  Session& session_;
  const Tokens& tokens_;
  bool has_namesake_ = false;
  std::vector<std::string> tables_;
};

}  // namespace

std::string respell_for_clients(Session& session, std::string sql) {
  if (const std::string lower = lower_case(sql);
      lower.find("default") == std::string::npos && lower.find("floor") == std::string::npos) {
    return sql;
  }
  Tokens tokens(std::move(sql), /*folds_case=*/false);
  SchemaFinder finder(session, tokens);
  for (int at = 0; at < tokens.size(); ++at) {
    const bool is_catalog =
        is_name(tokens[at], "defaultCatalog") && tokens[at + 1] == "." && tokens[at + 3] == ".";
    if (is_catalog || finder.is_schema(at)) {
      tokens.replace(at, "");
      tokens.replace(at + 1, "");
    } else if (same_name(tokens[at], "FLOOR")) {
      floor_of_time(tokens, at);
    }
  }
  return tokens.text();
}

}  // namespace cubit::sql::kylin
