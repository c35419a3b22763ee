#pragma once

#include <map>
#include <string>
#include <utility>

#include "catalog/catalog.hpp"

/// Lets a server learn cheaply, and often, whether anything that queries depend on has changed.
namespace cubit::catalog {

/// By project and cube, a mark that differs after each change. The empty cube stands for the project's
/// definitions and policy.
using Changes = std::map<std::pair<std::string, std::string>, std::string>;

Changes read_changes(Reader& reader);
void note_change(Writer& writer, const CubeKey& key);

}  // namespace cubit::catalog
