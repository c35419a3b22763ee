#include "engine/planning/optimize.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/units.hpp"
#include "build/builder.hpp"
#include "engine/core.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/definitions/resolve.hpp"
#include "engine/home/wording.hpp"
#include "engine/planning/forecast.hpp"
#include "engine/planning/job_request.hpp"
#include "model/lattice.hpp"

namespace cubit::engine {
namespace {

/// A choice that a build made stands until a segment has this many times the rows.
constexpr std::uint64_t kGrowthToChooseAgain = 4;

std::string summary_of(const Forecast& forecast) {
  return fmt::format("Planned within {}, from {}: add {} and drop {}, for {} and about {}.",
                     format_size(forecast.budget),
                     forecast.queries == 0 ? "no history" : "a history of " + with_commas(forecast.queries),
                     forecast.added.size(), forecast.dropped.size(),
                     counted(forecast.after.cuboids, "cuboid"), format_size(forecast.after.bytes));
}

/// Each of `wanted` in the key orders of `known` that have its dimensions, or else as it is.
std::vector<Cuboid> with_orders_of(std::span<const Cuboid> wanted, std::size_t pinned,
                                   std::span<const Cuboid> current, std::span<const Cuboid> planned) {
  std::multimap<advisor::Mask, const Cuboid*> orders;
  for (const std::span<const Cuboid> known : {current, planned}) {
    for (const Cuboid& key : known) {
      if (const advisor::Mask dimensions = advisor::mask_of(key);
          known.data() == current.data() || !orders.contains(dimensions)) {
        orders.emplace(dimensions, &key);
      }
    }
  }
  std::vector<Cuboid> cuboids(wanted.begin(), wanted.begin() + static_cast<std::ptrdiff_t>(pinned));
  std::set<Cuboid> listed(cuboids.begin(), cuboids.end());
  for (const Cuboid& key : wanted.subspan(pinned)) {
    if (!orders.contains(advisor::mask_of(key))) {
      cuboids.push_back(key);
    }
    for (auto [order, end] = orders.equal_range(advisor::mask_of(key)); order != end; ++order) {
      if (listed.insert(*order->second).second) {
        cuboids.push_back(*order->second);
      }
    }
  }
  return cuboids;
}

bool same_cuboids(const BoundCube& left, const BoundCube& right) {
  return std::set(left.cuboids.begin(), left.cuboids.end()) ==
         std::set(right.cuboids.begin(), right.cuboids.end());
}

}  // namespace

Plan plan_reshape(Home& home, const Cube& cube, const CubeRecords& records) {
  const std::string contents = contents_meaning(cube);
  Plan plan;
  std::size_t lacking = 0;
  for (const catalog::SegmentRecord& record : records.segments) {
    const SegmentPtr segment = open_briefly(home, record.file);
    const build::Coverage coverage = build::coverage(cube.bound(), *segment);
    if (coverage == build::Coverage::kLacksData) {
      ++lacking;
    } else if (coverage == build::Coverage::kLacksCuboids ||
               segment->cuboids().size() > cube.bound().cuboids.size()) {
      plan.targets.push_back(
          {Target::Action::kMerge, record.range, {&record}, {}, "the cube has other cuboids now"});
    } else if (record.contents != contents) {
      plan.complete.push_back(record.file);
    }
  }
  if (lacking > 0) {
    plan.warnings.push_back(
        fmt::format("Left as before, for lack of part of what the cube now defines: {}. 'cubit build {}' "
                    "rebuilds any that is not frozen.",
                    counted(lacking, "segment"), cube.name()));
  }
  return plan;
}

bool is_planned_at_first_build(const Listings& listings, const Cube& cube) {
  constexpr std::size_t kAlwaysSmall = 4;
  constexpr std::uint64_t kSmallSourceBytes = 16 << 20;
  const BoundCube& bound = cube.bound();
  const bool has_base = bound.cuboids.front().size() == bound.dimensions.size();
  const std::size_t dimensions = bound.dimensions.size() - cube.definition.extended.size();
  if (!leaves_cuboids_open(cube.definition) || !has_base || dimensions <= kAlwaysSmall) {
    return false;
  }
  if (dimensions > kMostDimensionsForAll) {
    return true;
  }
  std::uint64_t bytes = 0;
  for (const source::Part& part : listings.check(cube.fact()).listing.parts) {
    bytes += part.bytes;
  }
  return cube.fact().definition.source.has_value() || bytes > kSmallSourceBytes;
}

BoundCube Optimizer::with_choice(std::vector<Cuboid> cuboids, PlannerChoice choice) const {
  BoundCube bound = cube().bound();
  choice.pinned = cuboid_rules(*project_, cube()).pinned.size();
  choice.time = home_.now();
  bound.choice = choice;
  // In one order, equal designs have equal meanings.
  std::sort(cuboids.begin() + static_cast<std::ptrdiff_t>(choice.pinned), cuboids.end(),
            [](const Cuboid& left, const Cuboid& right) {
              return std::pair(right.size(), left) < std::pair(left.size(), right);
            });
  bound.cuboids = std::move(cuboids);
  return bound;
}

bool Optimizer::store(const BoundCube& bound, bool waits) {
  bool stored = false;
  const auto action = [&](catalog::Writer& writer) {
    stored = std::ranges::none_of(writer.claims(cube().key), [&](const catalog::Claim& claim) {
      return claim.status == catalog::JobStatus::kRunning && claim.job != run_.id();
    });
    if (stored) {
      store_bound(home_, writer, *project_, cube(), bound);
    }
  };
  const bool is_news = job_.kind == catalog::JobKind::kOptimize && !same_cuboids(bound, cube().bound());
  for (bool first = true;; first = false) {
    notice_dead_jobs(home_);
    is_news || run_.started() ? run_.start(action) : home_.catalog().write(action);
    if (stored || !waits) {
      return stored;
    }
    if (first) {
      run_.begin_step("Wait for the cube's other jobs", 0, "");
    }
    run_.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

bool Optimizer::adopt(const std::function<std::optional<BoundCube>()>& decide, bool waits) {
  bool overtaken = false;
  return until_current([&] {
    if (std::exchange(overtaken, true)) {
      reload();
    }
    const std::optional<BoundCube> bound = decide();
    const bool stored = bound && store(*bound, waits);
    if (stored) {
      reload();
    }
    return stored;
  });
}

void Optimizer::reshape(JobReport& report) {
  catalog::Job reshaping = job_;
  reshaping.kind = catalog::JobKind::kOptimize;
  reshaping.range = {};
  execute_(reshaping, report);
}

void Optimizer::keep_within(std::uint64_t budget, JobReport& report) {
  const auto trim = [&]() -> std::optional<BoundCube> {
    std::uint64_t bytes = 0;
    for (const catalog::SegmentRecord& segment : read_records(home_, cube()).segments) {
      bytes += segment.bytes;
    }
    if (bytes <= budget || !cube().bound().choice) {
      return std::nullopt;
    }
    // What a cuboid takes of a file's index is known only roughly.
    BoundCube bound = with_choice(Forecaster(home_, *project_, cube(), run_).trim(budget - budget / 200),
                                  *cube().bound().choice);
    if (same_cuboids(bound, cube().bound())) {
      return std::nullopt;
    }
    run_.log(fmt::format("The segments take {}, which is over the budget, so the cuboids worth least go.",
                         format_size(bytes)));
    return bound;
  };
  if (JobReport again; budget > 0 && adopt(trim, job_.kind == catalog::JobKind::kOptimize)) {
    reshape(again);
    report.segments_written = std::max(report.segments_written, again.segments_written);
  }
}

void Optimizer::optimize(JobReport& report) {
  const OptimizeRequest request = from_job_request(job_.request);
  std::uint64_t budget = request.budget;
  const auto decide = [&]() -> std::optional<BoundCube> {
    const BoundCube& bound = cube().bound();
    if (request.reset) {
      return bind_checked(project_->database(), cube().model->bound, cube().definition);
    }
    const PlannerChoice choice{.budget = request.budget > 0 || !bound.choice ? request.budget
                                                                             : bound.choice->budget};
    const CuboidRules rules = cuboid_rules(*project_, cube());
    if (request.cuboids && request.keeps_key_orders) {
      return with_choice(checked_cuboids(cube(), rules, *request.cuboids), choice);
    }
    run_.begin_step("Plan the cuboids", 0, "");
    Forecaster forecaster(home_, *project_, cube(), run_);
    const std::uint64_t allowed = request.budget > 0 ? request.budget : forecaster.usual_budget();
    const std::vector<Cuboid> planned = forecaster.plan(allowed);
    if (request.cuboids) {
      return with_choice(with_orders_of(checked_cuboids(cube(), rules, *request.cuboids), rules.pinned.size(),
                                        bound.cuboids, planned),
                         choice);
    }
    budget = allowed;
    const Forecast forecast = forecaster.describe(planned, budget);
    run_.log(summary_of(forecast));
    for (const Finding& warning : forecast.warnings) {
      run_.log(report.warnings.emplace_back(warning.message));
    }
    return with_choice(planned, choice);
  };
  adopt(decide, /*waits=*/true);
  reshape(report);
  keep_within(budget, report);
}

void Optimizer::before_build() {
  const auto decide = [&]() -> std::optional<BoundCube> {
    if (!leaves_cuboids_open(cube().definition) || cube().bound().choice ||
        !home_.catalog()
             .read([&](catalog::Reader& reader) { return reader.segment_files(cube().key); })
             .empty() ||
        !is_planned_at_first_build(Listings(home_, project_), cube())) {
      return std::nullopt;
    }
    std::vector<Cuboid> probes = advisor::probe_cuboids(cube().bound().dimensions.size());
    std::erase_if(probes, [excluded = cuboid_rules(*project_, cube()).excluded](const Cuboid& key) {
      return std::ranges::count(excluded, advisor::mask_of(key)) > 0;
    });
    return with_choice(std::move(probes), {.rows_at_build = 0});
  };
  adopt(decide, /*waits=*/false);
}

void Optimizer::after_build(JobReport& report) {
  const auto decide = [&]() -> std::optional<BoundCube> {
    if (!leaves_cuboids_open(cube().definition) || !cube().bound().choice ||
        !cube().bound().choice->rows_at_build) {
      return std::nullopt;
    }
    std::uint64_t rows = 0;
    for (const catalog::SegmentRecord& segment : read_records(home_, cube()).segments) {
      rows = std::max(rows, segment.rows);
    }
    if (rows <= *cube().bound().choice->rows_at_build * kGrowthToChooseAgain) {
      return std::nullopt;
    }
    run_.set_subject("", "");
    run_.begin_step("Plan the cuboids", 0, "");
    Forecaster forecaster(home_, *project_, cube(), run_);
    const std::uint64_t budget = forecaster.first_budget();
    std::vector<Cuboid> planned = forecaster.plan(budget);
    run_.log(summary_of(forecaster.describe(planned, budget)));
    return with_choice(std::move(planned), {.rows_at_build = rows});
  };
  try {
    if (JobReport reshaping; adopt(decide, /*waits=*/false)) {
      reshape(reshaping);
      report.segments_written = std::max(report.segments_written, reshaping.segments_written);
    }
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::kCancelled) {
      throw;
    }
    run_.log(report.warnings.emplace_back(
        fmt::format("The rows are built, but not yet the planner's cuboids; the next build tries again. {}",
                    error.what())));
  }
}

}  // namespace cubit::engine
