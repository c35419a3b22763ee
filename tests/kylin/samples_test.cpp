#include <gmock/gmock.h>

#include <algorithm>

#include "kylin/reference_files.hpp"
#include "model/kylin/import.hpp"
#include "model/lattice.hpp"
#include "support/errors.hpp"

namespace cubit::test {
namespace {

using kylin::Note;
using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::UnorderedElementsAreArray;

class KylinSamplesTest : public KylinFilesTest {
 protected:
  /// As Kylin numbers them: the first rowkey column is the highest bit.
  static std::vector<std::uint64_t> cuboid_ids(const std::string& folder, const std::string& name) {
    const auto cubes = kylin::read_backup({.folder = folder}).at(0).definition.cubes;
    const auto cube = std::ranges::find_if(cubes, [&](const auto& one) { return one.name.text == name; });
    const std::vector<Text>& dimensions = cubes.at(cube - cubes.begin()).dimensions;
    std::vector<std::uint64_t> ids;
    for (const Cuboid& cuboid : choose_cuboids(*cube, [&](const Text& dimension) {
           return std::ranges::find(dimensions, dimension.text, &Text::text) - dimensions.begin();
         })) {
      std::uint64_t& id = ids.emplace_back();
      for (const std::uint16_t dimension : cuboid) {
        id |= std::uint64_t{1} << (dimensions.size() - 1 - dimension);
      }
    }
    return ids;
  }
};

TEST_F(KylinSamplesTest, TheCuboidSetsAreThoseThatKylinsTestsAssert) {
  EXPECT_THAT(cuboid_ids(path("suite"), "test_kylin_cube_with_slr_desc"),
              UnorderedElementsAreArray({263, 288, 295, 304, 311, 312, 319, 320, 327, 352, 359,
                                         368, 375, 376, 383, 384, 391, 416, 423, 432, 439, 440,
                                         447, 448, 455, 480, 487, 496, 503, 504, 511}));
  EXPECT_THAT(cuboid_ids(path("suite"), "test_kylin_cube_without_slr_desc"),
              UnorderedElementsAreArray({129, 130, 131, 132, 133, 134, 135, 160, 176, 184, 192,
                                         224, 240, 248, 249, 250, 251, 252, 253, 254, 255}));
}

TEST_F(KylinSamplesTest, EveryBatchCubeOfTheSuiteHasKylinsNumberOfCuboids) {
  import("suite");
  std::map<std::string, std::uint64_t> counts;
  for (const engine::CubeInfo& cube : home_.engine().cubes()) {
    counts[cube.name] = cube.cuboids;
  }
  EXPECT_EQ(counts,
            (std::map<std::string, std::uint64_t>{{"ci_inner_join_cube", 14},
                                                  {"ci_left_join_cube", 17},
                                                  {"fifty_dim", 23'478},
                                                  {"ssb", 128},
                                                  {"test_kylin_cube_with_slr_desc", 31},
                                                  {"test_kylin_cube_with_slr_left_join_desc", 63},
                                                  {"test_kylin_cube_without_slr_desc", 21},
                                                  {"test_kylin_cube_without_slr_left_join_desc", 14}}));
}

TEST_F(KylinSamplesTest, ACubeOfTooManyCuboidsIsRefusedAlone) {
  const std::string copy = home_.folder().path() + "/backup";
  for (const char* folder : {"/table", "/model_desc", "/cube_desc"}) {
    std::filesystem::create_directories(copy + folder);
    for (const auto& file : std::filesystem::directory_iterator(path("suite") + folder)) {
      const auto name = file.path().extension() == ".bad" ? file.path().stem() : file.path().filename();
      std::filesystem::create_symlink(std::filesystem::absolute(file), (copy + folder) / name);
    }
  }
  const engine::ImportReport report = home_.engine().import_kylin({{.path = copy, .dry_run = true}}).at(0);
  EXPECT_THAT(report.notes, Contains(AllOf(Field(&Note::object, "cube fifty_dim_five_cap"),
                                           Field(&Note::text, HasSubstr("cuboids; the limit is")))));
  EXPECT_THAT(report.applied.changes, Contains(HasSubstr("ci_left_join_cube")));
}

TEST_F(KylinSamplesTest, TheSampleImportsAndNamesTheLineThatIsNotUtf8) {
  const engine::ImportReport report = import("sample");
  EXPECT_EQ(report.applied.project, "learn_kylin");
  EXPECT_THAT(report.applied.changes, Contains("Create cube kylin_sales_cube (161 cuboids)"));
  EXPECT_THAT(report.notes,
              Contains(AllOf(Field(&Note::object, "cube kylin_streaming_cube"),
                             Field(&Note::text, HasSubstr("KYLIN_STREAMING_TABLE is a streaming")))));
  EXPECT_THAT(report.notes, Contains(Field(&Note::text, AllOf(HasSubstr("185"), HasSubstr("--encoding")))));
  EXPECT_THAT(
      [&] { home_.build({.cube = "kylin_sales_cube"}); },
      AllOf(fails_with(ErrorCode::kBadSource, "185"), fails_with(ErrorCode::kBadSource, "'encoding'")));
}

TEST_F(KylinSamplesTest, TheSalesCubeBuildsAndAnswers) {
  import("sample", {"kylin_country=latin-1"});
  EXPECT_EQ(home_.build({.cube = "kylin_sales_cube"}).source_rows, 10'000);
  const std::string sql =
      "SELECT week_beg_dt, c.name, SUM(price) FROM kylin_sales JOIN kylin_cal_dt ON part_dt = cal_dt JOIN "
      "kylin_account ON buyer_id = account_id JOIN kylin_country c ON account_country = country GROUP BY 1, "
      "2";
  const RoutedAnswer routed = home_.query(sql);
  EXPECT_EQ(routed.route, "cube");
  EXPECT_EQ(difference(routed.answer, home_.query(sql, {.use_cubes = false}).answer), "");
}

}  // namespace
}  // namespace cubit::test
