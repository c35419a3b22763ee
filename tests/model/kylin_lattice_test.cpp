#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "model/lattice.hpp"

namespace cubit {
namespace {

using nlohmann::json;

const std::string kFolder = "../shared/kylin/suite/cube_desc/";

std::vector<Text> names(const json& list) {
  std::vector<Text> texts;
  for (const json& name : list) {
    const std::string text = name;
    texts.push_back({text});
  }
  return texts;
}

/// Kylin's ids of the cuboids of one of its test cubes.
std::vector<std::uint64_t> cuboid_ids(const std::string& name) {
  json design = json::parse(std::ifstream(kFolder + name + ".json"));
  CubeDefinition cube;
  for (const json& column : design["rowkey"]["rowkey_columns"]) {
    cube.dimensions.push_back({column["column"]});
  }
  for (json& group : design["aggregation_groups"]) {
    json& rules = group["select_rule"];
    AggregationGroup& ours = cube.aggregation_groups.emplace_back(
        AggregationGroup{names(group["includes"]), names(rules["mandatory_dims"])});
    std::ranges::transform(rules["hierarchy_dims"], std::back_inserter(ours.hierarchies), names);
    std::ranges::transform(rules["joint_dims"], std::back_inserter(ours.joints), names);
    ours.dimension_cap = rules.value("dim_cap", 0);
  }
  cube.lattice = {
      design["override_kylin_properties"]["kylin.cube.aggrgroup.is-mandatory-only-valid"] == "true",
      design.value("parent_forward", 3)};
  const auto find = [&](const Text& column) {
    const auto found = std::ranges::find_if(cube.dimensions, [&](const Text& key) {
      return strcasecmp(key.text.c_str(), column.text.c_str()) == 0;
    });
    EXPECT_NE(found, cube.dimensions.end()) << column.text;
    return static_cast<std::uint16_t>(found - cube.dimensions.begin());
  };
  std::vector<std::uint64_t> ids;
  for (const Cuboid& cuboid : choose_cuboids(cube, find)) {
    std::uint64_t& id = ids.emplace_back();
    for (const std::uint16_t dimension : cuboid) {
      id |= std::uint64_t{1} << (cube.dimensions.size() - 1 - dimension);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

TEST(KylinLatticeTest, KylinsTestCubesGetKylinsCuboids) {
  if (!std::filesystem::exists(kFolder)) {
    GTEST_SKIP() << "Kylin's test cubes are not in " << kFolder;
  }
  EXPECT_THAT(
      cuboid_ids("test_kylin_cube_with_slr_desc"),
      testing::ElementsAre(263, 288, 295, 304, 311, 312, 319, 320, 327, 352, 359, 368, 375, 376, 383, 384,
                           391, 416, 423, 432, 439, 440, 447, 448, 455, 480, 487, 496, 503, 504, 511));
  EXPECT_THAT(cuboid_ids("test_kylin_cube_without_slr_desc"),
              testing::ElementsAre(129, 130, 131, 132, 133, 134, 135, 160, 176, 184, 192, 224, 240, 248, 249,
                                   250, 251, 252, 253, 254, 255));
  EXPECT_EQ(cuboid_ids("ssb").size(), 128);
  EXPECT_EQ(cuboid_ids("ci_inner_join_cube").size(), 14);
  EXPECT_EQ(cuboid_ids("ci_left_join_cube").size(), 17);
}

}  // namespace
}  // namespace cubit
