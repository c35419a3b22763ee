#pragma once

#include <string>

#include "base/control.hpp"
#include "sql/database.hpp"

namespace cubit::engine {

/// A first project for one data file.
struct Quickstart {
  std::string table;  ///< Named after the file.
  std::string cube;
  std::string yaml;   ///< Commented, for the user to edit. It defines the table, a model and the cube.
  std::string query;  ///< One that the cube answers.
};

/// Profiles the data at `data_path` (a file, a glob or a folder) and proposes a small cube over it.
/// `yaml_folder` is where the caller will save the YAML; nothing is written here.
Quickstart propose_quickstart(sql::Database& database, const std::string& data_path,
                              const std::string& yaml_folder, Control& control);

}  // namespace cubit::engine
