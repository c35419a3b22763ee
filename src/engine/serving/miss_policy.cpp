#include "engine/serving/miss_policy.hpp"

#include <nlohmann/json.hpp>

#include "catalog/changes.hpp"
#include "catalog/documents.hpp"

namespace cubit::engine {
namespace {

constexpr const char* kKind = "policy";
constexpr const char* kName = "misses";

}  // namespace

MissPolicy read_miss_policy(catalog::Reader& reader, const std::string& project) {
  const std::optional<std::string> text = catalog::find_document(reader, kKind, project, kName);
  if (!text) {
    return {};
  }
  const nlohmann::json policy = nlohmann::json::parse(*text);
  return {policy["allowed"], policy["max_bytes"]};
}

void write_miss_policy(catalog::Writer& writer, const std::string& project, MissPolicy policy) {
  const nlohmann::json text = {{"allowed", policy.allowed}, {"max_bytes", policy.max_bytes}};
  catalog::put_document(writer, kKind, {project, kName, text.dump()});
  catalog::note_change(writer, {project});
}

}  // namespace cubit::engine
