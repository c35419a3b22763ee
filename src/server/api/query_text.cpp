#include "server/api/query_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sql/kylin/tokens.hpp"

namespace cubit::server {
namespace {

using sql::kylin::Tokens;

/// Whether the keyword stands from `first` up to `end`, outside brackets, and not as a name.
bool has_clause(const Tokens& tokens, std::string_view keyword, int first, int end) {
  for (int at = tokens.find(keyword, first, end); at != Tokens::kNone;
       at = tokens.find(keyword, at + 1, end)) {
    if (tokens[at - 1] != "." && tokens[at - 1] != "AS") {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string with_paging(std::string sql, Paging paging) {
  if (paging.limit == 0 && paging.offset == 0) {
    return sql;
  }
  const Tokens tokens(sql);
  int first = 0;
  int end = tokens.size();
  while (tokens[end - 1] == ";") {
    --end;
  }
  const std::size_t length = tokens.start(end);
  while (first < end && tokens.partner(first) == end - 1) {
    ++first;
    --end;
  }
  constexpr std::array<std::string_view, 5> kQueryStarts{"SELECT", "WITH", "FROM", "VALUES", "("};
  if (std::ranges::find(kQueryStarts, tokens[first]) == kQueryStarts.end()) {
    return sql;
  }
  sql.resize(length);
  if (paging.limit > 0 && !has_clause(tokens, "LIMIT", first, end) &&
      !has_clause(tokens, "FETCH", first, end)) {
    sql += fmt::format("\nLIMIT {}", paging.limit);
  }
  if (paging.offset > 0 && !has_clause(tokens, "OFFSET", first, end)) {
    sql += fmt::format("\nOFFSET {}", paging.offset);
  }
  return sql;
}

std::string without_default_catalog(std::string sql) {
  if (sql.find("defaultCatalog") == std::string::npos) {
    return sql;
  }
  const Tokens tokens(sql);
  for (int at = 0; at < tokens.size(); ++at) {
    if ((tokens[at] == "DEFAULTCATALOG" || tokens[at] == "\"defaultCatalog\"") && tokens[at + 1] == ".") {
      const std::size_t length = tokens.start(at + 1) + 1 - tokens.start(at);
      sql.replace(tokens.start(at), length, length, ' ');
    }
  }
  return sql;
}

std::size_t count_parameter_marks(const std::string& sql) {
  const Tokens tokens(sql);
  std::size_t marks = 0;
  for (int at = 0; at < tokens.size(); ++at) {
    marks += tokens[at] == "?" ? 1 : 0;
  }
  return marks;
}

}  // namespace cubit::server
