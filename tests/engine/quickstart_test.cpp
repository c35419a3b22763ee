#include "engine/quickstart.hpp"

#include <gmock/gmock.h>

#include "model/yaml.hpp"
#include "support/test_home.hpp"

namespace cubit::engine {
namespace {

Quickstart propose(test::TestHome& home, const std::string& name, const std::string& contents) {
  sql::Database database(sql::DatabaseOptions{});
  Control control;
  return propose_quickstart(database, home.folder().write(name, contents), home.folder().path(), control);
}

void expect_cube_answers(test::TestHome& home, const Quickstart& quickstart) {
  Control control;
  home.apply(quickstart.yaml);
  home.engine().build({.cube = quickstart.cube}, control);
  EXPECT_EQ(home.query(quickstart.query).route, "cube") << quickstart.yaml;
}

TEST(QuickstartTest, LabelsOfFewValuesBecomeDimensionsAndAmountsMeasures) {
  std::string rows = "order_id,note,city,year,sold,amount\n";
  for (int row = 0; row < 1200; ++row) {
    rows +=
        fmt::format("{0},n{0},c{1},202{2},2024-01-0{3} 08:00:00,{0}.5\n", row, row % 3, row % 2, row % 4 + 1);
  }
  test::TestHome home;
  const Quickstart quickstart = propose(home, "Sales 2024.csv", rows);
  EXPECT_EQ(quickstart.table, "sales_2024");
  const CubeDefinition cube = parse_yaml(quickstart.yaml, "x").cubes.at(0);
  const auto is = [](const char* text) { return testing::Field(&Text::text, text); };
  EXPECT_THAT(cube.dimensions, testing::ElementsAre(is("city"), is("CAST(sold AS DATE)"), is("year")));
  EXPECT_THAT(cube.measures, testing::ElementsAre(is("SUM(amount)")));
  expect_cube_answers(home, quickstart);
}

TEST(QuickstartTest, AwkwardNamesAndBareFilesStillGiveAWorkingCube) {
  for (const auto& [name, contents] :
       {std::pair("order.csv", "group,\"a: \"\"b\"\" #1\",Net (€)\nx,y,1\n"),
        std::pair("2024 [1].csv", "x\n1.5\n"), std::pair("null.csv", "a,b\n")}) {
    test::TestHome home;
    expect_cube_answers(home, propose(home, name, contents));
  }
}

}  // namespace
}  // namespace cubit::engine
