#include <gmock/gmock.h>

#include "model/stored_form.hpp"
#include "model/yaml.hpp"
#include "support/errors.hpp"

namespace cubit {
namespace {

using test::fails_with;
using testing::ElementsAre;

constexpr std::string_view kShop = R"yaml(project: shop
tables:
  sales: {path: ./data/../sales/, columns: {amount: DECIMAL(18,2), tax: DECIMAL(9,2)}}
  shops: &csv {path: shops.csv, delimiter: "\t", null_string: "NULL"}
  towns: {<<: *csv, path: /towns.csv}
models:
  star:
    fact: sales
    joins:
      - {table: shops, type: LEFT, condition: sales.shop_id = shops.id, alias: s, history: as_built}
    partition: {column: dt, format: yyyyMMdd, time_column: hour, time_format: HH}
    filter: "note <> 'a: #1'"
cubes:
  totals:
    model: star
    dimensions: [dt, coalesce(channel, web), s.city]
    measures: [SUM(amount)]
    aggregation_groups:
      - {includes: [dt, city], mandatory: [dt], hierarchies: [[dt, city]], joints: [], dim_cap: 2}
    cuboids: [[city, dt], []]
    exclude_cuboids: [[dt]]
    mandatory_only: true
    parent_forward: 0
    auto_merge: [28d, 7d]
    volatile: 2d
    retention: 1y
    start: 2024-01-01
    freeze_after: 90d
    freshness: built
)yaml";

ProjectDefinition shop() { return parse_yaml(kShop, "/project/shop.yaml"); }

void expect_same(const ProjectDefinition& left, const ProjectDefinition& right) {
  ASSERT_EQ(left.tables.size(), right.tables.size());
  for (std::size_t index = 0; index < left.tables.size(); ++index) {
    EXPECT_TRUE(same_definition(left.tables[index], right.tables[index]));
  }
  EXPECT_TRUE(same_definition(left.models.at(0), right.models.at(0)));
  EXPECT_TRUE(same_definition(left.cubes.at(0), right.cubes.at(0)));
}

TEST(YamlTest, EveryKeyReachesItsDefinition) {
  const ProjectDefinition project = shop();
  EXPECT_EQ(project.tables[0].path.text, "/project/sales/");
  EXPECT_THAT(project.tables[0].declared, ElementsAre(ColumnDefinition{"amount", "DECIMAL(18,2)"},
                                                      ColumnDefinition{"tax", "DECIMAL(9,2)"}));
  EXPECT_EQ(project.tables[2].path.text, "/towns.csv");
  EXPECT_EQ(project.tables[2].options.at("delimiter").text, "\t");
  const JoinDefinition& join = project.models[0].joins.at(0);
  EXPECT_TRUE(!join.inner && join.as_built && join.alias == "s");
  EXPECT_EQ(join.condition.where(), "/project/shop.yaml:10: ");
  const CubeDefinition& cube = project.cubes[0];
  EXPECT_EQ(cube.dimensions.at(1).text, "coalesce(channel, web)");
  EXPECT_EQ(cube.aggregation_groups.at(0).dimension_cap, 2);
  EXPECT_THAT(cube.auto_merge, ElementsAre(7 * kDay, 28 * kDay));
  EXPECT_EQ(cube.retention, 365 * kDay);
  EXPECT_EQ(cube.start, parse_time("2024-01-01"));
  EXPECT_EQ(cube.freshness, Freshness::kBuilt);
}

TEST(YamlTest, WrittenYamlReadsBackTheSame) {
  expect_same(shop(), parse_yaml(to_yaml(shop()), "/elsewhere.yaml"));
}

TEST(YamlTest, AMistakeNamesItsLineAndTheNearestValidName) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"tabels: {}", "x.yaml:1: 'tabels' is not a key of a project. Did you mean 'tables'?"},
      {"cubes:\n c:\n  model: m\n  dimensions: [a]\n  aggregation_groups:\n  - {includes: [a], "
       "dimension_cap: 1}",
       "x.yaml:6: 'dimension_cap' is not a key of an aggregation group. Did you mean 'dim_cap'?"},
      {"tables:\n a: {path: a}\n A: {path: b}", "x.yaml:3: 'A' is given twice, here and on line 2"},
      {"models:\n m: {fact: f, joins: [{table: t, condition: c, type: letf}]}", "Did you mean 'left'?"},
      {"models:\n\n m: {joins: []}", "x.yaml:3: 'fact' is missing"},
      {"cubes:\n c: {model: m, dimensions: [a], cuboids: [a]}", "x.yaml:2: Expected a list of lists"},
      {"cubes:\n c: {model: m, dimensions: [a], retention: 7}", "x.yaml:2: '7' is not a duration"},
      {"models:\n m: {fact: f, filter: !test }", "x.yaml:2: YAML reads '!test' as a tag"},
      {"project: a\n---\nproject: b", "x.yaml:3: A second YAML document"},
      {"project: caf\xE9", "x.yaml:1: This is not UTF-8"},
      {"tables: &a {t: *a}", "An alias cannot stand inside"},
      {"tables: {a", "not valid YAML"},
      {", a", "x.yaml"},
      {"# nothing", "defines nothing"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_yaml(mistake.first, "x.yaml"); },
                fails_with(ErrorCode::kInvalidDefinition, mistake.second));
  }
}

TEST(YamlTest, TheAutopilotsBudgetIsWrittenBackExactly) {
  const auto cube_with = [](const std::string& autopilot) {
    return parse_yaml("cubes: {c: {model: m, dimensions: [], autopilot: " + autopilot + "}}", "x");
  };
  EXPECT_EQ(parse_yaml(to_yaml(cube_with("{budget: 2GB}")), "x").cubes[0].autopilot, std::uint64_t{2} << 30);
  EXPECT_EQ(parse_yaml(to_yaml(cube_with("1234567")), "x").cubes[0].autopilot, 1'234'567);
  for (const char* wrong : {"true", "0", "{}", "{size: 1GB}"}) {
    EXPECT_THAT([&] { cube_with(wrong); }, fails_with(ErrorCode::kInvalidDefinition));
  }
}

TEST(YamlTest, SizeNestingAndAliasesAreLimited) {
  std::string aliases = "a0: &a0 " + std::string(60'000, 'x') + '\n';
  for (int level = 1; level < 40; ++level) {
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  }
  for (const std::string& yaml : {aliases, std::string(5000, '['), std::string(17 << 20, ' ')}) {
    EXPECT_THAT([&] { parse_yaml(yaml, "x"); }, fails_with(ErrorCode::kLimitExceeded));
  }
}

TEST(StoredFormTest, DefinitionsComeBackWithTheirPlaces) {
  ProjectDefinition loaded = shop();
  for (TableDefinition& table : loaded.tables) {
    table = from_stored<TableDefinition>(to_stored(table));
  }
  loaded.models[0] = from_stored<ModelDefinition>(to_stored(loaded.models[0]));
  loaded.cubes[0] = from_stored<CubeDefinition>(to_stored(loaded.cubes[0]));
  EXPECT_EQ(to_yaml(loaded), to_yaml(shop()));
  EXPECT_EQ(loaded.cubes[0].model.where(), "/project/shop.yaml:15: ");
  loaded.cubes[0].retention.reset();
  EXPECT_FALSE(same_definition(loaded.cubes[0], shop().cubes[0]));
}

TEST(StoredFormTest, TheFirstVersionStaysReadableAndUnknownKeysAreIgnored) {
  const auto cube = from_stored<BoundCube>(
      R"({"version":1,"name":"c","later":[1],"model":{"nodes":[{"table":"t"},{"parent":0,"inner":false}]},)"
      R"("dimensions":[{"name":"a","expr":{"type":{"id":11,"precision":9,"scale":2},"columns":[{"node":1}]}},{}]})"
      "\n10,,");
  EXPECT_EQ(cube.dimensions.at(0).expr.type.name(), "DECIMAL(9,2)");
  EXPECT_EQ(cube.model.nodes.at(0).parent, -1);
  EXPECT_FALSE(cube.model.nodes.at(1).inner);
  EXPECT_THAT(cube.cuboids, ElementsAre(Cuboid{1, 0}, Cuboid{}));
}

TEST(StoredFormTest, CuboidsKeepAllDimensionsInOrder) {
  const BoundCube cube{.dimensions = std::vector<Dimension>(kMaxDimensions),
                       .cuboids = {{63, 0, 44}, {}, {1}}};
  EXPECT_EQ(from_stored<BoundCube>(to_stored(cube)).cuboids, cube.cuboids);
}

TEST(StoredFormTest, NewerAndDamagedTextsAreRefused) {
  EXPECT_THAT([] { from_stored<TableSchema>(R"({"version":2})"); }, fails_with(ErrorCode::kNewerFormat));
  for (const char* text :
       {"", "{}", "{\"version\":1,\"name\":3}\n,", "{\"version\":1}\n5,", "{\"version\":1}"}) {
    EXPECT_THAT([&] { from_stored<BoundCube>(text); }, fails_with(ErrorCode::kCorrupt)) << text;
  }
}

}  // namespace
}  // namespace cubit
