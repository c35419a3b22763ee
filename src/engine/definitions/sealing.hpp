#pragma once

#include <string>
#include <vector>

#include "engine/home/home.hpp"

/// A secret that is written out in a source's settings is masked in the metastore. The whole source is stored
/// beside that, encrypted with the home's file secret.key.
namespace cubit::engine {

/// A project's definitions with their secrets. Those that the home's key does not open stay masked.
std::vector<catalog::Definition> read_definitions(const Home& home, catalog::Reader& reader,
                                                  const std::string& project);

/// Makes the key when it is first needed.
void write_definitions(const Home& home, catalog::Writer& writer, const std::string& project,
                       std::vector<catalog::Definition> definitions);

/// For a home that has been given the metastore of `from`.
void copy_secret_key(const Home& from, const Home& to);

}  // namespace cubit::engine
