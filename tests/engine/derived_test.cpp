#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using DerivedTest = ShopTest;

constexpr const char* kByManager =
    "SELECT manager, sum(amount) FROM sales LEFT JOIN shops ON shop = shops.id GROUP BY manager ORDER BY "
    "manager";

TEST_F(DerivedTest, ADerivedColumnFollowsItsLookupAndStalesNothing) {
  build_daily(3, {.cube = ", derived: [manager]"});
  EXPECT_EQ(checked_answer(kByManager), "cube: ann 6, bo 60");
  const std::size_t files = file_count();

  write_shops("1,Oslo,di\n2,Rome,di\n");
  EXPECT_EQ(checked_answer(kByManager), "cube: di 66");
  EXPECT_EQ(build().segments_written, 0);
  EXPECT_EQ(file_count(), files) << "the new copy replaces the old";

  remove("shops.csv");
  restart();
  EXPECT_EQ(answer(kByManager), "cube: di 66");
  EXPECT_THAT(report_.warnings, testing::Contains(testing::HasSubstr("shops cannot be reached")));
}

TEST_F(DerivedTest, WithFreshnessBuiltItChangesOnlyWithABuild) {
  build_daily(2, {.cube = ", derived: [manager], freshness: built"});
  write_shops("1,Oslo,di\n2,Rome,bo\n");
  EXPECT_EQ(answer(kByManager), "cube: ann 3, bo 30");
  build();
  EXPECT_EQ(answer(kByManager), "cube: bo 30, di 3");
}

TEST_F(DerivedTest, OnlyAColumnOfALookupCanBeDerived) {
  write_days(1, 1);
  for (const std::string column : {"item", "upper(manager)"}) {
    EXPECT_THAT([&] { apply({.cube = ", derived: [" + column + "]"}); },
                fails_with(ErrorCode::kInvalidDefinition, "not a column of a lookup"));
  }
}

TEST_F(DerivedTest, AOneToManyTableThatChangesStalesTheSegments) {
  build_daily(2, {.join = ", kind: fact"});
  write_shops("1,Oslo,ann\n1,Riga,di\n2,Rome,bo\n");
  EXPECT_EQ(checked_answer(kByCity), "source: Oslo 3, Riga 3, Rome 30");
  build();
  EXPECT_EQ(checked_answer(kByCity), "cube: Oslo 3, Riga 3, Rome 30");
  EXPECT_EQ(checked_answer(kTotal), "source: 33");
  EXPECT_THAT(obstacles(kTotal), testing::HasSubstr("one-to-many"));

  write_shops("1,Oslo,ann\n2,Riga,di\n2,Rome,bo\n");
  EXPECT_EQ(checked_answer(kByCity), "source: Oslo 3, Riga 30, Rome 30");
}

TEST_F(DerivedTest, AFilterSeeksThroughADependency) {
  std::string shops;
  std::string sales;
  for (int shop = 0; shop < 400; ++shop) {
    shops += fmt::format("{},city {},manager\n", shop, shop / 20);
    for (int item = 0; item < 200; ++item) {
      sales += fmt::format("{},item {},1\n", shop, item);
    }
  }
  write_shops(shops);
  write_day(1, sales);
  apply({.cube = ", cuboids: [[shop, item, city]]", .dimensions = "shop, item, city"});
  build();
  const std::string sql =
      "SELECT sum(amount) FROM sales JOIN shops ON shop = id WHERE city = 'city 7' AND item < 'item 2'";
  EXPECT_EQ(checked_answer(sql), "cube: 2240");
  const auto explained = engine_->explain({sql}, {}, control_);
  EXPECT_LT(explained.report.aggregations.at(0).cuboids.at(0).cells_read, 10'000);
}

}  // namespace
}  // namespace cubit::test
