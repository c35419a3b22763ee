#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_range.hpp"

namespace cubit {

/// What is kept about a project, table, model or cube beside its definition. It changes no answer.
struct Labels {
  static constexpr std::int64_t kUsualCost = 50;

  std::string description;
  std::string owner;
  Time created = 0;  ///< 0 if unknown.
  Time modified = 0;

  // Kylin's clients set these, and expect to read them back.
  std::int64_t cost = kUsualCost;
  std::vector<std::string> notify_list;
  std::map<std::string, std::string> measure_names;  ///< By the measure's SQL.

  friend bool operator==(const Labels&, const Labels&) = default;
};

/// As the metastore keeps them. Unknown keys are ignored, and missing ones have their defaults.
std::string to_text(const Labels& labels);
Labels parse_labels(std::string_view text);

/// A UUID that stands for an object, such as ("cube", "shop", "sales"), in whatever letter case.
std::string uuid_of(std::string_view kind, std::string_view project, std::string_view name = {});

}  // namespace cubit
