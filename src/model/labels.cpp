#include "model/labels.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace cubit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Labels, description, owner, created, modified, cost,
                                                notify_list, measure_names)

std::string to_text(const Labels& labels) { return nlohmann::json(labels).dump(); }
Labels parse_labels(std::string_view text) { return nlohmann::json::parse(text).get<Labels>(); }

std::string uuid_of(std::string_view kind, std::string_view project, std::string_view name) {
  const std::string digits = digest(lower_case(fmt::format("{}\n{}\n{}", kind, project, name)));
  // Version 8 is for UUIDs of one's own making.
  return fmt::format("{}-{}-8{}-8{}-{}", digits.substr(0, 8), digits.substr(8, 4), digits.substr(13, 3),
                     digits.substr(17, 3), digits.substr(20));
}

}  // namespace cubit
