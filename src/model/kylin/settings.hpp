#pragma once

#include "model/kylin/json.hpp"
#include "model/kylin/notes.hpp"

namespace cubit::kylin {

/// Whether `read_job_settings` deals with this key of override_kylin_properties.
bool is_job_property(const std::string& key);

/// Gives `cube` the settings that the overrides of its project and its design stand for, and notes how.
void read_job_settings(const Json& project, const Json& design, const Notes& notes, CubeDefinition& cube);

}  // namespace cubit::kylin
