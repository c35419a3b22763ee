#include "engine/serving/snapshots.hpp"

#include <exception>

#include "base/text.hpp"
#include "engine/answer/snapshot.hpp"
#include "engine/serving/miss_policy.hpp"

namespace cubit::engine {
namespace {

/// A project that nobody has queried for this long is not polled.
constexpr std::chrono::minutes kIdle(10);

/// Longer than a snapshot inherits a cube, so that the segments of one in use stay open.
constexpr std::chrono::minutes kForgetEvery(2);

catalog::Changes changes_of(catalog::Changes changes, const Project& project) {
  std::erase_if(changes, [&](const auto& change) { return change.first.first != project.name(); });
  return changes;
}

}  // namespace

std::shared_ptr<const Snapshot> Snapshots::take(const std::string& key, const Served& before) {
  // The marks come first: whatever changes after them shows as another change.
  catalog::Changes changes = serving_ ? home_.catalog().read(catalog::read_changes) : catalog::Changes();
  Snapshot::Basis basis{load_project(home_, key, before.project)};
  basis.changes = changes_of(std::move(changes), *basis.project);
  basis.policy = home_.catalog().read(
      [&](catalog::Reader& reader) { return read_miss_policy(reader, basis.project->name()); });
  const bool inherits =
      serving_ && before.snapshot && before.snapshot->open_segments() <= max_open_segments();
  return std::make_shared<Snapshot>(home_, std::move(basis), inherits ? before.snapshot.get() : nullptr);
}

std::shared_ptr<const Project> Snapshots::project(const std::string& name) {
  const std::string key = lower_case(name);
  std::unique_lock lock(mutex_);
  const auto found = served_.find(key);
  const std::shared_ptr<const Project> known = found == served_.end() ? nullptr : found->second.project;
  lock.unlock();
  std::shared_ptr<const Project> project = load_project(home_, key, known);
  lock.lock();
  if (Served& served = served_[key]; project != known && served.project == known) {
    served.project = project;
    served.ended = true;
    ++served.endings;
  }
  return project;
}

std::vector<std::string> Snapshots::project_names() {
  try {
    auto names = home_.catalog().read([](catalog::Reader& reader) { return reader.projects(); });
    const std::scoped_lock lock(mutex_);
    names_ended_ = !serving_ || names.empty();
    return names_ = std::move(names);
  } catch (const UserError& error) {
    const std::scoped_lock lock(mutex_);
    if (error.code() != ErrorCode::kUnavailable || names_.empty()) {
      throw;
    }
    return names_;
  }
}

std::vector<std::string> Snapshots::recent_project_names() {
  if (const std::scoped_lock lock(mutex_); !names_ended_) {
    return names_;
  }
  return project_names();
}

std::shared_ptr<const Snapshot> Snapshots::current(const std::string& name) {
  const std::string key = lower_case(name);
  const std::scoped_lock lock(mutex_);
  auto found = served_.find(key);
  const Served none;
  const Served& before = found == served_.end() ? none : found->second;
  if (!before.snapshot || before.ended || before.snapshot->open_segments() > max_open_segments()) {
    try {
      const Clock::time_point now = Clock::now();
      const std::shared_ptr<const Snapshot> snapshot = take(key, before);
      found = served_
                  .insert_or_assign(
                      key, Served{snapshot->basis().project, snapshot, false, now, now, before.endings + 1})
                  .first;
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kUnavailable || !before.snapshot) {
        throw;
      }
      found->second.ended = false;  // `renew` goes on trying, so that queries need not.
    }
  }
  found->second.used = Clock::now();
  return found->second.snapshot;
}

void Snapshots::end_all() {
  const std::scoped_lock lock(mutex_);
  names_ended_ = true;
  for (auto& [key, served] : served_) {
    served.ended = true;
    ++served.endings;
    if (!serving_) {
      served.snapshot = nullptr;
    }
  }
  if (!serving_) {
    home_.forget_unused();
  }
}

void Snapshots::renew(const std::string& key, const Served& before) {
  const Clock::time_point now = Clock::now();
  std::shared_ptr<const Snapshot> snapshot;
  try {
    if (now - before.used < kIdle) {
      snapshot = take(key, before);
      Control control;
      snapshot->warm_up(control);
    }
  } catch (const std::exception& error) {
    // Queries meet any other failure for themselves, if it concerns them.
    const auto* refusal = dynamic_cast<const UserError*>(&error);
    if (refusal != nullptr && refusal->code() == ErrorCode::kUnavailable) {
      throw;
    }
  }
  const std::scoped_lock lock(mutex_);
  if (Served& served = served_[key]; served.endings == before.endings) {
    served = {snapshot ? snapshot->basis().project : served.project,
              snapshot,
              false,
              now,
              served.used,
              served.endings};
  }
}

void Snapshots::renew(std::chrono::milliseconds max_age) {
  project_names();
  std::unique_lock lock(mutex_);
  const std::map<std::string, Served> all = served_;
  lock.unlock();
  const catalog::Changes changes =
      all.empty() ? catalog::Changes() : home_.catalog().read(catalog::read_changes);
  std::exception_ptr failure;
  for (const auto& [key, served] : all) {
    if (served.snapshot &&
        (served.ended || Clock::now() - served.taken >= max_age ||
         changes_of(changes, served.snapshot->project()) != served.snapshot->basis().changes)) {
      try {
        renew(key, served);
      } catch (const UserError&) {
        failure = std::current_exception();  // One project's storage must not keep the others old.
      }
    }
  }
  if (Clock::now() - last_forgotten_ >= kForgetEvery) {
    home_.forget_unused();
    last_forgotten_ = Clock::now();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace cubit::engine
