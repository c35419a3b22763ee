#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cubit::advisor {

enum class Quoting {
  kStandard,  ///< Presto, Trino, PostgreSQL and Greenplum.
  kHive,      ///< Hive and Spark: `name`, "text", and backslashes in texts.
};

/// Another engine's query in cubit's SQL, as far as its quotes, its date functions and the catalogs and
/// schemas before `tables` go. It is near enough to tell what a query needs, and is never run.
std::string from_foreign_sql(std::string_view sql, Quoting quoting, std::span<const std::string> tables);

}  // namespace cubit::advisor
