#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cubit::advisor {

struct LoggedQuery {
  std::string sql;
  std::string origin;  ///< Where it was first seen, for people: "log.sql:12".
  std::uint64_t runs = 1;
};

inline constexpr std::uint64_t kMaxLogBytes = 1U << 30;

/// The statements in a file of SQL, a CSV or JSON export, or the log of PostgreSQL or HiveServer2.
/// Throws UserError(kInvalidArgument) if it is none of those.
std::vector<LoggedQuery> read_query_log(std::string_view contents, const std::string& name);

/// Each text once, those run most first, and without what is plainly no query, such as SET or INSERT.
std::vector<LoggedQuery> distinct_queries(std::vector<LoggedQuery> statements);

}  // namespace cubit::advisor
