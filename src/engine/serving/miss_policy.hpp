#pragma once

#include <string>

#include "catalog/catalog.hpp"
#include "engine/serving/options.hpp"

namespace cubit::engine {

MissPolicy read_miss_policy(catalog::Reader& reader, const std::string& project);
void write_miss_policy(catalog::Writer& writer, const std::string& project, MissPolicy policy);

}  // namespace cubit::engine
