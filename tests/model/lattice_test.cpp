#include "model/lattice.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <set>

#include "model/yaml.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace cubit {
namespace {

using test::fails_with;
using testing::ElementsAre;

/// Dimensions are named by their index.
std::vector<Cuboid> cuboids_of(CubeDefinition cube, std::size_t dimensions) {
  cube.dimensions.resize(dimensions);
  return choose_cuboids(cube,
                        [](const Text& name) { return static_cast<std::uint16_t>(std::stoi(name.text)); });
}

std::vector<Cuboid> cuboids_of(const std::string& keys, std::size_t dimensions) {
  return cuboids_of(parse_yaml("cubes: {c: {model: m, dimensions: [], " + keys + "}}", "x").cubes[0],
                    dimensions);
}

std::string group_of_all(int dimensions, const std::string& rules = "") {
  std::string includes = "0";
  for (int dimension = 1; dimension < dimensions; ++dimension) {
    includes += ", " + std::to_string(dimension);
  }
  return fmt::format("aggregation_groups: [{{includes: [{}], {}}}]", includes, rules);
}

TEST(LatticeTest, WithNoRulesSmallCubesGetAllAndLargeOnesSinglesAndPairs) {
  EXPECT_THAT(cuboids_of("", 0), ElementsAre(Cuboid{}));
  EXPECT_EQ(cuboids_of("", 8).size(), 256);
  EXPECT_EQ(cuboids_of("", 9).size(), 1 + 9 + 36);
  EXPECT_EQ(cuboids_of("", 64).size(), 1 + 64 + 2016);
  EXPECT_THAT(cuboids_of("exclude_cuboids: [[1, 0], []]", 2), ElementsAre(Cuboid{0}, Cuboid{1}));
}

TEST(LatticeTest, PinnedCuboidsKeepTheirKeyOrder) {
  EXPECT_THAT(cuboids_of("cuboids: [[2, 0], [], [2, 0]]", 3), ElementsAre(Cuboid{2, 0}, Cuboid{}));
  EXPECT_THAT(cuboids_of("cuboids: [[1, 0], [0]], " + group_of_all(2), 3),
              ElementsAre(Cuboid{1, 0}, Cuboid{0}, Cuboid{0, 1, 2}, Cuboid{0, 1}, Cuboid{1}));
}

TEST(LatticeTest, MandatoryDimensionsAloneAreACuboidOnlyOnRequest) {
  const std::string group = group_of_all(3, "mandatory: [0], hierarchies: [[2, 1]]");
  EXPECT_THAT(cuboids_of(group, 3), ElementsAre(Cuboid{0, 1, 2}, Cuboid{0, 2}));
  EXPECT_THAT(cuboids_of(group + ", mandatory_only: true", 3),
              ElementsAre(Cuboid{0, 1, 2}, Cuboid{0, 2}, Cuboid{0}));
}

TEST(LatticeTest, TheCapCountsColumnsButSparesAGroupsSmallestCuboids) {
  EXPECT_THAT(cuboids_of(group_of_all(4, "joints: [[0, 1, 2]], dim_cap: 2"), 4),
              ElementsAre(Cuboid{0, 1, 2, 3}, Cuboid{0, 1, 2}, Cuboid{3}));
}

TEST(LatticeTest, PaddingBridgesTheGapBelowTheBase) {
  const std::string group = group_of_all(52, "dim_cap: 2");
  EXPECT_EQ(cuboids_of(group, 52).size(), 1379);
  EXPECT_EQ(cuboids_of(group + ", parent_forward: 0", 52).size(), 23'478);
}

TEST(LatticeTest, TooManyCuboidsAreRefusedWithTheirCount) {
  EXPECT_EQ(cuboids_of(group_of_all(15), 15).size(), 32'767);
  EXPECT_THAT([] { cuboids_of(group_of_all(16), 16); },
              fails_with(ErrorCode::kLimitExceeded, "65,535 cuboids"));
  EXPECT_THAT([] { cuboids_of(group_of_all(64), 64); },
              fails_with(ErrorCode::kLimitExceeded, "18,446,744,073,709,551,615"));
  EXPECT_THAT([] { cuboids_of(group_of_all(52, "dim_cap: 5"), 52); },
              fails_with(ErrorCode::kLimitExceeded, "dim_cap"));
}

TEST(LatticeTest, RulesThatContradictEachOtherAreRefused) {
  for (const std::string& keys :
       {group_of_all(2, "mandatory: [2]"), group_of_all(2, "joints: [[0]]"),
        group_of_all(2, "joints: [[0, 0]]"), group_of_all(3, "joints: [[0, 1]], hierarchies: [[1, 2]]"),
        std::string("cuboids: [[0]], exclude_cuboids: [[0]]")}) {
    EXPECT_THAT([&] { cuboids_of(keys, 3); }, fails_with(ErrorCode::kInvalidDefinition, "x:1: ")) << keys;
  }
}

TEST(LatticeTest, AnUncappedGroupYieldsTheBaseAndEverySubsetThatKeepsItsRules) {
  constexpr int kDimensions = 8;
  test::Random random(7);
  for (int round = 0; round < 100; ++round) {
    const std::vector<int> order =
        random.sample<int>({0, 1, 2, 3, 4, 5, 6, 7}, random.between(6, kDimensions));
    const auto names = [&](int first, int end) {
      std::vector<Text> texts;
      std::transform(&order[first], order.data() + end, std::back_inserter(texts),
                     [](int d) { return Text{std::to_string(d)}; });
      return texts;
    };
    const AggregationGroup group{names(0, std::ssize(order)), names(0, 1), {names(1, 4)}, {names(4, 6)}};
    std::set<Cuboid> expected;
    for (unsigned set = 1; set < 1U << kDimensions; ++set) {
      const auto has = [&](int position) { return (set >> order[position] & 1U) != 0; };
      const auto included =
          std::ranges::count_if(order, [&](int dimension) { return (set >> dimension & 1U) != 0; });
      const bool fits = included == std::popcount(set) && included > 1 && has(0) && has(1) >= has(2) &&
                        has(2) >= has(3) && has(4) == has(5);
      Cuboid cuboid;
      for (unsigned rest = set; rest != 0; rest &= rest - 1) {
        cuboid.push_back(std::countr_zero(rest));
      }
      if (fits || cuboid.size() == kDimensions) {
        expected.insert(cuboid);
      }
    }
    EXPECT_THAT(cuboids_of({.aggregation_groups = {group}}, kDimensions),
                testing::UnorderedElementsAreArray(expected));
  }
}

}  // namespace
}  // namespace cubit
