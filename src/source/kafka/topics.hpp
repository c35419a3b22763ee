#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/definition.hpp"

namespace cubit::source {

struct TopicInfo {
  std::string name;
  std::int32_t partitions = 0;
};

/// By name, without Kafka's own. Throws UserError(kBadSource).
std::vector<TopicInfo> list_topics(const SourceDefinition& origin, Control& control);

}  // namespace cubit::source
