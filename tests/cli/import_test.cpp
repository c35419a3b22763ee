#include "cli/program.hpp"

namespace cubit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ImportCommandTest : public ProgramTest {
 protected:
  ImportCommandTest() {
    folder_.write("meta/table/DEFAULT.T.json",
                  R"({"name": "T", "columns": [{"id": "1", "name": "CITY", "datatype": "string"}]})");
    folder_.write("meta/model_desc/m.json", R"({"name": "m", "fact_table": "DEFAULT.T"})");
    folder_.write("meta/cube_desc/bad.json", R"({"name": "bad", "model_name": "m"})");
    folder_.write(
        "meta/cube_desc/good.json",
        R"({"name": "good", "model_name": "m", "rowkey": {"rowkey_columns": [{"column": "CITY"}]}})");
    folder_.write("rows/DEFAULT.T.csv", "Troms\xF8\nOslo\n");
  }
};

TEST_F(ImportCommandTest, ReportsOnEachCubeAndThenSpeaksKylinsSql) {
  EXPECT_THAT(
      output("cubit apply --encoding t=latin-1 meta --data rows"),
      AllOf(HasSubstr("Create cube good (1 cuboid)"), HasSubstr("cube bad\n  refused: It has no rowkey"),
            HasSubstr("Imported 1 cube into project default, with 1 refusal and 0 warnings.")));
  output("cubit build good");
  EXPECT_EQ(output("cubit sql --format csv 'SELECT max(city) FROM default.t'"), "EXPR$0\nTromsø\n");
  EXPECT_THAT(output("cubit sql 'EXPLAIN PLAN FOR SELECT count(*) FROM t'"), HasSubstr("from cube good"));
}

TEST_F(ImportCommandTest, TheReportCanBeJson) {
  EXPECT_THAT(output("cubit apply meta --dry-run --format json"),
              HasSubstr(R"({"project":"default","object":"cube bad","kind":"refused","text":"It has no)"));
}

TEST_F(ImportCommandTest, FailsIfEveryCubeIsRefused) {
  EXPECT_EQ(run("rm meta/cube_desc/good.json; cubit apply meta").status, 1);
}

TEST_F(ImportCommandTest, DataGoesOnlyWithAFolder) {
  EXPECT_THAT(run("cubit apply project.yaml --data rows").err, HasSubstr("folder of Kylin's JSON"));
}

}  // namespace
}  // namespace cubit::test
