#include "advisor/estimator.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "advisor/made_up_rows.hpp"
#include "support/random.hpp"

namespace cubit::advisor {
namespace {

using test::drawn;
using testing::Le;

/// Visits of three rows by skewed visitors, who decide their city, and that its region.
test::MadeUpRows visits(int rows) {
  const std::string visitor = drawn("i // 3", 1, 100'000, 3);
  const std::string city = drawn(visitor, 2, 2000, 4);
  return {
      {visitor, city, city + " % 40", drawn(visitor, 3, 50, 2), drawn("i", 4, 500, 5), drawn("i // 3", 5, 24),
       "i % 3", fmt::format("i * 30 // {}", rows), "'item ' || " + drawn("i", 6, 20'000, 6)},
      rows};
}

std::vector<Cuboid> random_cuboids(const Cuboid& base, std::size_t count) {
  test::Random random(7);
  std::set<Cuboid> cuboids = {base};
  while (cuboids.size() < count) {
    cuboids.insert(dimensions_of(mask_of(random.sample(base, random.between(1, 5)))));
  }
  return {cuboids.begin(), cuboids.end()};
}

struct Errors {
  double median = 0;
  double worst = 0;
};

/// By what factor `estimated` is off from `real`, over the cuboids of `truth`.
template <class Estimated, class Real>
Errors errors_of(const Tally& truth, Estimated estimated, Real real) {
  std::vector<double> factors;
  for (const auto& [key, size] : truth.cuboids) {
    const double ratio = estimated(key) / static_cast<double>(std::invoke(real, size));
    factors.push_back(std::max(ratio, 1 / ratio));
  }
  std::ranges::sort(factors);
  return {factors[factors.size() / 2], factors.back()};
}

TEST(EstimatorTest, CountsSkewedAndCorrelatedRowsClosely) {
  test::MadeUpRows rows = visits(500'000);
  const std::vector<Cuboid> cuboids = random_cuboids(rows.base(), 40);
  Tally truth;
  truth.add(rows.cube, *rows.build(cuboids));
  for (const bool built : {false, true}) {
    SCOPED_TRACE(built ? "from a segment" : "from the source");
    Estimator estimator = built ? rows.from_segment() : rows.from_source();
    const auto cells = [&](const Cuboid& key) { return estimator.cells(mask_of(key)); };
    const Errors sampled = errors_of(truth, cells, &StoredSize::cells);
    EXPECT_THAT(sampled.median, Le(1.1));
    EXPECT_THAT(sampled.worst, Le(2));

    EXPECT_GT(estimator.refine(masks_of(cuboids)), 0);
    const Errors sketched = errors_of(truth, cells, &StoredSize::cells);
    EXPECT_THAT(sketched.median, Le(1.02));
    EXPECT_THAT(sketched.worst, Le(1.05));
    EXPECT_NEAR(estimator.total_bytes(cuboids) / static_cast<double>(truth.bytes), 1, 0.25);
  }
}

TEST(EstimatorTest, IsExactForBuiltCuboidsAndForFewRows) {
  test::MadeUpRows rows({"i % 10", "i % 15", "i % 7"}, 1000);
  Estimator source = rows.from_source();
  EXPECT_EQ(source.cells(bit(0) | bit(1)), 30);
  EXPECT_EQ(source.cells(0), 1);
  EXPECT_EQ(source.basis(bit(1) | bit(2)), Basis::kExact);

  Estimator segment = rows.from_segment();
  EXPECT_TRUE(segment.is_built({0, 1}));
  EXPECT_FALSE(segment.is_built({1, 0}));
  EXPECT_EQ(segment.cells(bit(1) | bit(2)), 105);
  EXPECT_NEAR(segment.total_bytes(rows.cube.cuboids),
              static_cast<double>(rows.build(rows.cube.cuboids)->bytes()), 1);
}

TEST(EstimatorTest, ATableWithoutRowsHasNoCells) {
  test::MadeUpRows rows({"i % 10", "i % 15"}, 0);
  Estimator estimator = rows.from_source();
  EXPECT_EQ(estimator.refine(masks_of(rows.cube.cuboids)), 0);
  EXPECT_EQ(estimator.cells(bit(0)), 0);
  EXPECT_LT(estimator.total_bytes(rows.cube.cuboids), 1000);
}

TEST(KeySketchTest, BearsAGuessThatIsFarOff) {
  constexpr std::uint32_t kKeys = 400'000;
  std::vector<std::uint32_t> hashes;
  for (std::uint32_t row = 0; row < 2 * kKeys; ++row) {
    hashes.push_back(scramble(row % kKeys));
  }
  for (const double guess : {kKeys / 10, kKeys, kKeys * 5}) {
    KeySketch sketch(guess);
    sketch.add(hashes);
    EXPECT_NEAR(sketch.count() / kKeys, 1, 0.06) << guess;
  }
}

}  // namespace
}  // namespace cubit::advisor
