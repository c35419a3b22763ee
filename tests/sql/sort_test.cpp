#include "sql/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "support/random.hpp"

namespace cubit::sql {
namespace {

Value random_value(Layout layout, test::Random& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::int64_t number =
      std::int64_t{random.between(-4, 3)} * (std::int64_t{1} << random.pick({0, 7, 30, 61}));
  switch (layout) {
    case Layout::kInt64:
      return random.percent(5) ? std::numeric_limits<std::int64_t>::max() : number;
    case Layout::kInt128:
      return Int128{number} * (Int128{1} << random.pick({0, 2, 64})) + random.below(2);
    case Layout::kDouble:
      return random.pick(
          {static_cast<double>(number), 0.0, -0.0, kInfinity, -kInfinity, kInfinity - kInfinity});
    default: {
      std::string text(random.pick({0, 5, 6, 7, 13, 30}), 'a');
      for (int added = random.below(4); added > 0; --added) {
        text += random.pick({'\0', 'a', 'b', '\xFF'});
      }
      return text;
    }
  }
}

bool comes_before(const SortKey& key, std::uint32_t left, std::uint32_t right) {
  const Column& column = *key.column;
  if (column.is_null(left) || column.is_null(right)) {
    return column.is_null(left) != column.is_null(right) && column.is_null(left) == key.nulls_first;
  }
  return with_layout(column.type().layout(), [&]<class T>() {
    return sql_less(column.values<T>()[key.descending ? right : left],
                    column.values<T>()[key.descending ? left : right]);
  });
}

TEST(SortTest, GivesWhatAStableComparisonSortGives) {
  for (int seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    const int size = seed % 60 == 0 ? 90'000 : random.pick({0, 1, 30, 200, 900});
    std::vector<Column> columns(random.between(1, 3));
    std::vector<SortKey> keys;
    for (Column& column : columns) {
      column = Column({random.pick({TypeId::kBigInt, TypeId::kHugeInt, TypeId::kDouble, TypeId::kBlob})});
      const int null_percent = random.pick({0, 20, 100});
      for (int row = 0; row < size; ++row) {
        column.push_back(random.percent(null_percent) ? Value()
                                                      : random_value(column.type().layout(), random));
      }
      keys.push_back({&column, random.percent(50), random.percent(50)});
    }
    std::vector<std::uint32_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    rows = random.sample(rows, size - size / 10);
    const auto limit = random.pick<std::size_t>({0, 1, 10, 100, 5000, 100'000});

    std::vector<std::uint32_t> expected = rows;
    for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
      std::ranges::stable_sort(expected,
                               [&](auto left, auto right) { return comes_before(*key, left, right); });
    }
    expected.resize(std::min(limit, expected.size()));
    Control control;
    sort_rows(keys, rows, limit, control);
    ASSERT_EQ(rows, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace cubit::sql
