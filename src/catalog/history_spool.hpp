#pragma once

#include <string>
#include <vector>

#include "catalog/history.hpp"

/// A file in which short-lived commands leave their history, a line of JSON each, for a later reader to move
/// into the metastore. It is not synced: history may be lost, or cut short, and nothing else suffers.
namespace cubit::catalog {

/// Does nothing if the file cannot be written. False once it has grown so long that it should be emptied.
bool spool_history(const std::string& path, const History& history);

std::vector<History> take_spooled_history(const std::string& path);

/// `text` with U+FFFD in place of NUL bytes and of whatever is not UTF-8.
std::string as_storable_text(const std::string& text);

}  // namespace cubit::catalog
