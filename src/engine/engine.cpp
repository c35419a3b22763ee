#include "engine/engine.hpp"

#include <map>
#include <mutex>

#include "base/text.hpp"
#include "engine/admin/backup.hpp"
#include "engine/admin/cubes.hpp"
#include "engine/admin/verify.hpp"
#include "engine/answer/router.hpp"
#include "engine/definitions/apply.hpp"
#include "engine/definitions/import.hpp"
#include "engine/home/drafts.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/jobs.hpp"
#include "model/yaml.hpp"

namespace cubit::engine {
namespace {

constexpr int kMaxTries = 20;

// The share of the memory budget that queries' caches may fill.
constexpr std::uint64_t kCacheShare = 8;

/// Returns what `action` does, running it again for as long as other commands overtake it.
template <class Action>
auto until_current(Action&& action) {
  for (int tries = 1;; ++tries) {
    try {
      return action();
    } catch (const Outdated&) {
      if (tries == kMaxTries) {
        throw;
      }
    }
  }
}

}  // namespace

struct Engine::Impl {
  /// A project under the name that callers give it. It outlasts its snapshot, and so keeps its SQL engine.
  struct Served {
    std::shared_ptr<const Project> project;
    std::shared_ptr<const Snapshot> snapshot;
  };

  /// Ends the snapshots when it goes: a command that fails may still have changed something.
  class Changing {
   public:
    explicit Changing(Impl& engine) : engine_(engine) {}
    Changing(const Changing&) = delete;
    Changing& operator=(const Changing&) = delete;
    ~Changing() { engine_.poll(); }

   private:
    Impl& engine_;
  };

  explicit Impl(EngineOptions options)
      : home(std::move(options)), caches(home.memory_bytes() / kCacheShare) {}

  void poll() {
    const std::scoped_lock lock(mutex);
    for (auto& [name, one] : served) {
      one.snapshot = nullptr;
    }
    home.forget_unused();
    caches.transients.next_generation();
    caches.has_rows.next_generation();
  }

  /// Call it with the mutex held.
  Served& reload(const std::string& name) {
    const auto known = served.find(name);
    auto project = load_project(home, name, known == served.end() ? nullptr : known->second.project);
    return served[name] = {std::move(project), nullptr};
  }

  /// As it is defined now.
  std::shared_ptr<const Project> project(const std::string& name) {
    const std::scoped_lock lock(mutex);
    return reload(name).project;
  }

  std::shared_ptr<const Snapshot> snapshot(const std::string& name) {
    const std::scoped_lock lock(mutex);
    if (const auto found = served.find(name); found != served.end() && found->second.snapshot &&
                                              found->second.snapshot->open_segments() <= kMaxOpenSegments) {
      return found->second.snapshot;
    }
    Served& fresh = reload(name);
    return fresh.snapshot = std::make_shared<Snapshot>(home, fresh.project);
  }

  /// Routes a statement, and returns what `finish` makes of the router.
  template <class Finish>
  auto route(const Text& sql, const QueryOptions& options, bool explaining, Control& control,
             Finish&& finish) {
    return until_current([&] {
      const std::shared_ptr<const Snapshot> current = snapshot(options.project);
      const QueryContext context{*current, options, options.use_cache ? caches : no_caches, control};
      try {
        Router router(context, sql, explaining);
        return finish(router);
      } catch (const Outdated&) {
        poll();
        throw;
      }
    });
  }

  /// Returns what `action` makes of the cube as it is defined now.
  template <class Action>
  auto with_cube(const CubeName& name, Action&& action) {
    const Changing changing(*this);
    return until_current([&] {
      const std::shared_ptr<const Project> current = project(name.project);
      return action(current, current->cube(name.cube));
    });
  }

  JobReport run(catalog::JobKind kind, const RangeRequest& request, Control& control) {
    const Changing changing(*this);
    return run_job(home, project(request.project), kind, request, control);
  }

  Home home;
  QueryCaches caches;
  QueryCaches no_caches{0, &caches.codes};
  std::mutex mutex;
  std::map<std::string, Served> served;
};

Engine::Engine(EngineOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}
Engine::~Engine() = default;

void Engine::poll() { impl_->poll(); }

ApplyReport Engine::apply(const ApplyRequest& request) {
  const Impl::Changing changing(*impl_);
  const ProjectDefinition written = read_yaml_file(request.path);
  return until_current([&] { return apply_definitions(impl_->home, written, request); });
}

std::vector<ImportReport> Engine::import_kylin(const ImportRequest& request) {
  const Impl::Changing changing(*impl_);
  return until_current([&] { return apply_backup(impl_->home, request); });
}

std::string Engine::export_yaml(const std::string& project) {
  return to_yaml(impl_->project(project)->definition());
}

Quickstart Engine::propose(const std::string& data_path, const std::string& yaml_folder, Control& control) {
  sql::Database database({.memory_bytes = impl_->home.database_options().memory_bytes});
  return propose_quickstart(database, data_path, yaml_folder, control);
}

QueryReport Engine::query(const Text& sql, const QueryOptions& options, sql::ResultSink& sink,
                          Control& control) {
  return impl_->route(sql, options, /*explaining=*/false, control,
                      [&](Router& router) { return router.run(sink); });
}

Explanation Engine::explain(const Text& sql, const QueryOptions& options, Control& control) {
  return impl_->route(sql, options, /*explaining=*/true, control,
                      [](Router& router) { return router.explanation(); });
}

JobReport Engine::build(const RangeRequest& request, Control& control) {
  return impl_->run(catalog::JobKind::kBuild, request, control);
}

JobReport Engine::refresh(const RangeRequest& request, Control& control) {
  return impl_->run(catalog::JobKind::kRefresh, request, control);
}

JobReport Engine::merge(const RangeRequest& request, Control& control) {
  return impl_->run(catalog::JobKind::kMerge, request, control);
}

SegmentListing Engine::segments(const CubeName& name) {
  return impl_->with_cube(
      name, [&](const auto& project, const Cube& cube) { return list_segments(impl_->home, project, cube); });
}

VerifyReport Engine::verify(const CubeName& name, Control& control) {
  return impl_->with_cube(name, [&](const auto& project, const Cube& cube) {
    return engine::verify(impl_->home, project, cube, control);
  });
}

std::vector<CubeInfo> Engine::cubes(const std::string& project) {
  return until_current([&] { return list_cubes(impl_->home, *impl_->project(project)); });
}

void Engine::set_enabled(const CubeName& name, bool enabled) {
  impl_->with_cube(name,
                   [&](const auto&, const Cube& cube) { engine::set_enabled(impl_->home, cube, enabled); });
}

void Engine::delete_segment(const CubeName& name, const std::string& segment) {
  impl_->with_cube(
      name, [&](const auto&, const Cube& cube) { engine::delete_segment(impl_->home, cube, segment); });
}

void Engine::purge_cube(const CubeName& name) {
  impl_->with_cube(name, [&](const auto&, const Cube& cube) { engine::purge_cube(impl_->home, cube); });
}

void Engine::clone_cube(const CubeName& name, const std::string& new_name) {
  impl_->with_cube(name, [&](const auto& project, const Cube& cube) {
    engine::clone_cube(impl_->home, *project, cube, new_name);
  });
}

void Engine::drop_cube(const CubeName& name) {
  impl_->with_cube(name, [&](const auto&, const Cube& cube) { engine::drop_cube(impl_->home, cube); });
}

std::vector<catalog::Job> Engine::jobs(const CubeName& name) {
  notice_dead_jobs(impl_->home);
  return impl_->home.catalog().read([&](catalog::Reader& reader) {
    catalog::JobFilter filter{.cube = lower_case(name.cube)};
    if (!name.project.empty()) {
      filter.projects = {resolve_project(reader, name.project)};
    }
    return reader.jobs(filter);
  });
}

catalog::Job Engine::job(catalog::JobId id) { return find_job(impl_->home, id); }
void Engine::cancel_job(catalog::JobId id) { stop_job(impl_->home, id, catalog::JobStatus::kCancelled); }
void Engine::pause_job(catalog::JobId id) { stop_job(impl_->home, id, catalog::JobStatus::kPaused); }

JobReport Engine::resume_job(catalog::JobId id, Control& control) {
  const Impl::Changing changing(*impl_);
  return engine::resume_job(impl_->home, id, control);
}

std::size_t Engine::clean() {
  impl_->home.catalog();
  return remove_unused_files(impl_->home);
}

void Engine::backup(const std::string& folder, Control& control) {
  engine::backup(impl_->home, folder, control);
}

void Engine::restore(const std::string& folder, bool force, Control& control) {
  const Impl::Changing changing(*impl_);
  engine::restore(impl_->home, folder, force, control);
}

}  // namespace cubit::engine
