#include "engine/engine.hpp"

#include "base/text.hpp"
#include "engine/admin/backup.hpp"
#include "engine/admin/cubes.hpp"
#include "engine/admin/verify.hpp"
#include "engine/core.hpp"
#include "engine/definitions/apply.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/definitions/import.hpp"
#include "engine/home/drafts.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/serving/query_service.hpp"
#include "model/yaml.hpp"

namespace cubit::engine {
namespace {

JobReport run(Core& core, catalog::JobKind kind, const RangeRequest& request, Control& control) {
  const Core::Changing changing(core);
  return run_job(core.home(), core.project(request.project), kind, request, control);
}

}  // namespace

Engine::Engine(EngineOptions options) : core_(std::make_unique<Core>(std::move(options))) {}
Engine::~Engine() = default;

void Engine::poll() { core_->poll(); }

ApplyReport Engine::apply(const ApplyRequest& request) {
  const Core::Changing changing(*core_);
  const ProjectDefinition written = read_yaml_file(request.path);
  return until_current([&] { return apply_definitions(core_->home(), written, request); });
}

std::vector<ImportReport> Engine::import_kylin(const ImportRequest& request) {
  const Core::Changing changing(*core_);
  return until_current([&] { return apply_backup(core_->home(), request); });
}

std::string Engine::export_yaml(const std::string& project) {
  return to_yaml(core_->project(project)->definition());
}

QueryReport Engine::query(const Text& sql, const QueryOptions& options, sql::ResultSink& sink,
                          Control& control) {
  return core_->queries().query(sql, options, sink, control);
}

Explanation Engine::explain(const Text& sql, const QueryOptions& options, Control& control) {
  return core_->queries().explain(sql, options, control);
}

sql::Description Engine::describe(const Text& sql, const QueryOptions& options) {
  return core_->queries().describe(sql, options);
}

JobReport Engine::build(const RangeRequest& request, Control& control) {
  return run(*core_, catalog::JobKind::kBuild, request, control);
}

JobReport Engine::refresh(const RangeRequest& request, Control& control) {
  return run(*core_, catalog::JobKind::kRefresh, request, control);
}

JobReport Engine::merge(const RangeRequest& request, Control& control) {
  return run(*core_, catalog::JobKind::kMerge, request, control);
}

SegmentListing Engine::segments(const CubeName& name) {
  return core_->with_cube(name, [&](const auto& project, const Cube& cube) {
    return list_segments(core_->home(), project, cube);
  });
}

VerifyReport Engine::verify(const CubeName& name, Control& control) {
  return core_->with_cube(name, [&](const auto& project, const Cube& cube) {
    return engine::verify(core_->home(), project, cube, control);
  });
}

std::vector<CubeInfo> Engine::cubes(const std::string& project) {
  return until_current([&] { return list_cubes(core_->home(), *core_->project(project)); });
}

void Engine::set_enabled(const CubeName& name, bool enabled) {
  core_->with_cube(name,
                   [&](const auto&, const Cube& cube) { engine::set_enabled(core_->home(), cube, enabled); });
}

void Engine::delete_segment(const CubeName& name, const std::string& segment) {
  core_->with_cube(
      name, [&](const auto&, const Cube& cube) { engine::delete_segment(core_->home(), cube, segment); });
}

void Engine::purge_cube(const CubeName& name) {
  core_->with_cube(name, [&](const auto&, const Cube& cube) { engine::purge_cube(core_->home(), cube); });
}

void Engine::clone_cube(const CubeName& name, const std::string& new_name) {
  Definitions(*core_, nullptr).clone(name.project, kCubeKind, name.cube, new_name);
}

void Engine::drop_cube(const CubeName& name) {
  core_->with_cube(name, [&](const auto&, const Cube& cube) { engine::drop_cube(core_->home(), cube); });
}

std::vector<catalog::Job> Engine::jobs(const CubeName& name) {
  notice_dead_jobs(core_->home());
  return core_->home().catalog().read([&](catalog::Reader& reader) {
    catalog::JobFilter filter{.cube = lower_case(name.cube)};
    if (!name.project.empty()) {
      filter.projects = {resolve_project(reader, name.project)};
    }
    return reader.jobs(filter);
  });
}

catalog::Job Engine::job(catalog::JobId id) { return find_job(core_->home(), id); }
void Engine::cancel_job(catalog::JobId id) { stop_job(core_->home(), id, catalog::JobStatus::kCancelled); }
void Engine::pause_job(catalog::JobId id) { stop_job(core_->home(), id, catalog::JobStatus::kPaused); }

JobReport Engine::resume_job(catalog::JobId id, Control& control) {
  const Core::Changing changing(*core_);
  return engine::resume_job(core_->home(), id, control);
}

std::size_t Engine::clean() {
  core_->home().catalog();
  return remove_unused_files(core_->home());
}

void Engine::backup(const std::string& folder, Control& control) {
  engine::backup(core_->home(), folder, control);
}

void Engine::restore(const std::string& folder, bool force, Control& control) {
  const Core::Changing changing(*core_);
  engine::restore(core_->home(), folder, force, control);
}

}  // namespace cubit::engine
