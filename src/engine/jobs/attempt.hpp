#pragma once

#include <memory>
#include <optional>

#include "engine/jobs/job_run.hpp"
#include "engine/jobs/segment_maker.hpp"
#include "engine/jobs/spark_build.hpp"
#include "engine/reports.hpp"

namespace cubit::engine {

/// A job's plan, made from one look at the metastore and the sources, and its execution.
/// The arguments must outlive it.
class Attempt {
 public:
  /// Makes the plan.
  Attempt(Home& home, std::shared_ptr<const Project> project, const catalog::Job& job, JobRun& run);

  /// Reserves the plan's ranges, and supersedes the stopped jobs that were to build them. Returns the running
  /// job that is in the way, if any. Throws Outdated if the plan no longer fits the cube.
  std::optional<catalog::JobId> claim();

  /// Publishes the targets a wave at a time, so that a failure loses the work of at most one wave.
  void execute(JobReport& report);

 private:
  struct Made {
    const Target& target;
    const catalog::SegmentRecord& segment;
  };

  std::vector<catalog::Job> superseded_jobs(catalog::Reader& reader) const;
  std::optional<catalog::JobId> job_in_the_way(catalog::Reader& reader) const;
  void confirm(catalog::Reader& reader, const Target& target) const;
  void store_findings(catalog::Writer& writer) const;
  void renew_witness_if_due();
  Waves plan_waves();
  std::vector<build::Summary> aggregate(Wave wave, SegmentMaker::Files files,
                                        const build::Resources& resources);
  std::vector<catalog::SegmentRecord> make(Wave wave, SegmentMaker& maker);
  void note_origins(const Target& target, catalog::SegmentRecord& segment) const;
  void warn_of_lost_history(const Target& target, const catalog::SegmentRecord& segment, JobReport& report);
  void store_database_check(catalog::Writer& writer) const;
  void publish(Wave wave, std::span<const Made> made);
  void tell_of(const Made& made, JobReport& report);
  void begin(Wave wave, const SegmentMaker& maker);
  void write(Wave wave, SegmentMaker& maker, JobReport& report);
  void warn(JobReport& report, std::string warning);

  Home& home_;
  const catalog::Job& job_;
  JobRun& run_;
  Listings listings_;
  const Cube& cube_;
  CubeRecords records_;
  std::optional<SparkBuild> spark_;
  std::optional<Planner> planner_;  ///< A merge has none.
  Plan plan_;
  Drafts drafts_;
  std::optional<Waves> waves_;
  std::optional<FactFeed> feed_;
  std::chrono::steady_clock::time_point began_;
  bool has_published_ = false;
};

}  // namespace cubit::engine
