#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "engine/browse/overview.hpp"
#include "engine/core.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/definitions/meaning.hpp"
#include "kylin/reference_files.hpp"
#include "support/errors.hpp"

namespace cubit::test {
namespace {

using engine::Put;
using kylin::Descriptor;
using testing::HasSubstr;

class Descriptors {
 public:
  Descriptors(TestHome& home, std::string project)
      : core_(home.engine().core()), project_(std::move(project)) {}

  engine::Overview overview() const { return {core_, project_, nullptr}; }

  Descriptor model(const std::string& name) const {
    const engine::Overview project = overview();
    return kylin::describe_model(project.parts(project.model(name)),
                                 project.labels(engine::kModelKind, name));
  }

  Descriptor cube(const std::string& name) const {
    const engine::Overview project = overview();
    const engine::Cube& cube = project.cube(name);
    return kylin::describe_cube({cube.definition, cube.bound(), project.labels(engine::kCubeKind, name)});
  }

  void put(const Descriptor& descriptor, Put put, bool force = false) const {
    const engine::Definitions definitions(core_, nullptr);
    if (descriptor.contains("fact_table")) {
      definitions.put_model(project_, descriptor.dump(), put, force);
    } else {
      definitions.put_cube(project_, descriptor.dump(), put, force);
    }
  }

  /// Makes a cube and its model anew from their descriptors alone.
  void expect_same_copy(const std::string& name) const {
    SCOPED_TRACE(name);
    Descriptor copy = cube(name);
    Descriptor its_model = model(copy["model_name"]);
    its_model["name"] = copy["model_name"] = "model_of_" + name;
    copy["name"] = "copy_of_" + name;
    put(its_model, Put::kCreate);
    put(copy, Put::kCreate);
    const engine::Overview project = overview();
    EXPECT_EQ(version_of(project.cube("copy_of_" + name)), version_of(project.cube(name)));
    EXPECT_EQ(cube("copy_of_" + name), copy);
  }

 private:
  engine::Core& core_;
  std::string project_;
};

TEST_F(KylinFilesTest, TheDescriptorsOfImportedCubesReadBackAsTheSameCubes) {
  const Descriptors project(home_, import("sample", {"KYLIN_COUNTRY=latin-1"}).applied.project);
  project.expect_same_copy("kylin_sales_cube");
  EXPECT_THAT(project.cube("kylin_sales_cube")["measures"].dump(), HasSubstr("\"GMV_SUM\""));
}

TEST_F(KylinFilesTest, TheDescriptorOfACubeWithEveryKindOfMeasureReadsBackAsTheSameCube) {
  const Descriptors project(home_, import("suite").applied.project);
  project.expect_same_copy("ci_left_join_cube");
}

class YamlDescriptorTest : public testing::Test {
 protected:
  YamlDescriptorTest() {
    home_.folder().write("sales.csv",
                         "day,shop,Unit Price,n,note,a.b\n20240101,1,2.50,3,x,7\n20240102,2,1.25,4,y,8\n");
    home_.folder().write("shops.csv", "id,code,city,country,manager\n1,1,Oslo,NO,Ann\n2,2,Rome,IT,Bo\n");
    home_.apply(R"yaml(
project: shop
tables: {sales: {path: sales.csv}, shops: {path: shops.csv}}
models:
  star:
    fact: sales
    joins:
      - {table: shops, type: left, condition: shop = shops.id}
      - {table: shops, alias: Next, condition: shop % 2 + 1 = Next.code}
    partition: {column: day}
    filter: '"Unit Price" > 0 AND note <> ''it''''s a \ "b"'''
  kept:
    fact: sales
    joins: [{table: shops, condition: shop = id, history: as_built}]
    partition: {column: day, format: yyyyMMdd}
    filter: n / 2 > 1
cubes:
  wide:
    model: star
    dimensions: [day, shops.country, shops.city, n % 2, '"a.b"', Next.city]
    derived: [shops.manager]
    extended: {note: day}
    measures: [COUNT(*), 'SUM("Unit Price" * n)', AVG(n), MAX(note), "COUNT(DISTINCT n, note)", "COUNT(DISTINCT (n, note))",
               "TOP_N(n, note, 10)", "COUNT_DISTINCT_HLL(n, 12)", "PERCENTILE_APPROX(n, 0.5, 50)"]
    aggregation_groups:
      - {includes: [day, country, shops.city, n % 2], mandatory: [day], hierarchies: [[country, shops.city]]}
    cuboids: [[country, n % 2]]
    exclude_cuboids: [[day, country]]
    mandatory_only: true
    parent_forward: 3
    auto_merge: [7d]
    start: 2023-01-01
  plain: {model: kept, dimensions: [day, city], measures: [sum(n)], freshness: built, freeze_after: 900d}
)yaml");
  }

  TestHome home_;
  Descriptors project_{home_, "shop"};
};

TEST_F(YamlDescriptorTest, WhatKylinLacksTravelsInTheDescriptorToo) { project_.expect_same_copy("wide"); }

TEST_F(YamlDescriptorTest, SendingADescriptorBackUnchangedChangesNothing) {
  const std::string before = home_.engine().export_yaml();
  for (const Descriptor& descriptor :
       {project_.model("star"), project_.model("kept"), project_.cube("wide"), project_.cube("plain")}) {
    project_.put(descriptor, Put::kUpdate);
  }
  EXPECT_EQ(home_.engine().export_yaml(), before);
}

TEST_F(YamlDescriptorTest, AnEditKeepsTheSettingsThatDescriptorsLack) {
  Descriptor cube = project_.cube("plain");
  cube["description"] = "By day";
  cube["measures"].push_back(Descriptor::parse(
      R"({"name":"MOST","function":{"expression":"MAX","parameter":{"type":"column","value":"SALES.N"}}})"));
  project_.put(cube, Put::kUpdate);
  Descriptor model = project_.model("kept");
  model["lookups"][0]["join"]["type"] = "left";
  project_.put(model, Put::kUpdate);

  const std::string yaml = home_.engine().export_yaml();
  for (const char* part : {"MAX(sales.n)", "freshness: built", "freeze_after: 900d", "filter: n / 2 > 1",
                           "type: left, condition: sales.shop = shops.id, history: as_built"}) {
    EXPECT_THAT(yaml, HasSubstr(part));
  }
  EXPECT_EQ(project_.cube("plain")["description"], "By day");
  EXPECT_EQ(project_.cube("plain")["measures"][2]["name"], "MOST");
}

TEST_F(YamlDescriptorTest, AChangeThatDiscardsSegmentsNeedsForce) {
  home_.build({.cube = "plain"});
  Descriptor model = project_.model("kept");
  model["filter_condition"] = "n > 3";
  EXPECT_THAT([&] { project_.put(model, Put::kUpdate); }, fails_with(ErrorCode::kNeedsForce));
  EXPECT_THAT([&] { project_.put(model, Put::kCreate); }, fails_with(ErrorCode::kConflict));
  project_.put(model, Put::kUpdate, /*force=*/true);
  EXPECT_EQ(project_.model("kept")["filter_condition"], "n > 3");
}

TEST_F(YamlDescriptorTest, StatementsMayNameTablesAsKylinsClientsDo) {
  home_.build({.cube = "wide"});
  for (const char* sql : {R"(SELECT max(n) AS Top FROM "DEFAULT"."sales")",
                          R"(SELECT max("DEFAULT".sales.n) AS Top FROM defaultCatalog."DEFAULT".sales)",
                          R"(SELECT max(sales.n) AS Top FROM default.shops, default.sales)",
                          R"(SELECT max("default".n) AS Top FROM "DEFAULT".sales AS "default")"}) {
    sql::Result result;
    Control control;
    home_.engine().query({sql}, {}, result, control);
    EXPECT_EQ(result.columns.at(0).name, "Top") << sql;
    EXPECT_EQ(result.values.at(0).value(0), Value(std::int64_t{4})) << sql;
  }
}

TEST_F(YamlDescriptorTest, AColumnCalledDefaultKeepsItsFields) {
  home_.apply(R"({project: shop, views: {nested: 'SELECT {n: 7} AS "default", n FROM sales'}})");
  sql::Result result;
  Control control;
  home_.engine().query({R"(SELECT max("default".n) FROM "DEFAULT".nested)"}, {}, result, control);
  EXPECT_EQ(result.values.at(0).value(0), Value(std::int64_t{7}));
}

}  // namespace
}  // namespace cubit::test
