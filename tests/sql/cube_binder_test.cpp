#include "sql/cube_binder.hpp"

#include <gmock/gmock.h>

#include "model/yaml.hpp"
#include "sql/definition_binder.hpp"
#include "support/errors.hpp"

namespace cubit::sql {
namespace {

using test::fails_with;

BoundCube bound(const std::string& keys) {
  Database database(DatabaseOptions{});
  database.define_table(
      "sales", {{{"id", "INTEGER"}, {"shop", "INTEGER"}, {"Order Date", "DATE"}, {"city", "VARCHAR"}}});
  database.define_table("shops", {{{"id", "INTEGER"}, {"city", "VARCHAR"}}});
  const ProjectDefinition project = parse_yaml(
      "models: {m: {fact: sales, joins: [{table: shops, condition: shop = shops.id}]}}\ncubes: {c: {model: "
      "m, " +
          keys + "}}",
      "x");
  return bind_cube(database, bind_model(database, project.models[0]), project.cubes[0]);
}

TEST(CubeBinderTest, ADimensionIsFoundByColumnByTableAndColumnOrByExpression) {
  const BoundCube cube = bound(
      "dimensions: [shops.city, shop, Order Date, shop % 2], measures: [SUM(shop), sum(sales.shop)], "
      "cuboids: [[CITY, sales.shop], [(sales.shop%2), sales.order date]]");
  EXPECT_THAT(cube.cuboids, testing::ElementsAre(Cuboid{0, 1}, Cuboid{3, 2}));
  EXPECT_EQ(cube.measures.size(), 1);
}

TEST(CubeBinderTest, UnknownAmbiguousAndRepeatedNamesAreRefused) {
  EXPECT_THAT([] { bound("dimensions: [shops.city], cuboids: [[ctiy]]"); },
              fails_with(ErrorCode::kInvalidDefinition,
                         "x:2: 'ctiy' is not among the dimensions of cube 'c'. Did you mean 'city'?"));
  EXPECT_THAT([] { bound("dimensions: [shops.city, sales.city], cuboids: [[city]]"); },
              fails_with(ErrorCode::kInvalidDefinition, "shops.city or sales.city"));
  EXPECT_THAT([] { bound("dimensions: [shop, sales.shop]"); },
              fails_with(ErrorCode::kInvalidDefinition, "repeats"));
}

TEST(CubeBinderTest, ACubeHasAtMost64Dimensions) {
  std::string dimensions = "shop";
  for (std::size_t count = 1; count < kMaxDimensions; ++count) {
    dimensions += fmt::format(", shop + {}", count);
  }
  EXPECT_EQ(bound("dimensions: [" + dimensions + ']').cuboids.front().size(), kMaxDimensions);
  EXPECT_THAT([&] { bound("dimensions: [sales.id, " + dimensions + ']'); },
              fails_with(ErrorCode::kLimitExceeded, "65"));
}

}  // namespace
}  // namespace cubit::sql
