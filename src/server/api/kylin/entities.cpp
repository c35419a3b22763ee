#include "server/api/kylin/entities.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/home/wording.hpp"
#include "engine/streams/hooks.hpp"

namespace cubit::server::kylin_api {
namespace {

using catalog::JobKind;
using catalog::JobStatus;

constexpr std::string_view kJobPrefix = "00000000-0000-8000-8000-";

std::uint64_t kilobytes(std::uint64_t bytes) { return (bytes + 1023) / 1024; }

std::string_view title_of(JobKind kind) {
  return kind == JobKind::kMerge ? "MERGE" : kind == JobKind::kOptimize ? "OPTIMIZE" : "BUILD";
}

/// Steps are recorded as they begin, so only the last can be unfinished.
Json steps_of(const catalog::Job& job) {
  Json steps = Json::array();
  Time start = job.started;
  for (const catalog::JobStep& step : job.steps) {
    const JobStatus status = &step == &job.steps.back() ? job.status : JobStatus::kFinished;
    const Time end = start + step.microseconds / 1000;
    steps.push_back(
        {{"id", fmt::format("{}-{:02}", job_uuid(job.id), steps.size())},
         {"name", step.name},
         {"sequence_id", steps.size()},
         {"step_status", status_name(status)},
         {"exec_start_time", start},
         {"exec_end_time", status == JobStatus::kRunning ? 0 : end},
         {"exec_wait_time", 0},
         {"exec_cmd", nullptr},
         {"interrupt_cmd", nullptr},
         {"cmd_type", "SHELL_CMD_HADOOP"},
         {"info", step.unit.empty() ? Json::object() : Json{{step.unit, std::to_string(step.done)}}},
         {"run_async", false}});
    start = end;
  }
  return steps;
}

}  // namespace

Json entity(const std::string& uuid, Time modified, const Json& members) {
  Json json = {{"uuid", uuid}, {"last_modified", modified}, {"version", "3.1.3.0"}};
  json.update(members);
  return json;
}

std::string segment_uuid(const catalog::CubeKey& cube, TimeRange range) {
  return uuid_of("segment", cube.project, fmt::format("{} {} {}", range.start, range.end, cube.cube));
}

Json segment_instance(const engine::Cube& cube, const engine::CubeState& state,
                      const engine::SegmentState& segment) {
  const std::string uuid = segment_uuid(cube.key, segment.range);
  const bool is_stream = cube.fact().is_stream();
  const Time start = segment.range.start == kOpenStart ? 0 : segment.range.start;
  return {{"uuid", uuid},
          {"name", segment.name},
          {"status", segment.status == engine::SegmentStatus::kReady ? "READY" : "NEW"},
          {"date_range_start", is_stream ? 0 : start},
          {"date_range_end", is_stream ? 0 : segment.range.end},
          {"source_offset_start", is_stream ? start : 0},
          {"source_offset_end", is_stream ? segment.range.end : 0},
          {"size_kb", kilobytes(segment.bytes)},
          {"input_records", segment.rows},
          {"input_records_size", state.input_bytes(segment.rows)},
          {"last_build_time", segment.built},
          {"last_build_job_id", segment.job == 0 ? Json() : Json(job_uuid(segment.job))},
          {"create_time_utc", segment.built},
          {"storage_location_identifier", uuid},
          {"dictionaries", Json::object()},
          {"snapshots", Json::object()}};
}

Json cube_instance(const engine::Overview& project, const engine::Cube& cube) {
  const Labels labels = project.labels(engine::kCubeKind, cube.name());
  const engine::CubeState state = project.state(cube);
  Json segments = Json::array();
  for (const engine::SegmentState& segment : state.segments) {
    segments.push_back(segment_instance(cube, state, segment));
  }
  const engine::Model& model = *cube.model;
  return entity(uuid_of(engine::kCubeKind, project.name(), cube.name()),
                std::max(labels.modified, state.built),
                {{"name", cube.name()},
                 {"display_name", cube.name()},
                 {"owner", labels.owner},
                 {"descriptor", cube.name()},
                 {"cost", labels.cost},
                 {"status", state.is_ready() ? "READY" : "DISABLED"},
                 {"create_time_utc", labels.created},
                 {"cuboid_bytes", nullptr},
                 {"cuboid_bytes_recommend", nullptr},
                 {"cuboid_last_optimized", cube.bound().choice ? cube.bound().choice->time : 0},
                 {"snapshots", Json::object()},
                 {"segments", std::move(segments)},
                 {"project", project.name()},
                 {"model", model.definition.name.text},
                 {"is_streaming", cube.fact().is_stream()},
                 {"partitionDateColumn",
                  model.partitioning
                      ? Json(kylin::reference_to(model.bound, {0, model.partitioning->columns().front()}))
                      : Json()},
                 {"partitionDateStart", cube.definition.start.value_or(0)},
                 {"isStandardPartitioned", model.partitioning.has_value()},
                 {"size_kb", kilobytes(state.bytes)},
                 {"input_records_count", state.rows},
                 {"input_records_size", state.input_bytes(state.rows)}});
}

Json job_instance(Call& call, const catalog::Job& job) {
  const std::shared_ptr<const engine::Project> project = call.engine().core().project(job.project);
  const engine::Cube* defined = project->find_cube(job.cube);
  const std::string& cube = defined != nullptr ? defined->name() : job.cube;
  const std::string segment = defined != nullptr && job.range != TimeRange()
                                  ? engine::segment_name(*defined, job.range)
                                  : engine::segment_name(job.range);
  const Time end = job.ended != 0 ? job.ended : call.engine().core().home().now();
  return entity(job_uuid(job.id), job.changed,
                {{"name", fmt::format("{} CUBE - {} - {} - UTC {}", title_of(job.kind), cube, segment,
                                      format_time(job.submitted - job.submitted % 1000))},
                 {"projectName", job.project},
                 {"type", job.kind == JobKind::kOptimize ? "CHECKPOINT" : "BUILD"},
                 {"related_cube", cube},
                 {"display_cube_name", cube},
                 {"related_segment", segment_uuid({job.project, job.cube}, job.range)},
                 {"related_segment_name", segment},
                 {"submitter", job.submitter},
                 {"job_status", status_name(job.status)},
                 {"progress", job.status == JobStatus::kFinished ? 100.0 : job.progress},
                 {"duration", job.started == 0 ? 0 : (end - job.started) / 1000},
                 {"mr_waiting", 0},
                 {"exec_start_time", job.started},
                 {"exec_end_time", job.ended},
                 {"exec_interrupt_time", 0},
                 {"build_instance", job.node},
                 {"steps", steps_of(job)},
                 {"error", job.error.empty() ? Json() : Json(job.error)}});
}

std::string status_name(JobStatus status) {
  switch (status) {
    case JobStatus::kPending:
      return "PENDING";
    case JobStatus::kRunning:
      return "RUNNING";
    case JobStatus::kPaused:
      return "STOPPED";
    case JobStatus::kFinished:
      return "FINISHED";
    case JobStatus::kFailed:
      return "ERROR";
    default:
      return "DISCARDED";
  }
}

std::string job_uuid(catalog::JobId id) { return fmt::format("{}{:012}", kJobPrefix, id); }

catalog::JobId job_id_in(std::string_view uuid) {
  const std::string_view digits = uuid.substr(uuid.starts_with(kJobPrefix) ? kJobPrefix.size() : 0);
  const std::optional<catalog::JobId> id = parse_number<catalog::JobId>(digits);
  if (!id) {
    throw UserError(ErrorCode::kNotFound, "Cannot find job '{}'.", uuid);
  }
  return *id;
}

std::vector<std::string> listed_projects(Call& call) {
  std::vector<std::string> projects = projects_of(call, call.caller(), engine::Role::kQuery);
  if (const std::optional<std::string> wanted = call.query(kProjectName.name)) {
    call.caller().require(engine::Role::kQuery, *wanted);
    std::erase_if(projects, [&](const std::string& project) { return !same_name(project, *wanted); });
  }
  return projects;
}

void reply_page(Call& call, Json entries) {
  const auto size = static_cast<std::int64_t>(entries.size());
  const std::int64_t offset = std::clamp<std::int64_t>(call.query_integer(kOffset.name).value_or(0), 0, size);
  const std::int64_t limit =
      std::clamp<std::int64_t>(call.query_integer(kLimit.name).value_or(size), 0, size - offset);
  entries.erase(entries.begin() + offset + limit, entries.end());
  entries.erase(entries.begin(), entries.begin() + offset);
  call.reply(entries);
}

bool is_forced(Call& call) {
  return call.query_boolean(kForce.name).value_or(false) ||
         boolean_field(call.body(), kForce.name).value_or(false);
}

const std::string& checked_new_name(const std::string& name) {
  const auto is_allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_allowed)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "The name '{}' may have only letters, digits and underscores.", name);
  }
  return name;
}

std::string embedded_json(const Json& body, const std::string& member) {
  return body.contains(member) && body[member].is_object() ? to_text(body[member])
                                                           : required_text_field(body, member);
}

}  // namespace cubit::server::kylin_api
