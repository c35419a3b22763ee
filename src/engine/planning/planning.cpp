#include "engine/planning/planning.hpp"

#include <algorithm>

#include "base/units.hpp"
#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "engine/definitions/resolve.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/job_queue.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/planning/autopilot.hpp"
#include "engine/planning/forecast.hpp"
#include "engine/planning/job_request.hpp"
#include "engine/planning/statistics.hpp"
#include "engine/serving/query_service.hpp"
#include "engine/streams/hooks.hpp"
#include "model/yaml.hpp"

namespace cubit::engine {
namespace {

using ProjectPtr = std::shared_ptr<const Project>;

void require(const Caller* caller, Role role, const Cube& cube) {
  if (caller == nullptr) {
    return;
  }
  caller->require(role, cube.key.project);
  if (std::ranges::any_of(cube.model->tables, [&](const Table* table) {
        return caller->rules_of(cube.key.project, table->name()) != nullptr;
      })) {
    caller->require_no_rules(cube.key.project, "see the statistics of this cube or plan it");
  }
}

void keep_segment_named(const Cube& cube, const std::string& name, CubeRecords& records) {
  std::vector<std::string> names;
  std::erase_if(records.segments, [&](const catalog::SegmentRecord& segment) {
    return !same_name(names.emplace_back(segment_name(cube, segment.range)), name);
  });
  if (records.segments.empty()) {
    throw UserError(ErrorCode::kNotFound, "Cube {} has no ready segment '{}'.{}", cube.name(), name,
                    suggestion(name, names));
  }
}

/// The job, after the checks that take no time.
JobRequest checked_job(Core& core, const OptimizeRequest& request, const Caller* caller) {
  core.queries().save_history();
  return core.read_cube(request.cube, [&](const ProjectPtr& project, const Cube& cube) {
    require(caller, Role::kOperation, cube);
    if (request.reset && (request.cuboids || request.budget > 0)) {
      throw UserError(ErrorCode::kInvalidArgument,
                      "A reset goes back to the cube's definition, so it takes no budget or cuboids.");
    }
    if (!request.reset && read_records(core.home(), cube).segments.empty()) {
      throw nothing_to_plan_from(cube);
    }
    if (request.cuboids) {
      checked_cuboids(cube, cuboid_rules(*project, cube), *request.cuboids);
    }
    return JobRequest{.cube = {cube.key.cube, cube.key.project},
                      .kind = catalog::JobKind::kOptimize,
                      .request = to_job_request(request)};
  });
}

}  // namespace

std::uint64_t parse_budget(std::string_view text) {
  const std::uint64_t bytes = parse_size(text);
  if (bytes == 0) {
    throw UserError(ErrorCode::kInvalidArgument, "A budget must be above zero. Write it like 512MB or 2GB.");
  }
  return bytes;
}

CubeStatistics Planning::statistics(const CubeName& name, const std::string& segment, Control& control) {
  core_.queries().save_history();
  return core_.read_cube(name, [&](const ProjectPtr& project, const Cube& cube) {
    require(caller_, Role::kQuery, cube);
    CubeRecords records = read_records(core_.home(), cube);
    if (!segment.empty()) {
      keep_segment_named(cube, segment, records);
    }
    if (!records.segments.empty()) {
      return measure_cube(core_.home(), *project, cube, records, control);
    }
    require(caller_, Role::kOperation, cube);
    return estimate_cube(core_.home(), project, cube, /*thorough=*/true, control);
  });
}

CubeStatistics Planning::built_statistics(const CubeName& name, Control& control) {
  core_.queries().save_history();
  return core_.read_cube(name, [&](const ProjectPtr& project, const Cube& cube) {
    require(caller_, Role::kQuery, cube);
    return measure_cube(core_.home(), *project, cube, read_records(core_.home(), cube), control);
  });
}

CubeStatistics Planning::estimate(const EstimateRequest& request, Control& control) {
  const ProjectPtr current = core_.project(request.project);
  if (caller_ != nullptr) {
    // Binding alone would tell which hidden columns there are.
    caller_->require(Role::kManagement, current->name());
    caller_->require_no_rules(current->name(), "estimate a cube");
  }
  const ProjectDefinition written = parse_yaml(request.yaml, "definition");
  if (request.cube.empty() && written.cubes.size() != 1) {
    throw UserError(ErrorCode::kInvalidArgument, "The definition has {}. Say which cube to estimate.",
                    counted(written.cubes.size(), "cube"));
  }
  const ProjectPtr edited =
      resolve(*current, {.models = written.models, .cubes = written.cubes}, {}, core_.home());
  const Cube& cube = edited->cube(request.cube.empty() ? written.cubes.front().name.text : request.cube);
  return estimate_cube(core_.home(), edited, cube, request.thorough, control);
}

Forecast Planning::forecast(const CubeName& name, std::uint64_t budget, Control& control) {
  core_.queries().save_history();
  return core_.read_cube(name, [&](const ProjectPtr& project, const Cube& cube) {
    require(caller_, Role::kOperation, cube);
    control.begin_step("Plan the cuboids", 0, "");
    Forecaster forecaster(core_.home(), *project, cube, control);
    const std::uint64_t allowed = budget > 0 ? budget : forecaster.usual_budget();
    return forecaster.describe(forecaster.plan(allowed), allowed);
  });
}

JobReport Planning::optimize(const OptimizeRequest& request, Control& control) {
  const JobRequest job = checked_job(core_, request, caller_);
  return core_.with_cube(job.cube, [&](const ProjectPtr& project, const Cube& cube) {
    return run_job(
        core_.home(), project,
        {.project = cube.key.project, .cube = cube.key.cube, .kind = job.kind, .request = job.request},
        control);
  });
}

catalog::Job Planning::submit(const OptimizeRequest& request) {
  return JobQueue(core_).submit(checked_job(core_, request, caller_), caller_);
}

std::vector<AutopilotDecision> Planning::autopilot_log(const CubeName& name) {
  return core_.read_cube(name, [&](const ProjectPtr&, const Cube& cube) {
    require(caller_, Role::kQuery, cube);
    return core_.home().catalog().read(
        [&](catalog::Reader& reader) { return read_decisions(reader, cube.key); });
  });
}

}  // namespace cubit::engine
