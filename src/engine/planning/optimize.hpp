#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/freshness/listings.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/plan.hpp"
#include "engine/reports.hpp"

/// The jobs' part in planning. A new choice is first stored with the definition, and then the segments are
/// brought up to it one by one. Those that a stopped job left behind still answer every query.
namespace cubit::engine {

/// The segments whose cuboids differ from the cube's, each to be made anew from itself.
Plan plan_reshape(Home& home, const Cube& cube, const CubeRecords& records);

/// Plans and executes a job as part of the run in hand, reloading the project as need be.
using Execute = std::function<void(const catalog::Job&, JobReport&)>;

/// The work of one run that bears on a cube's choice of cuboids. It keeps `project` up to date.
/// The arguments must outlive it.
class Optimizer {
 public:
  Optimizer(Home& home, std::shared_ptr<const Project>& project, const catalog::Job& job, JobRun& run,
            Execute execute)
      : home_(home), project_(project), job_(job), run_(run), execute_(std::move(execute)) {}

  /// The job of that kind.
  void optimize(JobReport& report);

  /// Has the first build of a cube that leaves its cuboids open make only the few that planning needs.
  void before_build();

  /// Then chooses the others; and chooses again whenever segments have become several times as large.
  /// A failure is only a warning, as the rows are built.
  void after_build(JobReport& report);

 private:
  const Cube& cube() const { return project_->cube(job_.cube); }
  void reload() { project_ = load_project(home_, job_.project, project_); }

  /// Stores what `decide` gives, if anything, at a moment when no other job is at work on the cube, since
  /// that one would fail. Unless it `waits` for such a moment, it may give up. Gives whether it stored
  /// anything.
  bool adopt(const std::function<std::optional<BoundCube>()>& decide, bool waits);
  bool store(const BoundCube& bound, bool waits);
  void reshape(JobReport& report);

  /// Drops what is worth least if the segments came out larger than `budget`.
  void keep_within(std::uint64_t budget, JobReport& report);
  BoundCube with_choice(std::vector<Cuboid> cuboids, PlannerChoice choice) const;

  Home& home_;
  std::shared_ptr<const Project>& project_;
  const catalog::Job& job_;
  JobRun& run_;
  Execute execute_;
};

/// Whether a first build would have the planner choose. A cube that is small keeps every subset of its
/// dimensions, which takes less time than to plan.
bool is_planned_at_first_build(const Listings& listings, const Cube& cube);

}  // namespace cubit::engine
