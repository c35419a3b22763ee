#include "model/lattice.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "model/mistake.hpp"

namespace cubit {
namespace {

/// A set of dimensions. As in Kylin's cuboid ids, the cube's last dimension is bit 0.
using Mask = std::uint64_t;
using Masks = std::unordered_set<Mask>;

bool holds(Mask set, Mask part) { return (part & ~set) == 0; }

/// Turns names into dimensions, and dimensions into masks and back.
struct Dimensions {
  Mask all() const { return count == 0 ? 0 : ~Mask{0} >> (kMaxDimensions - count); }
  Mask bit(std::size_t dimension) const { return Mask{1} << (count - 1 - dimension); }

  Cuboid list(const std::vector<Text>& names) const {
    Cuboid cuboid;
    for (const Text& name : names) {
      const std::uint16_t dimension = find(name);
      if (std::ranges::count(cuboid, dimension) != 0) {
        throw mistake(name, "'{}' is in this list twice. Remove one.", name.text);
      }
      cuboid.push_back(dimension);
    }
    return cuboid;
  }

  Mask mask(const Cuboid& cuboid) const {
    Mask set = 0;
    for (const std::uint16_t dimension : cuboid) {
      set |= bit(dimension);
    }
    return set;
  }

  Cuboid cuboid(Mask set) const {
    Cuboid members;
    for (std::size_t dimension = 0; dimension < count; ++dimension) {
      if ((set & bit(dimension)) != 0) {
        members.push_back(dimension);
      }
    }
    return members;
  }

  std::size_t count;
  const FindDimension& find;
};

/// An aggregation group. Its rules all become ladders: a cuboid holds one rung of each, or nothing of it.
/// A hierarchy's rungs are its prefixes; a joint, like a plain dimension, has a single rung.
class Group {
 public:
  Group(const AggregationGroup& group, const Dimensions& dimensions, const CubeDefinition& cube)
      : includes_(dimensions.mask(dimensions.list(group.includes))),
        cap_(group.dimension_cap > 0 ? group.dimension_cap : static_cast<int>(kMaxDimensions)),
        mandatory_only_(cube.lattice.mandatory_only) {
    mandatory_ = dimensions.mask(members(group.mandatory, dimensions));
    for (const std::vector<Text>& hierarchy : group.hierarchies) {
      Ladder& ladder = ladders_.emplace_back();
      for (const std::uint16_t level : rule(hierarchy, dimensions, cube.name)) {
        ladder.push_back((ladder.empty() ? 0 : ladder.back()) | dimensions.bit(level));
      }
    }
    for (const std::vector<Text>& joint : group.joints) {
      ladders_.push_back({dimensions.mask(rule(joint, dimensions, cube.name))});
    }
    for (const std::uint16_t plain : dimensions.cuboid(includes_ & ~ruled_ & ~mandatory_)) {
      ladders_.push_back({dimensions.bit(plain)});
    }
  }

  Mask includes() const { return includes_; }

  bool fits(Mask cuboid) const {
    const auto on_a_rung = [&](const Ladder& ladder) {
      const Mask part = cuboid & ladder.back();
      return part == 0 || std::ranges::count(ladder, part) != 0;
    };
    return cuboid != 0 && holds(includes_, cuboid) && holds(cuboid, mandatory_) &&
           (cuboid != mandatory_ || mandatory_only_) && std::ranges::all_of(ladders_, on_a_rung);
  }

  bool admits(Mask cuboid) const { return std::popcount(cuboid) <= cap_ && fits(cuboid); }

  /// Adds each cuboid that is one rung of one ladder above `cuboid`.
  void add_steps(Mask cuboid, std::vector<Mask>& steps) const {
    for (const Ladder& ladder : ladders_) {
      const auto rung =
          std::ranges::find_if(ladder, [&](Mask candidate) { return !holds(cuboid, candidate); });
      if (rung != ladder.end()) {
        steps.push_back(cuboid | *rung);
      }
    }
  }

  /// Its smallest cuboids, which are kept whatever the cap.
  std::vector<Mask> seeds() const {
    if (mandatory_only_ && mandatory_ != 0) {
      return {mandatory_};
    }
    std::vector<Mask> steps;
    add_steps(mandatory_, steps);
    return steps;
  }

  /// How many cuboids it admits, without listing them.
  std::uint64_t count() const {
    std::array<UInt128, kMaxDimensions + 1> by_width{};
    by_width[std::popcount(mandatory_ & ~ruled_)] = 1;
    for (const Ladder& ladder : ladders_) {
      const Mask needed = mandatory_ & ladder.back();
      auto wider = needed == 0 ? by_width : decltype(by_width){};
      for (const Mask rung : ladder) {
        for (std::size_t width = std::popcount(rung); holds(rung, needed) && width < wider.size(); ++width) {
          wider[width] += by_width[width - std::popcount(rung)];
        }
      }
      by_width = wider;
    }
    const auto first = static_cast<std::size_t>(std::popcount(mandatory_)) + (fits(mandatory_) ? 0 : 1);
    UInt128 total = 0;
    for (std::size_t width = first; width < by_width.size() && static_cast<int>(width) <= cap_; ++width) {
      total += by_width[width];
    }
    return static_cast<std::uint64_t>(total);
  }

 private:
  using Ladder = std::vector<Mask>;

  Cuboid members(const std::vector<Text>& names, const Dimensions& dimensions) const {
    Cuboid listed = dimensions.list(names);
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (!holds(includes_, dimensions.bit(listed[index]))) {
        throw mistake(names[index],
                      "'{}' is in a rule of this group, but not in its 'includes'. Add it there.",
                      names[index].text);
      }
    }
    return listed;
  }

  /// The members of a hierarchy or a joint.
  Cuboid rule(const std::vector<Text>& names, const Dimensions& dimensions, const Text& cube) {
    if (names.size() < 2) {
      throw mistake(names.empty() ? cube : names.front(),
                    "A hierarchy or a joint needs two dimensions or more.");
    }
    Cuboid listed = members(names, dimensions);
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (holds(ruled_, dimensions.bit(listed[index]))) {
        throw mistake(names[index],
                      "'{}' is in two hierarchies or joints of one group. Move one to another group.",
                      names[index].text);
      }
    }
    ruled_ |= dimensions.mask(listed);
    return listed;
  }

  Mask includes_;
  Mask mandatory_ = 0;
  Mask ruled_ = 0;  ///< The members of hierarchies and joints.
  int cap_;
  bool mandatory_only_;
  std::vector<Ladder> ladders_;
};

[[noreturn]] void too_many(const Text& place, const std::string& finding, std::size_t limit) {
  throw UserError(
      ErrorCode::kLimitExceeded,
      "{}{} cuboids; the limit is {}. Prune them: make a dimension 'mandatory', put dimensions in "
      "'hierarchies' or 'joints', set 'dim_cap', use several smaller groups, or list just the "
      "'cuboids' that you need.",
      place.where(), finding, with_commas(limit));
}

/// The cuboids of a cube's aggregation groups, by Kylin's procedure.
class GroupLattice {
 public:
  GroupLattice(const CubeDefinition& cube, const Dimensions& dimensions)
      : cube_(cube), base_(dimensions.all()) {
    std::uint64_t total = 0;
    for (const AggregationGroup& group : cube.aggregation_groups) {
      const std::uint64_t count = groups_.emplace_back(group, dimensions, cube).count();
      if (count > kMaxGroupCuboids) {
        too_many(group.includes.front(),
                 fmt::format("This group of cube '{}' yields {}", cube.name.text, with_commas(count)),
                 kMaxGroupCuboids);
      }
      total += count;
    }
    if (total > kMaxCuboids) {
      too_many(cube.name, fmt::format("The groups of cube '{}' yield {}", cube.name.text, with_commas(total)),
               kMaxCuboids);
    }
  }

  Masks climb() const {
    Masks cuboids = {base_};
    std::vector<Mask> pending;
    for (const Group& group : groups_) {
      std::ranges::copy_if(group.seeds(), std::back_inserter(pending),
                           [&](Mask seed) { return cuboids.insert(seed).second; });
    }
    while (!pending.empty()) {
      const Mask child = pending.back();
      pending.pop_back();
      for (const Mask parent : parents(child)) {
        const auto admits = [&](const Group& group) { return group.admits(parent); };
        if (!cuboids.contains(parent) && std::ranges::any_of(groups_, admits)) {
          cuboids.insert(parent);
          pending.push_back(parent);
        }
      }
    }
    return cuboids;
  }

  /// Adds cuboids until each has another within `forward` + 1 steps above it.
  void pad(Masks& cuboids, int forward) const {
    std::vector<Mask> pending(cuboids.begin(), cuboids.end());
    std::ranges::sort(pending);
    for (std::size_t next = 0; next < pending.size(); ++next) {
      Mask reached = best_parent(pending[next]);
      for (int hop = 0; hop < forward && reached != base_ && !cuboids.contains(reached); ++hop) {
        reached = best_parent(reached);
      }
      if (cuboids.insert(reached).second) {
        pending.push_back(reached);
      }
      if (cuboids.size() > kMaxCuboids) {
        too_many(cube_.name,
                 fmt::format("'parent_forward' gives cube '{}' over {}", cube_.name.text,
                             with_commas(kMaxCuboids)),
                 kMaxCuboids);
      }
    }
  }

 private:
  std::vector<Mask> parents(Mask cuboid) const {
    std::vector<Mask> found;
    for (const Group& group : groups_) {
      if (!group.fits(cuboid)) {
        continue;
      }
      if (group.includes() == cuboid) {
        found.push_back(base_);
        break;
      }
      group.add_steps(cuboid, found);
    }
    return found;
  }

  Mask best_parent(Mask cuboid) const {
    const std::vector<Mask> found = parents(cuboid);
    const auto cost = [](Mask parent) { return std::pair(std::popcount(parent), parent); };
    return found.empty() ? base_ : std::ranges::min(found, {}, cost);
  }

  const CubeDefinition& cube_;
  Mask base_;
  std::vector<Group> groups_;
};

Masks default_cuboids(const Dimensions& dimensions) {
  Masks cuboids = {dimensions.all()};
  if (dimensions.count <= kMostDimensionsForAll) {
    for (Mask cuboid = 0; cuboid < dimensions.all(); ++cuboid) {
      cuboids.insert(cuboid);
    }
    return cuboids;
  }
  for (std::size_t first = 0; first < dimensions.count; ++first) {
    for (std::size_t second = first; second < dimensions.count; ++second) {
      cuboids.insert(dimensions.bit(first) | dimensions.bit(second));
    }
  }
  return cuboids;
}

/// The cuboids that are not pinned, widest first.
std::vector<Mask> generated_cuboids(const CubeDefinition& cube, const Dimensions& dimensions,
                                    const Masks& excluded) {
  const bool grouped = !cube.aggregation_groups.empty();
  const GroupLattice lattice(cube, dimensions);
  Masks cuboids = grouped ? lattice.climb() : cube.cuboids.empty() ? default_cuboids(dimensions) : Masks();
  std::erase_if(cuboids, [&](Mask cuboid) { return excluded.contains(cuboid); });
  if (grouped && cube.lattice.parent_forward) {
    lattice.pad(cuboids, *cube.lattice.parent_forward);
  }
  std::vector<Mask> sorted(cuboids.begin(), cuboids.end());
  std::ranges::sort(sorted, std::greater(),
                    [](Mask cuboid) { return std::pair(std::popcount(cuboid), cuboid); });
  return sorted;
}

}  // namespace

std::vector<Cuboid> choose_cuboids(const CubeDefinition& cube, const FindDimension& find) {
  ensure(cube.dimensions.size() <= kMaxDimensions, "a cube's dimensions fit a mask");
  const Dimensions dimensions{cube.dimensions.size(), find};
  Masks excluded;
  for (const std::vector<Text>& names : cube.exclude_cuboids) {
    excluded.insert(dimensions.mask(dimensions.list(names)));
  }
  std::vector<Cuboid> cuboids;
  std::set<Cuboid> pinned;
  for (const std::vector<Text>& names : cube.cuboids) {
    Cuboid cuboid = dimensions.list(names);
    if (excluded.contains(dimensions.mask(cuboid))) {
      throw mistake(names.empty() ? cube.name : names.front(),
                    "This cuboid is in both 'cuboids' and 'exclude_cuboids'. Remove it from one.");
    }
    if (pinned.insert(cuboid).second) {
      cuboids.push_back(std::move(cuboid));
    }
  }
  for (const Mask mask : generated_cuboids(cube, dimensions, excluded)) {
    if (Cuboid cuboid = dimensions.cuboid(mask); !pinned.contains(cuboid)) {
      cuboids.push_back(std::move(cuboid));
    }
  }
  if (cuboids.empty()) {
    throw mistake(cube.name, "'exclude_cuboids' leaves cube '{}' no cuboid.", cube.name.text);
  }
  if (cuboids.size() > kMaxCuboids) {
    too_many(cube.name, fmt::format("Cube '{}' has {}", cube.name.text, with_commas(cuboids.size())),
             kMaxCuboids);
  }
  return cuboids;
}

}  // namespace cubit
