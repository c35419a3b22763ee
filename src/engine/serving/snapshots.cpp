#include "engine/serving/snapshots.hpp"

#include "base/text.hpp"
#include "engine/answer/snapshot.hpp"

namespace cubit::engine {

Snapshots::Served& Snapshots::reload(const std::string& key) {
  const auto known = served_.find(key);
  auto project = load_project(home_, key, known == served_.end() ? nullptr : known->second.project);
  Served& served = served_[key];
  if (served.project != project) {
    served = {std::move(project), nullptr};
  }
  return served;
}

std::shared_ptr<const Project> Snapshots::project(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return reload(lower_case(name)).project;
}

std::shared_ptr<const Snapshot> Snapshots::current(const std::string& name) {
  const std::string key = lower_case(name);
  const std::scoped_lock lock(mutex_);
  if (const auto found = served_.find(key); found != served_.end() && found->second.snapshot &&
                                            found->second.snapshot->open_segments() <= kMaxOpenSegments) {
    return found->second.snapshot;
  }
  Served& fresh = reload(key);
  return fresh.snapshot = std::make_shared<Snapshot>(home_, fresh.project);
}

void Snapshots::end_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, one] : served_) {
    one.snapshot = nullptr;
  }
  home_.forget_unused();
}

}  // namespace cubit::engine
