#include "server/results/cells.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <random>

#include "sql/result.hpp"

namespace cubit::results {
namespace {

/// Of every length that the type holds, with either sign.
Column random_decimals(Type type, std::mt19937& random) {
  Column column(type);
  Int128 number = 0;
  for (int digits = 0; digits <= type.precision; ++digits) {
    number = digits == 0 ? 0 : number * 10 + random() % 10;
    for (const Int128 value : {number, -number}) {
      column.push_back(type.layout() == Layout::kInt64 ? Value(static_cast<std::int64_t>(value))
                                                       : Value(value));
    }
  }
  return column;
}

TEST(CellsTest, DecimalsAreSpelledAsSqlCastsThem) {
  std::mt19937 random(11);
  for (std::uint8_t precision = 1; precision <= 38; ++precision) {
    for (std::uint8_t scale = 0; scale <= precision; ++scale) {
      const Column column = random_decimals({TypeId::kDecimal, precision, scale}, random);
      const Column expected = sql::to_text(column);
      Cells cells(column);
      for (std::size_t row = 0; row < column.size(); ++row) {
        ASSERT_EQ(cells.text(row), expected.values<std::string_view>()[row]) << column.type().name();
      }
    }
  }
}

}  // namespace
}  // namespace cubit::results
