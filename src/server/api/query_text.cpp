#include "server/api/query_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sql/kylin/tokens.hpp"

namespace cubit::server {
namespace {

using sql::kylin::Tokens;

/// Where one of the keywords first stands from `first` on, outside brackets and not as a name; else `end`.
int find_clause(const Tokens& tokens, std::initializer_list<std::string_view> keywords, int first, int end) {
  for (int at = first; at < end; at = std::max(at, tokens.partner(at)) + 1) {
    if (std::ranges::count(keywords, tokens[at]) > 0 && tokens[at - 1] != "." && tokens[at - 1] != "AS") {
      return at;
    }
  }
  return end;
}

/// Whether the query has one of the clauses. Those inside a bracket that is its whole body are its own.
bool has_clause(const Tokens& tokens, std::initializer_list<std::string_view> keywords, int end) {
  for (int first = 0; find_clause(tokens, keywords, first, end) == end;) {
    const int tail = find_clause(tokens, {"ORDER", "LIMIT", "OFFSET", "FETCH"}, first, end);
    if (tokens[tail - 1] != ")" || tokens.partner(tail - 1) < first ||
        find_clause(tokens, {"SELECT", "FROM", "VALUES", "UNION", "EXCEPT", "INTERSECT"}, first, tail) <
            tail) {
      return false;
    }
    first = tokens.partner(tail - 1) + 1;
    end = tail - 1;
  }
  return true;
}

}  // namespace

std::string with_paging(std::string sql, Paging paging) {
  if (paging.limit == 0 && paging.offset == 0) {
    return sql;
  }
  const Tokens tokens(sql);
  int end = tokens.size();
  while (tokens[end - 1] == ";") {
    --end;
  }
  constexpr std::array<std::string_view, 5> kQueryStarts{"SELECT", "WITH", "FROM", "VALUES", "("};
  if (std::ranges::find(kQueryStarts, tokens[0]) == kQueryStarts.end()) {
    return sql;
  }
  sql.resize(tokens.start(end));
  if (paging.limit > 0 && !has_clause(tokens, {"LIMIT", "FETCH"}, end)) {
    sql += fmt::format("\nLIMIT {}", paging.limit);
  }
  if (paging.offset > 0 && !has_clause(tokens, {"OFFSET"}, end)) {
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
