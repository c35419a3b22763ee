#include "engine/streams/stream_job.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <thread>

#include "base/parse.hpp"
#include "engine/core.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/freshness/derived_copies.hpp"
#include "engine/freshness/lookup_markers.hpp"
#include "engine/jobs/jobs.hpp"
#include "engine/jobs/queue.hpp"
#include "engine/streams/dead_letter_news.hpp"
#include "engine/streams/dictionary_upkeep.hpp"
#include "engine/streams/upkeep.hpp"

namespace cubit::engine {
namespace {

using catalog::JobKind;
using nlohmann::json;
using source::MessagesGone;

/// A backlog is cut into segments of this many, so that an interruption loses little work.
constexpr std::int64_t kMaxOffsetsOfSegment = 5'000'000;

StreamRequest request_of(const catalog::Job& job) {
  StreamRequest request;
  if (job.kind == JobKind::kStream && !job.request.empty()) {
    const json stored = json::parse(job.request);
    for (const auto& [key, offsets] : {std::pair{"start", &request.start}, {"end", &request.end}}) {
      if (stored.contains(key)) {
        *offsets = stored[key].get<source::Offsets>();
      }
    }
    request.skips = stored.at("skips");
  }
  return request;
}

/// One bad message would be too many among the few that come in a second, so continuous builds are judged
/// together with the messages just before.
double spare_bad_messages(const Stream& stream, double max_share) {
  constexpr double kWindow = 10'000;
  double messages = 0;
  double bad = 0;
  for (const auto& [segment, record] : std::views::reverse(stream.segments)) {
    const auto all = static_cast<double>(record.messages);
    const double taken = std::min(all, kWindow - messages);
    messages += taken;
    bad += taken == 0 ? 0 : static_cast<double>(record.bad_messages) * taken / all;
  }
  return std::max(0.0, (max_share * messages) - bad);
}

/// Builds the offsets that a cube lacks, from one look at the metastore and the topic.
class Appender {
 public:
  Appender(Home& home, const Cube& cube, const source::Topic& topic, const catalog::Job& job, JobRun& run,
           StreamWriter& writer)
      : home_(home),
        cube_(cube),
        topic_(topic),
        job_(job),
        run_(run),
        writer_(writer),
        request_(request_of(job)),
        records_(read_records(home, cube)),
        stream_(records_.segments, records_.streams),
        checked_(home.now()),
        held_(topic.held(run)) {
    if (job.routine) {
      writer.allow_bad_messages(spare_bad_messages(stream_, topic.max_bad_share()));
    }
  }

  void execute() {
    if (request_.skips) {
      skip_to_end();
      return;
    }
    const StreamRecord cursor = starting_point();
    const source::Offsets ends = checked(request_.end.value_or(ends_of(held_)));
    try {
      advance(cursor, ends);
    } catch (const MessagesGone& gone) {
      if (gone.cause() == MessagesGone::Cause::kRemoved || !job_.force) {
        refuse(gone);
      }
      writer_.warn(
          fmt::format("{} The cube keeps its segments, and goes on from the topic's start.", gone.what()));
      advance(move(reached_, starts_of(held_)), ends);
      return;  // What its gaps held went with the old topic.
    }
    for (const Hole& hole : stream_.holes()) {
      fill(hole);
    }
  }

 private:
  [[noreturn]] void refuse(const MessagesGone& gone) const {
    if (gone.cause() == MessagesGone::Cause::kRemoved) {
      throw UserError(ErrorCode::kNeedsForce,
                      "{0} Cube {1} has not read them. To go on without them, run 'cubit build {1} --force'.",
                      gone.what(), cube_.name());
    }
    throw UserError(
        ErrorCode::kNeedsForce,
        "{0} If it is new, add all its messages with 'cubit build {1} --force'. If it still has messages "
        "that the cube has counted, go on from its end with 'cubit stream skip {1} --force'.",
        gone.what(), cube_.name());
  }

  const source::Offsets& checked(const source::Offsets& offsets) const {
    for (const auto& [partition, offset] : offsets) {
      if (!held_.contains(partition) || offset > held_.at(partition).end) {
        throw UserError(ErrorCode::kInvalidArgument, "Topic {} has no offset {} in partition {}.",
                        topic_.name(), offset, partition);
      }
    }
    return offsets;
  }

  StreamRecord starting_point() {
    if (request_.start && stream_.segments.empty()) {
      return set_origin(checked(*request_.start));
    }
    if (const StreamRecord* cursor = stream_.cursor()) {
      // A job that is resumed has built some of its offsets already.
      if (request_.start && source::length_of(spans_after(*cursor, *request_.start)) > 0) {
        throw UserError(ErrorCode::kInvalidArgument,
                        "Cube {} ends at offset {}, so a build from {} would leave a gap.", cube_.name(),
                        sum_of(ends_of(cursor->spans)), sum_of(*request_.start));
      }
      return *cursor;
    }
    source::Offsets starts = checked(topic_.start_offsets());
    starts.merge(starts_of(held_));
    return origin_at(starts);
  }

  StreamRecord set_origin(source::Offsets offsets) {
    offsets.merge(starts_of(held_));
    StreamRecord origin = origin_at(offsets);
    home_.catalog().write([&](catalog::Writer& writer) {
      confirm_definition(writer, cube_);
      if (!writer.segment_files(cube_.key).empty()) {
        throw Outdated();
      }
      catalog::put_stream_row(writer, cube_.key, catalog::kStreamOrigin, to_row(origin));
    });
    return origin;
  }

  StreamRecord move(const StreamRecord& before, const source::Offsets& offsets) {
    return writer_.append_empty(before,
                                {.spans = origin_at(offsets).spans, .generation = before.generation + 1});
  }

  void skip_to_end() {
    if (stream_.segments.empty()) {
      set_origin(ends_of(held_));
    } else if (job_.force) {
      move(*stream_.cursor(), ends_of(held_));
    } else {
      throw UserError(ErrorCode::kConflict, "Cube {} was built meanwhile, so it skips nothing.",
                      cube_.name());
    }
  }

  void advance(StreamRecord from, const source::Offsets& ends) {
    reached_ = std::move(from);
    const source::Spans wanted = spans_after(reached_, ends);
    try {
      source::require_held(topic_.name(), held_, wanted);
    } catch (const MessagesGone& gone) {
      if (gone.cause() == MessagesGone::Cause::kReplaced || !job_.force) {
        throw;
      }
      writer_.warn(fmt::format("{} The cube goes on without them.", gone.what()));
      source::Offsets first_held = starts_of(held_);
      for (auto& [partition, offset] : first_held) {
        offset = std::min(offset, wanted.contains(partition) ? wanted.at(partition).end : 0);
      }
      const source::Spans lost = spans_after(reached_, first_held);
      reached_ = writer_.append_empty(
          reached_,
          {.spans = lost, .generation = reached_.generation, .lost_offsets = source::length_of(lost)});
    }
    const auto total = static_cast<std::size_t>((source::length_of(wanted) / kMaxOffsetsOfSegment) + 1);
    for (std::size_t done = 0; source::length_of(spans_after(reached_, ends)) > 0; ++done) {
      run_.set_part(std::min(done, total - 1), 1, total);
      reached_ =
          writer_.append(reached_, first_part(spans_after(reached_, ends), kMaxOffsetsOfSegment), checked_);
    }
  }

  /// Whoever deleted its segment may have meant it, so a hole that cannot be filled stops nothing.
  void fill(const Hole& hole) {
    const int generation = stream_.cursor()->generation;
    if (hole.before->generation != generation || hole.after->record.generation != generation) {
      return;
    }
    checked_ = hole.after->segment->checked;
    try {
      advance(*hole.before, starts_of(hole.after->record.spans));
    } catch (const MessagesGone& gone) {
      writer_.warn(
          fmt::format("The gap before segment {} stays. {} To build what is left of it, use --force.",
                      offsets_name(hole.after->segment->range), gone.what()));
    }
  }

  Home& home_;
  const Cube& cube_;
  const source::Topic& topic_;
  const catalog::Job& job_;
  JobRun& run_;
  StreamWriter& writer_;
  StreamRequest request_;
  CubeRecords records_;
  Stream stream_;
  Time checked_;
  source::Spans held_;
  StreamRecord reached_;
};

/// Two that append would only waste each other's work. A continuous build does not wait, as it comes again.
bool take_turn(catalog::Lease& lease, const catalog::Job& job, JobRun& run) {
  const std::int64_t number = catalog::lease_number(fmt::format("stream\n{}\n{}", job.project, job.cube));
  for (bool is_first = true; !lease.try_acquire(number); is_first = false) {
    if (job.routine) {
      return false;
    }
    if (is_first) {
      run.begin_step("Wait for another build of the cube", 0, "");
    }
    run.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

void supersede_failed_builds(Home& home, const catalog::Job& job, JobRun& run) {
  const auto failed = [&](catalog::Reader& reader) {
    return reader.jobs({.projects = {job.project},
                        .cube = job.cube,
                        .kinds = {JobKind::kBuild, JobKind::kStream},
                        .statuses = {catalog::JobStatus::kFailed}});
  };
  if (home.catalog().read(failed).empty()) {
    return;
  }
  run.check();
  home.catalog().write([&](catalog::Writer& writer) {
    for (const catalog::Job& other : failed(writer)) {
      writer.remove_claims(other.id);
      writer.set_job_status(other.id, catalog::JobStatus::kSuperseded, home.now(), other.error);
    }
  });
}

void work(Home& home, const std::shared_ptr<const Project>& project, const catalog::Job& job, JobRun& run,
          JobReport& report) {
  const Cube& cube = project->cube(job.cube);
  const Listings listings(home, project, check_databases(home, *project, cube, run));
  if (job.kind != JobKind::kMerge && job.kind != JobKind::kOptimize) {
    require_finished_lookups(home, listings, cube, job.force);
  }
  StreamWriter writer(home, listings, cube, run, report);
  StreamUpkeep upkeep(home, *project, cube, writer, report);
  bool has_read_lookups = job.kind == JobKind::kRefresh;
  if (job.kind == JobKind::kRefresh) {
    upkeep.refresh(job.range);
  } else if (job.kind == JobKind::kOptimize) {
    upkeep.reshape();
  } else if (job.kind == JobKind::kMerge && job.request == kAutomatic) {
    upkeep.merge_by_size();
    join_dictionary_chunks(home, cube, run);
  } else if (job.kind == JobKind::kMerge) {
    upkeep.merge(job.range, job.force);
  } else if (job.range != TimeRange{}) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "Cube {} is built from a topic, and goes on from its last offsets. Give the build no range.",
        cube.name());
  } else if (catalog::Lease turn(home.catalog().leases()); take_turn(turn, job, run)) {
    tell_of_dead_letters(home, cube);
    run.begin_step("Check the topic", 0, "");
    Appender(home, cube, topic_of(*project, cube.fact()), job, run, writer).execute();
    upkeep.apply_retention();
    upkeep.repair();
    turn.release();
    supersede_failed_builds(home, job, run);
    if (!job.routine) {
      upkeep.merge_by_size();
      join_dictionary_chunks(home, cube, run);
    }
    has_read_lookups = true;
  }
  if (has_read_lookups && listings.databases() != nullptr) {
    store_derived_copies(home, listings, cube, run);
  }
}

std::optional<Duration> interval_of(const Cube& cube) { return cube.definition.interval; }

template <JobKind Kind>
void run_routinely(Core& core, const std::shared_ptr<const Project>& project, const Cube& cube,
                   Control& control) {
  run_job(core.home(), project,
          {.project = cube.key.project,
           .cube = cube.key.cube,
           .kind = Kind,
           .request = Kind == JobKind::kMerge ? kAutomatic : "",
           .submitter = kScheduler,
           .routine = true},
          control);
}

}  // namespace

std::string to_text(const StreamRequest& request) {
  json stored = {{"skips", request.skips}};
  for (const auto& [key, offsets] : {std::pair{"start", &request.start}, {"end", &request.end}}) {
    if (*offsets) {
      stored[key] = **offsets;
    }
  }
  return stored.dump();
}

void do_stream_work(Home& home, std::shared_ptr<const Project>& project, const catalog::Job& job, JobRun& run,
                    JobReport& report) {
  until_current([&] {
    try {
      work(home, project, job, run, report);
    } catch (const Outdated&) {
      project = load_project(home, job.project, project);
      if (!project->cube(job.cube).fact().is_stream()) {
        throw UserError(ErrorCode::kConflict, "Cube {} no longer comes from a topic. Build it again.",
                        job.cube);
      }
      throw;
    }
  });
}

TimeRange offset_range(const std::string& from, const std::string& to) {
  const auto parse = [](const std::string& text, std::int64_t open_end) {
    const std::optional<std::int64_t> offset = text.empty() ? open_end : parse_number<std::int64_t>(text);
    if (!offset) {
      throw UserError(
          ErrorCode::kInvalidArgument,
          "'{}' is no offset. The segments of a streaming cube go by those that 'cubit segments' shows.",
          text);
    }
    return *offset;
  };
  return {parse(from, kOpenStart), parse(to, kOpenEnd)};
}

const Trigger kStreamBuilds{"streaming build", interval_of, run_routinely<JobKind::kStream>};
const Trigger kStreamMerges{"streaming merge", interval_of, run_routinely<JobKind::kMerge>};

}  // namespace cubit::engine
