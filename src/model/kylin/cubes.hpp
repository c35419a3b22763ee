#pragma once

#include <string>

#include "model/definition.hpp"
#include "model/kylin/json.hpp"
#include "model/kylin/models.hpp"
#include "model/kylin/notes.hpp"

namespace cubit::kylin {

inline constexpr int kUsualParentForward = 3;
inline constexpr const char* kMandatoryOnly = "kylin.cube.aggrgroup.is-mandatory-only-valid";

/// The files that describe one cube. Only `design` must be there.
struct CubeFiles {
  std::string name;
  Json design;    ///< From cube_desc/.
  Json instance;  ///< From cube/.
  Json project;   ///< From project/.
};

/// Also fills in `labels`. Throws a `fault`.
CubeDefinition read_cube(const CubeFiles& files, const Model& model, const Notes& notes, Labels& labels);

}  // namespace cubit::kylin
