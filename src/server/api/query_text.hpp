#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

/// What a request says about a statement beside its text.
namespace cubit::server {

struct Paging {
  std::uint64_t limit = 0;  ///< 0 for none.
  std::uint64_t offset = 0;
};

/// `sql` with a LIMIT and an OFFSET at its end, each unless it has its own.
std::string with_paging(std::string sql, Paging paging);

/// `sql` without Kylin's catalog name before its schemas.
std::string without_default_catalog(std::string sql);

/// The question marks outside strings, names and comments.
std::size_t count_parameter_marks(const std::string& sql);

}  // namespace cubit::server
