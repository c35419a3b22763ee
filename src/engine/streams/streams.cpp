#include "engine/streams/streams.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "engine/access/caller.hpp"
#include "engine/core.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/freshness/records.hpp"
#include "engine/jobs/job_queue.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/streams/replay.hpp"
#include "engine/streams/stream_job.hpp"
#include "model/kylin/streams.hpp"
#include "model/yaml/sources.hpp"
#include "source/kafka/sample.hpp"
#include "source/messages/row_writer.hpp"

namespace cubit::engine {
namespace {

using catalog::JobKind;

constexpr std::size_t kPreviewMessages = 200;
constexpr std::size_t kShownMessages = 10;
constexpr std::size_t kShownBytes = 2000;

std::shared_ptr<const Project> project_for(Core& core, const Caller* caller, Role role,
                                           const std::string& name) {
  std::shared_ptr<const Project> project = core.project(name);
  if (caller != nullptr) {
    caller->require(role, project->name());
  }
  return project;
}

const Cube& streaming_cube(const Project& project, const std::string& name) {
  const Cube& cube = project.cube(name);
  if (!cube.fact().is_stream()) {
    throw UserError(ErrorCode::kInvalidArgument, "Cube {} is not built from a topic.", cube.name());
  }
  return cube;
}

const SourceDefinition& kafka_source(const SourceDefinition* source, const std::string& name) {
  if (source == nullptr || kind_of(*source) != SourceKind::kKafka) {
    throw UserError(ErrorCode::kNotFound, "There is no Kafka source '{}'. Define it under 'sources'.", name);
  }
  return *source;
}

std::string last_failure(Home& home, const Cube& cube) {
  const std::vector<catalog::Job> failed = home.catalog().read([&](catalog::Reader& reader) {
    return reader.jobs({.projects = {cube.key.project},
                        .cube = cube.key.cube,
                        .kinds = {JobKind::kBuild, JobKind::kStream},
                        .statuses = {catalog::JobStatus::kFailed}});
  });
  return failed.empty() ? "" : failed.front().error;
}

StreamStatus status_of(Home& home, const Project& project, const Cube& cube, Control& control) {
  const source::Topic& topic = topic_of(project, cube.fact());
  const CubeRecords records = read_records(home, cube);
  const Stream stream(records.segments, records.streams);
  StreamStatus status{cube.name(), cube.fact().name(), topic.name(), cube.definition.interval};
  status.segments = stream.segments.size();
  status.problem = last_failure(home, cube);
  for (const auto& [segment, record] : stream.segments) {
    status.built = segment->checked;
    status.messages += record.messages;
    status.bad_messages += record.bad_messages;
    status.lost_offsets += record.lost_offsets;
  }
  try {
    status.unbuilt = unbuilt_spans(topic, stream, control);
    status.lag = source::length_of(status.unbuilt);
  } catch (const UserError& error) {
    control.check();
    status.problem = status.problem.empty() ? error.what() : status.problem;
  }
  return status;
}

void show_messages(const source::Topic& topic, std::span<const source::Message> messages,
                   TopicPreview& preview) {
  source::RowWriter writer(topic.format());
  for (const source::Message& message : messages) {
    source::DeadLetter shown{message.partition, message.offset, message.timestamp};
    source::keep_message(shown, source::bytes_of(message), kShownBytes);
    if (preview.messages.size() < kShownMessages) {
      preview.messages.push_back(shown.message);
    }
    if (auto reason = writer.write(message); reason && preview.bad_messages.size() < kShownMessages) {
      shown.reason = std::move(*reason);
      preview.bad_messages.push_back(std::move(shown));
    }
    writer.take();
  }
}

void check_sum(const char* end, std::int64_t position, bool is_open,
               const std::optional<source::Offsets>& offsets) {
  if (offsets ? !is_open && sum_of(*offsets) != position : !is_open) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "A build's {} at offset {} needs an offset for each partition, which add up to that.",
                    end, position);
  }
}

}  // namespace

std::vector<source::TopicInfo> Streams::topics(const std::string& project, const std::string& source,
                                               Control& control) const {
  const auto current = project_for(core_, caller_, Role::kSystemAdmin, project);
  return source::list_topics(kafka_source(find_source(current->sources(), source), source), control);
}

TopicPreview Streams::preview(const std::string& project, const ProjectDefinition& written,
                              std::size_t max_rows, Control& control) const {
  const auto current = project_for(core_, caller_, Role::kSystemAdmin, project);
  if (written.tables.size() != 1 || !written.tables.front().source) {
    throw UserError(ErrorCode::kInvalidArgument, "A preview takes one table, with a 'source' and a 'topic'.");
  }
  const TableDefinition& table = written.tables.front();
  const SourceDefinition* stored = find_source(current->sources(), table.source->text);
  const SourceDefinition* given = find_source(written.sources, table.source->text);
  const SourceDefinition origin =
      unmasked(kafka_source(given != nullptr ? given : stored, table.source->text), stored);
  check_keys(table, origin);
  sql::TableColumns others;
  for (const Table& other : current->tables()) {
    if (!other.is_stream()) {
      others[other.name()] = other.schema.columns;
    }
  }
  const source::Topic topic(table, source::inspect_topic(table, origin, others, nullptr, control), origin);
  const source::Sample sample = source::newest_messages(*topic.borrow_client(), kPreviewMessages, control);
  TopicPreview preview{topic.format().columns};
  show_messages(topic, sample.messages(), preview);
  const Listings listings(core_.home(), current);
  preview.rows =
      source::rows_of_messages(current->database(), topic, transform_inputs(listings, topic, control),
                               sample.messages(), max_rows, control);
  return preview;
}

void Streams::put_kylin_table(const std::string& project, std::string_view table_data,
                              std::string_view kafka_config, bool replaces, bool force) const {
  const auto current = project_for(core_, caller_, Role::kSystemAdmin, project);
  std::vector<kylin::Note> notes;
  ProjectDefinition written;
  kylin::add_streaming_table(kylin::Json::parse(table_data), kylin::Json::parse(kafka_config), {notes, ""},
                             written);
  kylin::keep_settings(current->sources(), written);
  const std::string& name = written.tables.front().name.text;
  if ((current->find_table(name) != nullptr) != replaces) {
    throw UserError(replaces ? ErrorCode::kNotFound : ErrorCode::kConflict, "Project '{}' {} table '{}'.",
                    current->name(), replaces ? "has no" : "already has a", name);
  }
  Definitions(core_, caller_).apply(current->name(), std::move(written), {.force = force});
}

std::vector<StreamStatus> Streams::status(const CubeName& name, Control& control) const {
  return until_current([&] {
    const auto project = project_for(core_, caller_, Role::kQuery, name.project);
    if (caller_ != nullptr) {
      caller_->require_no_rules(project->name(), "see the state of streams");
    }
    std::vector<StreamStatus> all;
    for (const Cube& cube : project->cubes()) {
      if (name.cube.empty() ? cube.fact().is_stream() : &cube == &streaming_cube(*project, name.cube)) {
        all.push_back(status_of(core_.home(), *project, cube, control));
      }
    }
    return all;
  });
}

std::vector<source::DeadLetter> Streams::dead_letters(const CubeName& name, std::uint64_t skip,
                                                      std::uint64_t limit) const {
  return until_current([&] {
    const auto project = project_for(core_, caller_, Role::kOperation, name.project);
    if (caller_ != nullptr) {
      caller_->require_no_rules(project->name(), "read dead letters");
    }
    const CubeRecords records = read_records(core_.home(), streaming_cube(*project, name.cube));
    const Stream stream(records.segments, records.streams);
    std::vector<source::DeadLetter> letters;
    std::uint64_t passed = 0;
    for (const auto& [segment, record] : std::views::reverse(stream.segments)) {
      const std::uint64_t skipped = std::min(skip - passed, record.bad_messages);
      const std::uint64_t count = std::min(limit - letters.size(), record.bad_messages - skipped);
      passed += skipped;
      std::vector<source::DeadLetter> some =
          read_dead_letters(core_.home(), record, record.bad_messages - skipped - count, count);
      std::ranges::move(std::views::reverse(some), std::back_inserter(letters));
    }
    return letters;
  });
}

source::Offsets Streams::skip_to_end(const CubeName& name, bool force, Control& control) const {
  const Core::Changing changing(core_);
  const auto project = project_for(core_, caller_, Role::kOperation, name.project);
  const Cube& cube = streaming_cube(*project, name.cube);
  if (!force && !read_records(core_.home(), cube).segments.empty()) {
    throw UserError(
        ErrorCode::kNeedsForce,
        "Cube {} has segments, and would never get the messages that came after them. Purge it first, or "
        "skip with --force.",
        cube.name());
  }
  run_job(core_.home(), project,
          {.project = cube.key.project,
           .cube = cube.key.cube,
           .kind = JobKind::kStream,
           .force = force,
           .request = to_text(StreamRequest{.skips = true}),
           .submitter = caller_ != nullptr ? caller_->name() : ""},
          control);
  const CubeRecords records = read_records(core_.home(), cube);
  const Stream stream(records.segments, records.streams);
  return stream.cursor() != nullptr ? ends_of(stream.cursor()->spans) : source::Offsets();
}

catalog::Job Streams::submit(const CubeName& name, const OffsetRequest& request, Control& control) const {
  const auto project = project_for(core_, caller_, Role::kOperation, name.project);
  const Cube& cube = streaming_cube(*project, name.cube);
  JobRequest job{.cube = {cube.name(), project->name()}, .kind = request.kind, .force = request.force};
  if (request.kind != JobKind::kBuild) {
    job.range = request.range;
    return JobQueue(core_).submit(job, caller_);
  }
  check_sum("start", request.range.start, request.range.start == kOpenStart, request.start);
  check_sum("end", request.range.end, request.range.end == kOpenEnd, request.end);
  if (request.range.empty() ||
      (!request.start && !request.force && status_of(core_.home(), *project, cube, control).lag == 0)) {
    throw UserError(ErrorCode::kInvalidArgument, "There is no new message for cube {} to build.",
                    cube.name());
  }
  job.kind = JobKind::kStream;
  job.request = to_text(StreamRequest{request.start, request.end});
  return JobQueue(core_).submit(job, caller_);
}

}  // namespace cubit::engine
