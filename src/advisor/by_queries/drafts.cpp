#include "advisor/by_queries/drafts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "advisor/cost_model.hpp"
#include "advisor/design/cuboids.hpp"
#include "advisor/planner.hpp"
#include "base/units.hpp"

namespace cubit::advisor {
namespace {

constexpr std::size_t kMostSharedDimensions = 40;

/// Every cuboid stores all of its cube's measures. So those of at least this many cells, and this share of
/// the fact rows, go into cubes of their own measures; up to so many for a fact table.
constexpr double kLargeCells = 100'000;
constexpr double kLargeShare = 0.1;
constexpr std::size_t kMostCubesOfLargeCuboids = 8;

/// Another cube costs each build a scan and each query a match, so it must spare this many measures.
constexpr std::size_t kSparedMeasures = 3;

using Needs = std::vector<Need*>;

Requirement requirement_of_all(const Needs& needs) {
  Requirement all;
  for (const Need* need : needs) {
    all.add(need->requirement);
  }
  return all;
}

std::vector<Reasoned> listed(const Parts& parts) {
  std::vector<Reasoned> entries;
  for (const auto& [text, reason] : parts) {
    entries.push_back({text, reason});
  }
  return entries;
}

struct DraftPlan {
  std::vector<Cuboid> cuboids;
  double bytes = 0;
  double seconds = 0;  ///< Of all the runs.
};

/// One cube for some needs of one star, before its cuboids are settled.
class Draft {
 public:
  Draft(Profiler& profiler, const Needs& needs)
      : star_(needs.front()->star), all_(requirement_of_all(needs)) {
    const CubeDesign outline{
        .name = {"proposal"}, .dimensions = listed(all_.dimensions), .measures = listed(all_.measures)};
    const ModelDesign model = star_->model_with(all_.lookups);
    bound_ = bind_design(profiler.setting.database, model, outline);
    estimator_ = make_estimator(profiler.setting, model, outline);
    // Among more dimensions than its own, a query may come to read others.
    for (Need* need : needs) {
      const Rehearsal rehearsal(profiler.setting, *need->query);
      if (std::optional<Demand> demand = demand_on(bound_, rehearsal.aggregations()[need->aggregation])) {
        demand->weight = need->weight;
        take(need, *demand);
      }
    }
  }

  /// The needs of large cuboids that would carry others' measures, by their own measures; then the rest.
  std::vector<Needs> split() const {
    std::vector<Needs> parts;
    Needs rest;
    for (std::size_t index = 0; index < needs_.size(); ++index) {
      const Parts& measures = needs_[index]->requirement.measures;
      const auto part = std::ranges::find_if(
          parts, [&](const Needs& others) { return others.front()->requirement.measures == measures; });
      const bool stays = estimator_->cells(demands_[index].needed()) <
                             std::max(kLargeCells, kLargeShare * estimator_->survey().rows) ||
                         all_.measures.size() < measures.size() + kSparedMeasures ||
                         (part == parts.end() && parts.size() == kMostCubesOfLargeCuboids);
      (stays ? rest : part != parts.end() ? *part : parts.emplace_back()).push_back(needs_[index]);
    }
    if (!rest.empty()) {
      parts.insert(parts.begin(), std::move(rest));
    }
    return parts;
  }

  DraftPlan plan_within(double budget) const {
    const std::vector<Cuboid> chosen =
        plan_cuboids(*estimator_, {.workload = normalized(demands_), .budget_bytes = budget});
    DraftPlan plan{trimmed(chosen)};
    if (!plan.cuboids.empty()) {
      plan.bytes = std::min(estimator_->total_bytes(plan.cuboids), estimator_->total_bytes(chosen));
    }
    for (const Demand& demand : demands_) {
      plan.seconds += demand.weight;
    }
    plan.seconds *= CostModel(*estimator_).mean_seconds(demands_, plan.cuboids);
    return plan;
  }

  /// Replaces the plan's estimate by what a trial build takes.
  void weigh(DraftPlan& plan) const {
    plan.bytes = plan.cuboids.empty() ? 0 : estimator_->weigh(plan.cuboids);
  }

  /// Leaves out all that no served need has.
  void add_to(Design& design, const DraftPlan& plan, double budget, std::vector<std::string>& taken) const {
    Needs served;
    Mask used = 0;
    for (std::size_t index = 0; index < needs_.size(); ++index) {
      const Mask needed = demands_[index].needed();
      if (std::ranges::any_of(plan.cuboids,
                              [&](const Cuboid& key) { return covers(mask_of(key), needed); })) {
        served.push_back(needs_[index]);
        used |= needed;
      } else {
        needs_[index]->refusal =
            fmt::format("its cuboid, of about {} rows and {}, does not earn a place in the budget of {}",
                        roughly(estimator_->cells(needed)),
                        size_text(estimator_->size(dimensions_of(needed)).bytes), size_text(budget));
      }
    }
    if (served.empty()) {
      return;
    }
    const Requirement kept = requirement_of_all(served);
    CubeDesign cube{
        .name = {name_after(star_->fact(), "cube", taken), fmt::format("About {}.", size_text(plan.bytes))},
        .model = add_model(design, kept.lookups, taken),
        .measures = listed(kept.measures)};
    for (const std::uint16_t dimension : dimensions_of(used)) {
      const std::string& text = bound_.dimensions[dimension].name;
      cube.dimensions.push_back(
          {text, fmt::format("Values{}: {}. {}", estimator_->survey().segments > 1 ? " in a segment" : "",
                             roughly(estimator_->values(dimension)), all_.dimensions.at(text))});
    }
    for (const Cuboid& key : plan.cuboids) {
      cube.cuboids.push_back(describe_cuboid(bound_, key, *estimator_));
    }
    design.cubes.push_back(std::move(cube));
  }

 private:
  static std::string size_text(double bytes) { return format_size(static_cast<std::uint64_t>(bytes)); }

  /// Without the dimensions that none of their own queries read. The planner adds those that cost no rows,
  /// but they do cost bytes.
  std::vector<Cuboid> trimmed(const std::vector<Cuboid>& cuboids) const {
    const CostModel model(*estimator_);
    std::vector<std::optional<Mask>> read(cuboids.size());
    for (const Demand& demand : demands_) {
      const auto best = std::ranges::min_element(cuboids, {}, [&](const Cuboid& key) {
        return covers(mask_of(key), demand.needed()) ? model.seconds(demand, key, estimator_->size(key))
                                                     : HUGE_VAL;
      });
      if (best != cuboids.end() && covers(mask_of(*best), demand.needed())) {
        std::optional<Mask>& dimensions = read[best - cuboids.begin()];
        dimensions = dimensions.value_or(0) | demand.needed();
      }
    }
    std::vector<Cuboid> kept;
    for (std::size_t index = 0; index < cuboids.size(); ++index) {
      Cuboid key = cuboids[index];
      std::erase_if(
          key, [&](std::uint16_t dimension) { return !covers(read[index].value_or(0), bit(dimension)); });
      if (read[index] && std::ranges::count(kept, key) == 0) {
        kept.push_back(std::move(key));
      }
    }
    return kept;
  }

  void take(Need* need, const Demand& demand) {
    const double cells = estimator_->cells(demand.needed());
    if (demand.filtered() == 0 && cells > std::max(kLargeCells, estimator_->survey().rows / 2)) {
      need->refusal = fmt::format(
          "a cuboid for it would have about {} rows, and no filter would let it skip any", roughly(cells));
      return;
    }
    needs_.push_back(need);
    demands_.push_back(demand);
  }

  std::string add_model(Design& design, const std::set<std::string>& lookups,
                        std::vector<std::string>& taken) const {
    ModelDesign model = star_->model_with(lookups);
    for (const ModelDesign& other : design.models) {
      if (other.fact.text == model.fact.text && other.joins == model.joins) {
        return other.name;
      }
    }
    model.name = name_after(star_->fact(), "model", taken);
    return design.models.emplace_back(std::move(model)).name;
  }

  Star* star_;
  Requirement all_;
  BoundCube bound_;
  std::unique_ptr<Estimator> estimator_;
  Needs needs_;
  std::vector<Demand> demands_;  ///< Of each need.
};

/// Each need joins the group of its star to which it adds the fewest dimensions, if there is room.
std::vector<Needs> group_needs(std::span<Need* const> needs) {
  std::vector<Needs> groups;
  std::vector<Requirement> shared;
  for (Need* need : needs) {
    std::size_t best = groups.size();
    std::size_t fewest = SIZE_MAX;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const std::size_t added = std::ranges::count_if(need->requirement.dimensions, [&](const auto& part) {
        return !shared[group].dimensions.contains(part.first);
      });
      if (groups[group].front()->star == need->star && added < fewest &&
          shared[group].dimensions.size() + added <= kMostSharedDimensions &&
          !shared[group].spoils(need->requirement) && !need->requirement.spoils(shared[group])) {
        best = group;
        fewest = added;
      }
    }
    groups.resize(std::max(groups.size(), best + 1));
    shared.resize(groups.size());
    groups[best].push_back(need);
    shared[best].add(need->requirement);
  }
  return groups;
}

/// If the rows make a draft fail, it is halved until the needs that are at fault are found.
void add_drafts(Profiler& profiler, const Needs& needs, bool may_split, std::vector<Draft>& drafts) {
  std::optional<Draft> draft;
  try {
    draft.emplace(profiler, needs);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kEvaluation && error.code() != ErrorCode::kOverflow) {
      throw;
    }
    if (needs.size() == 1) {
      needs.front()->refusal = fmt::format("its cube could not be built: {}", error.what());
      return;
    }
    const auto middle = needs.begin() + std::ssize(needs) / 2;
    add_drafts(profiler, {needs.begin(), middle}, may_split, drafts);
    add_drafts(profiler, {middle, needs.end()}, may_split, drafts);
    return;
  }
  if (const std::vector<Needs> parts = draft->split(); may_split && parts.size() > 1) {
    for (const Needs& part : parts) {
      add_drafts(profiler, part, false, drafts);
    }
  } else {
    drafts.push_back(std::move(*draft));
  }
}

double bytes_of_all(const std::vector<DraftPlan>& plans) {
  return std::transform_reduce(plans.begin(), plans.end(), 0.0, std::plus(), std::mem_fn(&DraftPlan::bytes));
}

/// While the plans exceed the budget, shrinks the one that loses the least time for each byte.
std::vector<DraftPlan> share_budget(const std::vector<Draft>& drafts, double budget) {
  constexpr double kStep = 0.8;
  std::vector<DraftPlan> plans;
  for (const Draft& draft : drafts) {
    plans.push_back(draft.plan_within(budget));
  }
  std::vector<std::optional<DraftPlan>> smaller(plans.size());
  while (bytes_of_all(plans) > budget) {
    std::size_t best = 0;
    double least_loss = HUGE_VAL;
    for (std::size_t index = 0; index < plans.size(); ++index) {
      if (plans[index].bytes == 0) {
        continue;
      }
      std::optional<DraftPlan>& next = smaller[index];
      next = next ? std::move(next) : drafts[index].plan_within(kStep * plans[index].bytes);
      const double loss = (next->seconds - plans[index].seconds) / (plans[index].bytes - next->bytes);
      if (loss < least_loss) {
        best = index;
        least_loss = loss;
      }
    }
    plans[best] = std::exchange(smaller[best], std::nullopt).value();
  }
  // The last step may have freed more than it had to.
  for (std::size_t index = 0; plans.size() > 1 && index < plans.size(); ++index) {
    DraftPlan larger = drafts[index].plan_within(budget - bytes_of_all(plans) + plans[index].bytes);
    if (larger.seconds < plans[index].seconds) {
      plans[index] = std::move(larger);
    }
  }
  return plans;
}

}  // namespace

double design_cubes(Profiler& profiler, std::span<Need* const> needs, double budget, Design& design) {
  Control& control = profiler.setting.control;
  std::vector<Draft> drafts;
  for (const Needs& group : group_needs(needs)) {
    add_drafts(profiler, group, true, drafts);
  }
  std::vector<DraftPlan> plans;
  keep_within(budget, [&](double room) {
    control.begin_step("Plan the cuboids", 0, "");
    plans = share_budget(drafts, room);
    for (std::size_t index = 0; profiler.setting.budget > 0 && index < drafts.size(); ++index) {
      drafts[index].weigh(plans[index]);
    }
    return bytes_of_all(plans);
  });
  std::vector<std::string> taken = profiler.setting.taken_names;
  for (std::size_t index = 0; index < drafts.size(); ++index) {
    drafts[index].add_to(design, plans[index], budget, taken);
  }
  return bytes_of_all(plans);
}

}  // namespace cubit::advisor
