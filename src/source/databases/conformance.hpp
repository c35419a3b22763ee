#pragma once

#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/definition.hpp"

namespace cubit::source::databases {

struct Finding {
  std::string check;
  std::string problem;  ///< Empty if it passed.
};

/// Tries each promise of a source's dialect on its database. It creates a table of awkward values there,
/// called cubit_conformance_ and a number, and drops it at the end.
std::vector<Finding> check_conformance(const SourceDefinition& source, Control& control);

}  // namespace cubit::source::databases
