#include "engine/core.hpp"

#include "engine/serving/query_service.hpp"
#include "engine/serving/snapshots.hpp"

namespace cubit::engine {

Core::Core(EngineOptions options)
    : home_(std::move(options)),
      snapshots_(std::make_unique<Snapshots>(home_)),
      queries_(std::make_unique<QueryService>(*this)) {}

Core::~Core() = default;

void Core::poll() {
  snapshots_->end_all();
  queries_->forget_unused();
}

std::shared_ptr<const Project> Core::project(const std::string& name) { return snapshots_->project(name); }

std::shared_ptr<const Snapshot> Core::snapshot(const std::string& name) { return snapshots_->current(name); }

}  // namespace cubit::engine
