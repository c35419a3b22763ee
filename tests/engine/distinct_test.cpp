#include <fstream>
#include <thread>

#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kItems = "SELECT count(DISTINCT item) FROM sales";

/// Day 1 sells tea and jam, day 2 jam and oil, and day 3 oil, rye and tea.
class DistinctTest : public ShopTest {
 protected:
  DistinctTest() {
    write_day(1, "1,tea,1\n2,jam,1\n");
    write_day(2, "1,jam,1\n2,oil,1\n");
    write_day(3, "1,oil,1\n2,rye,1\n2,tea,1\n");
    apply({.measures = "COUNT(DISTINCT item)"});
  }

  void add_second_cube() {
    engine_->apply({.path = folder_.write("second.yaml", R"yaml(
project: shop
cubes:
  d: {model: star, dimensions: [shop], measures: ["COUNT(DISTINCT item)"]}
)yaml")});
  }

  /// The files of the home that are not segments of the cube `c`.
  std::vector<std::string> other_files() {
    std::vector<std::string> paths;
    const std::vector<engine::SegmentInfo> own = engine_->segments({"c"}).segments;
    for (const auto& entry : std::filesystem::directory_iterator(options_.home + "/segments")) {
      if (std::ranges::count(own, entry.path().string(), &engine::SegmentInfo::file) == 0) {
        paths.push_back(entry.path().string());
      }
    }
    return paths;
  }
};

TEST_F(DistinctTest, AQueryNumbersUnbuiltValuesWithoutWritingAndAgreesWithLaterBuilds) {
  build_days(1, 1);
  const std::size_t files = file_count();
  EXPECT_EQ(answer(kItems), "mixed: 4");
  EXPECT_EQ(file_count(), files);

  // The same rows are still unbuilt, but one of their values now has an id.
  write_day(1, "1,rye,1\n2,jam,1\n1,tea,1\n");
  engine_->refresh(days(1, 1), control_);
  EXPECT_EQ(answer(kItems), "mixed: 4");
}

TEST_F(DistinctTest, CubesShareADictionaryUntilTheLastIsPurged) {
  add_second_cube();
  build();
  ASSERT_EQ(other_files().size(), 1);
  engine_->build({.cube = "d"}, control_);
  EXPECT_EQ(other_files().size(), 1 + engine_->segments({"d"}).segments.size());

  engine_->purge_cube({"c"});
  write_day(4, "3,fig,1\n3,rye,1\n");
  engine_->build({.cube = "d"}, control_);
  EXPECT_EQ(answer(kItems), "cube: 5");

  engine_->purge_cube({"d"});
  engine_->clean();
  EXPECT_EQ(file_count(), 0);
}

TEST_F(DistinctTest, BuildsThatRunAtOnceAgreeOnIds) {
  constexpr int kDays = 6;
  for (int day = 1; day <= kDays; ++day) {
    std::string rows;
    for (int item = day * 100; item < day * 100 + 300; ++item) {
      rows += fmt::format("1,item{},1\n", item);
    }
    write_day(day, rows);
  }
  std::vector<std::jthread> builds;
  for (int day = 1; day <= kDays; ++day) {
    builds.emplace_back([&, day] { engine::Engine(options_).build(days(day, day), control_); });
  }
  builds.clear();
  EXPECT_EQ(answer(kItems), "cube: 800");
}

TEST_F(DistinctTest, APowerLossAtAnyStepOfABuildLosesNoId) {
  build_days(1, 1);
  std::filesystem::copy(options_.home, folder_.file("saved"), std::filesystem::copy_options::recursive);
  bool struck = true;
  for (int step = 0; struck; ++step) {
    SCOPED_TRACE(step);
    struck = disk_.run_with_fault(FaultyDisk::Fault::kPowerLoss, step, [&] {
      try {
        build_days(2, 2);
      } catch (const UserError& error) {
        EXPECT_EQ(name_of(error.code()), "io") << error.what();
      }
      engine_.reset();
    });
    restart();
    ASSERT_EQ(answer(kItems), "mixed: 4");
    build();
    ASSERT_EQ(answer(kItems), "cube: 4");
    engine_.reset();
    std::filesystem::remove_all(options_.home);
    std::filesystem::copy(folder_.file("saved"), options_.home, std::filesystem::copy_options::recursive);
    restart();
  }
}

TEST_F(DistinctTest, ARestoredHomeGoesOnWithTheSameIds) {
  build_days(1, 2);
  engine_->backup(folder_.file("backup"), control_);
  options_.home = folder_.file("restored");
  restart();
  engine_->restore(folder_.file("backup"), false, control_);
  build();
  EXPECT_EQ(answer(kItems), "cube: 4");
  EXPECT_THAT(engine_->verify({"c"}, control_).problems, ElementsAre());
}

TEST_F(DistinctTest, ADamagedDictionaryIsNamedWithItsRemedy) {
  build_days(1, 1);
  const std::string chunk = other_files().at(0);
  std::fstream(chunk, std::ios::in | std::ios::out | std::ios::binary).seekp(20).put('\xff');
  restart();
  EXPECT_THAT(engine_->verify({"c"}, control_).problems,
              ElementsAre(AllOf(HasSubstr(chunk), HasSubstr("purge"))));
  EXPECT_THAT([&] { build(); }, fails_with(ErrorCode::kCorrupt, "purge"));

  engine_->purge_cube({"c"});
  build();
  EXPECT_EQ(answer(kItems), "cube: 4");
}

TEST_F(DistinctTest, AnEstimateThatStandsInIsMarkedAndGivesWayToAnExactCube) {
  apply({.measures = R"x("COUNT_DISTINCT_HLL(item, 10)")x"});
  build();
  EXPECT_EQ(answer(kItems), "cube: 4");
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("approximate")));
  EXPECT_EQ(answer("SELECT approx_count_distinct(item) FROM sales"), "cube: 4");
  EXPECT_THAT(report_.warnings, ElementsAre());

  add_second_cube();
  engine_->build({.cube = "d"}, control_);
  EXPECT_EQ(answer(kItems), "cube: 4");
  EXPECT_THAT(report_.warnings, ElementsAre());
}

}  // namespace
}  // namespace cubit::test
