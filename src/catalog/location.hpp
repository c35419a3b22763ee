#pragma once

#include <string>
#include <string_view>

#include "catalog/catalog.hpp"

/// A metastore's location is the path of a SQLite file, or a postgresql:// URL without a password.
namespace cubit::catalog {

inline bool is_postgresql(std::string_view location) {
  return location.starts_with("postgresql://") || location.starts_with("postgres://");
}

/// Makes an empty metastore unless one is there. A Catalog does that by itself only in a new SQLite file:
/// clean-up would take a database that has been emptied, or a wrong one, for a home that needs none of its
/// segments.
void create_metastore(const std::string& location);

/// Lets this transaction lie idle for longer than a stalled node is allowed to.
void take_time(Writer& writer, std::string_view location);

/// Leaves nothing but a note that it has moved, so whoever still has it open can neither read nor write.
void retire_metastore(Writer& writer);

}  // namespace cubit::catalog
