#include "catalog/job.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace cubit::catalog {
namespace {

constexpr std::array<std::string_view, 5> kKinds = {"build", "refresh", "merge", "optimize", "stream"};
constexpr std::array<std::string_view, 7> kStatuses = {"PENDING", "RUNNING",   "PAUSED",    "FINISHED",
                                                       "ERROR",   "CANCELLED", "SUPERSEDED"};

template <class Enum>
Enum named(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw UserError(ErrorCode::kNewerFormat, "The metastore has a job marked '{}'. Upgrade cubit to read it.",
                    name);
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(JobKind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }
std::string_view name_of(JobStatus status) { return kStatuses.at(static_cast<std::size_t>(status)); }
JobKind job_kind_named(std::string_view name) { return named<JobKind>(kKinds, name); }
JobStatus job_status_named(std::string_view name) { return named<JobStatus>(kStatuses, name); }

}  // namespace cubit::catalog
