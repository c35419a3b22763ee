#pragma once

#include <string>

#include "model/definition.hpp"
#include "model/kylin/json.hpp"
#include "model/kylin/models.hpp"
#include "model/kylin/notes.hpp"

namespace cubit::kylin {

/// The files that describe one cube. Only `design` must be there.
struct CubeFiles {
  std::string name;
  Json design;    ///< From cube_desc/.
  Json instance;  ///< From cube/.
  Json project;   ///< From project/.
};

/// Throws a `fault`.
CubeDefinition read_cube(const CubeFiles& files, const Model& model, const Notes& notes);

}  // namespace cubit::kylin
