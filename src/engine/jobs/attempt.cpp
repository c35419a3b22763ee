#include "engine/jobs/attempt.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/freshness/derived_copies.hpp"
#include "engine/freshness/lookup_markers.hpp"
#include "engine/freshness/witness.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/shrinkage.hpp"
#include "engine/planning/optimize.hpp"

namespace cubit::engine {
namespace {

using catalog::JobKind;
using catalog::JobStatus;

/// A refresh that is resumed skips the segments that it has done.
void keep_claimed(Home& home, const Cube& cube, catalog::JobId job, std::vector<Target>& targets) {
  TimeSet claimed;
  for (const catalog::Claim& claim :
       home.catalog().read([&](catalog::Reader& reader) { return reader.claims(cube.key); })) {
    if (claim.job == job) {
      claimed.add(claim.range);
    }
  }
  if (!claimed.empty()) {
    std::erase_if(targets, [&](const Target& target) { return !claimed.overlaps(target.range); });
  }
}

/// How far a job of several segments has come: "Segments 5 to 8 of 36 (2,400,000 rows/s, 40 s left), ".
std::string outlook(std::size_t done, std::size_t in_hand, std::size_t total, std::uint64_t rows,
                    std::chrono::duration<double> elapsed) {
  if (total == 1) {
    return "";
  }
  const std::string which =
      fmt::format(fmt::runtime(in_hand == 1 ? "Segment {0} of {2}" : "Segments {0} to {1} of {2}"),
                  with_commas(done + 1), with_commas(done + in_hand), with_commas(total));
  if (done == 0) {
    return which + ", ";
  }
  const double seconds_left = elapsed.count() / static_cast<double>(done) * static_cast<double>(total - done);
  return fmt::format("{} ({} rows/s, {} left), ", which,
                     with_commas(std::llround(static_cast<double>(rows) / elapsed.count())),
                     format_seconds(seconds_left));
}

}  // namespace

Attempt::Attempt(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job, JobRun& run)
    : home_(home),
      job_(job),
      run_(run),
      listings_(home, project, check_databases(home, *project, project->cube(job.cube), run)),
      cube_(listings_.project().cube(job.cube)),
      records_(read_records(home, cube_)),
      drafts_(home) {
  if (job.kind == JobKind::kMerge) {
    plan_ = plan_merge(home, cube_, records_, job.range, job.force);
    return;
  }
  if (job.kind == JobKind::kOptimize) {
    plan_ = plan_reshape(home, cube_, records_);
    return;
  }
  if (builds_on_spark(job, cube_)) {
    spark_.emplace(home, listings_, cube_);
  }
  run.begin_step("Check the source", 0, "");
  require_finished_lookups(home, listings_, cube_, job.force);
  Planner& planner = planner_.emplace(home, listings_, cube_, records_, run);
  plan_ = job.kind == JobKind::kBuild ? planner.plan_build(job.range, job.force)
                                      : planner.plan_refresh(job.range, job.force);
  if (job.kind == JobKind::kRefresh && job.id != 0) {
    keep_claimed(home, cube_, job.id, plan_.targets);
  }
}

std::vector<catalog::Job> Attempt::superseded_jobs(catalog::Reader& reader) const {
  const bool builds = job_.kind != JobKind::kMerge && job_.kind != JobKind::kOptimize;
  std::vector<catalog::Job> jobs;
  for (const JobStatus status : {JobStatus::kFailed, JobStatus::kPaused}) {
    std::ranges::copy_if(reader.jobs_with_status(status), std::back_inserter(jobs),
                         [&](const catalog::Job& other) {
                           // A merge does none of the work of a build, and a build that has nothing to do
                           // need not end a pause.
                           return other.project == job_.project && other.cube == job_.cube &&
                                  other.range.overlaps(job_.range) && (builds || other.kind == job_.kind) &&
                                  (status == JobStatus::kFailed || !plan_.targets.empty());
                         });
  }
  return jobs;
}

std::optional<catalog::JobId> Attempt::job_in_the_way(catalog::Reader& reader) const {
  TimeSet wanted;
  for (const Target& target : plan_.targets) {
    wanted.add(target.range);
  }
  for (const catalog::Claim& claim : reader.claims(cube_.key)) {
    if (claim.status == JobStatus::kRunning && claim.job != run_.id() && wanted.overlaps(claim.range)) {
      return claim.job;
    }
  }
  return std::nullopt;
}

void Attempt::confirm(catalog::Reader& reader, const Target& target) const {
  if (!std::ranges::equal(reader.segment_files(cube_.key, target.range), target.replaced, {}, {},
                          &catalog::SegmentRecord::file)) {
    throw Outdated();
  }
}

void Attempt::store_findings(catalog::Writer& writer) const {
  for (const auto& [file, extent] : plan_.new_extents) {
    writer.put_extent(cube_.key, file, extent);
  }
  for (const catalog::FileVersion& file : plan_.vanished) {
    writer.remove_extent(cube_.key, file);
  }
  writer.set_contents(plan_.complete, contents_meaning(cube_));
  if (!plan_.agreeing.empty()) {
    writer.set_lookups(plan_.agreeing, planner_.value().lookup_state());
    writer.set_witness(plan_.compared_alone, "");
  }
}

void Attempt::renew_witness_if_due() {
  if (!planner_ || planner_->lookup_state().empty()) {
    return;
  }
  const std::string contents = contents_meaning(cube_);
  const std::size_t without =
      std::ranges::count_if(records_.segments, [&](const catalog::SegmentRecord& segment) {
        return segment.witness.empty() && segment.lookups == planner_->lookup_state() &&
               segment.contents == contents;
      });
  if (!is_witness_due(without + plan_.targets.size(), plan_.compared_alone.size())) {
    return;
  }
  run_.set_subject("", "");
  try {
    renew_witness(home_, cube_, planner_->lookup_state(), drafts_, run_);
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::kCancelled) {
      throw;
    }
    run_.log(fmt::format("The lookup rows that the segments saw could not be gathered. {}", error.what()));
  }
}

std::optional<catalog::JobId> Attempt::claim() {
  notice_dead_jobs(home_);
  const auto action = [&](catalog::Writer& writer) {
    confirm_definition(writer, cube_);
    if (job_in_the_way(writer)) {
      throw Outdated();
    }
    store_findings(writer);
    for (const catalog::Job& other : superseded_jobs(writer)) {
      writer.remove_claims(other.id, job_.range);
      if (std::ranges::count(writer.claims(cube_.key), other.id, &catalog::Claim::job) == 0) {
        writer.set_job_status(other.id, JobStatus::kSuperseded, home_.now(), other.error);
      }
    }
    writer.remove_claims(run_.id());
    for (const Target& target : plan_.targets) {
      confirm(writer, target);
      writer.add_claim(cube_.key, run_.id(), target.range);
    }
  };
  if (!plan_.targets.empty() || !plan_.refusals.empty() || run_.started()) {
    if (const auto other =
            home_.catalog().read([&](catalog::Reader& reader) { return job_in_the_way(reader); })) {
      return other;
    }
    run_.start(action);
  } else if (plan_.found_out_anything() ||
             !home_.catalog()
                  .read([&](catalog::Reader& reader) { return superseded_jobs(reader); })
                  .empty()) {
    home_.catalog().write(action);
  }
  return std::nullopt;
}

Waves Attempt::plan_waves() {
  const bool shares =
      !spark_ && std::ranges::count(plan_.targets, Target::Action::kBuild, &Target::action) > 1;
  const std::size_t most =
      shares ? build::most_segments_at_once(home_.memory_bytes(), planner_.value().lookups().lookups()) : 1;
  return {plan_.targets, most, home_.memory_bytes()};
}

std::vector<build::Summary> Attempt::aggregate(Wave wave, SegmentMaker::Files files,
                                               const build::Resources& resources) {
  if (spark_) {
    return {spark_->aggregate(wave.front(), *files.front(), resources)};
  }
  if (!feed_) {
    feed_.emplace(home_, listings_, cube_, waves_.value().smallest(), run_);
  }
  const build::Facts facts = feed_->facts_of(wave);
  return build::build_segments(listings_.project().database(), planner_.value().lookups().lookups(), facts,
                               files, resources);
}

std::vector<catalog::SegmentRecord> Attempt::make(Wave wave, SegmentMaker& maker) {
  if (const Target& target = wave.front(); target.action == Target::Action::kMerge) {
    catalog::SegmentRecord merged = maker.merge(target);
    if (std::ranges::count(plan_.agreeing, target.replaced.front()->file) > 0) {
      merged.lookups = planner_.value().lookup_state();
    }
    return {merged};
  }
  const std::vector<source::Part> parts = parts_of(all_portions(wave));
  try {
    std::vector<catalog::SegmentRecord> built =
        maker.build(wave, std::bind_front(&Attempt::aggregate, this, wave), planner_.value().lookups(),
                    listings_.check(cube_.fact()).time);
    listings_.confirm(cube_.fact(), parts);
    for (std::size_t index = 0; index < wave.size(); ++index) {
      note_origins(wave[index], built[index]);
    }
    return built;
  } catch (const UserError& error) {
    // A file that is replaced under its reader can look damaged. Name the real cause.
    if (error.code() == ErrorCode::kBadSource) {
      listings_.confirm(cube_.fact(), parts);
    }
    throw;
  }
}

void Attempt::note_origins(const Target& target, catalog::SegmentRecord& segment) const {
  for (catalog::Input& input : segment.inputs) {
    input.marked =
        (input.marked && !job_.force) || is_marked(listings_.listing(cube_.fact()), input.file.path);
  }
  std::string lookups = lookup_files_digest(listings_, cube_.model->bound);
  if (target.action == Target::Action::kBuild || target.replaced.front()->built_with == lookups) {
    segment.built_with = std::move(lookups);
  }
}

void Attempt::warn_of_lost_history(const Target& target, const catalog::SegmentRecord& segment,
                                   JobReport& report) {
  if (target.action == Target::Action::kBuild && !target.replaced.empty() &&
      target.replaced.front()->rows > 0 && target.replaced.front()->built_with != segment.built_with &&
      std::ranges::any_of(cube_.model->bound.nodes, &ModelNode::as_built)) {
    warn(report, fmt::format("Segment {} was rebuilt after its lookups changed, so its joins with 'history: "
                             "as_built' now have today's values.",
                             format_range(target.range)));
  }
}

/// Not before there is a segment from it: a job that fails must leave queries with the check that they had.
void Attempt::store_database_check(catalog::Writer& writer) const {
  if (planner_ && listings_.databases() != nullptr) {
    listings_.databases()->store(writer);
  }
}

void Attempt::publish(Wave wave, std::span<const Made> made) {
  run_.commit([&](catalog::Writer& writer) {
    writer.remove_claims(run_.id(), range_of(wave));
    if (made.empty()) {
      return;
    }
    confirm_definition(writer, cube_);
    const Time now = home_.now();
    for (const auto& [target, segment] : made) {
      confirm(writer, target);
      for (const catalog::SegmentRecord* old : target.replaced) {
        writer.retire_segment(cube_.key, old->file, now);
      }
      writer.add_segment(cube_.key, segment);
    }
    // It has a line for each day of the table, which is much to write again with each of many waves.
    if (!has_published_ || &wave.back() == &plan_.targets.back()) {
      store_database_check(writer);
    }
    writer.forget_files_retired_by(home_.grace_cutoff());
  });
  has_published_ |= !made.empty();
}

void Attempt::warn(JobReport& report, std::string warning) {
  run_.log(warning);
  report.warnings.push_back(std::move(warning));
}

void Attempt::tell_of(const Made& made, JobReport& report) {
  const auto& [target, segment] = made;
  const std::string range = format_range(target.range);
  warn_of_lost_history(target, segment, report);
  run_.log(fmt::format("Published {}: {}, {}, {}.", range, counted(segment.rows, "row"),
                       counted(segment.cells, "cell"), format_size(segment.bytes)));
  ++report.segments_written;
  // A backfill's own cuts may fall on days without rows, which is no news.
  const bool asked_for = job_.range.end != kOpenEnd || plan_.targets.size() == 1;
  if (segment.rows == 0 && target.action == Target::Action::kBuild && asked_for) {
    warn(report, fmt::format("Table {} has no rows for the cube{}, so that segment is empty.",
                             cube_.fact().name(), target.range == TimeRange{} ? "" : " in " + range));
  }
}

void Attempt::begin(Wave wave, const SegmentMaker& maker) {
  const auto done = static_cast<std::size_t>(wave.data() - plan_.targets.data());
  run_.set_part(done, wave.size(), plan_.targets.size());
  run_.set_subject(range_of(wave) == TimeRange{} ? "" : format_range(range_of(wave)) + ": ",
                   outlook(done, wave.size(), plan_.targets.size(), maker.source_rows(),
                           std::chrono::steady_clock::now() - began_));
  for (const Target& target : wave) {
    run_.log(fmt::format("Writing {}: {}", format_range(target.range), sentence(target.reason)));
  }
}

void Attempt::write(Wave wave, SegmentMaker& maker, JobReport& report) {
  begin(wave, maker);
  std::vector<catalog::SegmentRecord> segments;
  try {
    segments = make(wave, maker);
  } catch (const UserError& error) {
    if (wave.size() == 1 || !is_fault_of_the_rows(error)) {
      throw;
    }
    // The segments before the bad row can be published. If all read its file, the first one shows that.
    const std::size_t half = (wave.size() + 1) / 2;
    for (const Wave part : {wave.first(1), wave.first(half).subspan(1), wave.subspan(half)}) {
      if (!part.empty()) {
        write(part, maker, report);
      }
    }
    return;
  }
  std::vector<Made> made;
  for (std::size_t index = 0; index < wave.size(); ++index) {
    if (const auto loss =
            find_shrinkage(home_, listings_.project(), cube_, wave[index], segments[index], run_)) {
      plan_.refusals.push_back(wave[index].loss_if_smaller + ' ' + *loss);
    } else {
      made.push_back({wave[index], segments[index]});
    }
  }
  publish(wave, made);
  for (const Made& each : made) {
    tell_of(each, report);
  }
}

void Attempt::execute(JobReport& report) {
  for (std::string& warning : plan_.warnings) {
    warn(report, std::move(warning));
  }
  SegmentMaker maker(home_, cube_, drafts_, run_);
  Waves& waves = waves_.emplace(plan_waves());
  began_ = std::chrono::steady_clock::now();
  for (Wave wave = waves.next(); !wave.empty(); wave = waves.next()) {
    const auto start = std::chrono::steady_clock::now();
    write(wave, maker, report);
    waves.took(std::chrono::steady_clock::now() - start);
  }
  if (plan_.targets.empty() && listings_.databases() != nullptr) {
    home_.catalog().write([&](catalog::Writer& writer) {
      confirm_definition(writer, cube_);
      store_database_check(writer);
    });
  }
  report.source_rows += maker.source_rows();
  renew_witness_if_due();
  if (spark_ || (planner_ && listings_.databases() != nullptr)) {
    // While Spark is there to read their tables, and in the snapshot that the segments have.
    store_derived_copies(home_, listings_, cube_, run_);
  }
  if (!plan_.refusals.empty()) {
    throw UserError(ErrorCode::kNeedsForce,
                    "{}\nPut the {} back, or run 'cubit {} {} --force' to discard the rows that the "
                    "source no longer has.",
                    join(plan_.refusals, "\n"), cube_.fact().is_live() ? "rows" : "files", name_of(job_.kind),
                    cube_.name());
  }
}

}  // namespace cubit::engine
