#include "server/results/cells.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <random>

#include "server/results/writers.hpp"
#include "sql/result.hpp"

namespace cubit::results {
namespace {

TEST(AppenderTest, GivesWhatAStringsOwnMethodsGive) {
  std::mt19937 random(1);
  std::string text = "kept";
  std::string expected = text;
  for (int round = 0; round < 20; ++round) {
    Appender out(text);
    for (int piece = 0; piece < 500; ++piece) {
      std::string more(random() % (piece % 100 == 0 ? 20'000 : 70), 0);
      std::ranges::generate(more, [&] { return static_cast<char>(random()); });
      (out += more) += ',';
      (expected += more) += ',';
    }
    expected.pop_back();
    out.resize(out.size() - 1);
  }
  EXPECT_EQ(text, expected);
}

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

TEST(CellsTest, IntegersAndDoublesAreSpelledAsSqlCastsThem) {
  std::mt19937_64 random(5);
  Column integers({TypeId::kHugeInt});
  Column doubles({TypeId::kDouble});
  for (const double edge : {0.0, -0.0, 1e15, 1e16, 1e-4, 1e-5, 5e-324, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    doubles.push_back(edge);
  }
  for (int round = 0; round < 30'000; ++round) {
    const std::int64_t number = static_cast<std::int64_t>(random()) >> (round % 64);
    integers.push_back(Int128{number} * (round % 7 == 0 ? number : 1));
    doubles.push_back(static_cast<double>(number) / std::pow(10, round % 23));
    doubles.push_back(std::bit_cast<double>(random()));
  }
  for (const Column* column : {&integers, &doubles}) {
    const Column expected = sql::to_text(*column);
    Cells cells(*column);
    for (std::size_t row = 0; row < column->size(); ++row) {
      ASSERT_EQ(cells.text(row), expected.values<std::string_view>()[row]);
    }
  }
}

TEST(CellsTest, DatesAreSpelledAsSqlCastsThem) {
  constexpr std::int64_t kFirstDay = -719'162;  // 0001-01-01
  constexpr std::int64_t kLastDay = 2'932'896;  // 9999-12-31
  for (const std::int64_t beyond : {0, 1}) {
    Column column({TypeId::kDate});
    for (std::int64_t day = kFirstDay - beyond; day < kLastDay; day += 173) {
      column.push_back(day);
      column.push_back(day);
    }
    column.push_back(kLastDay + beyond);
    const Column expected = sql::to_text(column);
    Cells cells(column);
    for (std::size_t row = 0; row < column.size(); ++row) {
      ASSERT_EQ(cells.text(row), expected.values<std::string_view>()[row]);
    }
  }
}

TEST(CellsTest, ALetterThatNeedsCareIsFoundAnywhereInAText) {
  for (std::size_t before = 0; before < 20; ++before) {
    for (std::size_t after = 0; after < 10; ++after) {
      const auto with = [&](std::string_view middle) {
        return std::string(before, 'x').append(middle).append(after, 'y');
      };
      std::string json;
      std::string csv;
      for (const char* letter : {"\"", "\\", "\n", ";", "é"}) {
        append_json_string(json, with(letter));
        Appender out(csv);
        append_csv_text(out, with(letter));
      }
      const auto quoted = [&](std::string_view middle) { return '"' + with(middle) + '"'; };
      EXPECT_EQ(json, quoted("\\\"") + quoted("\\\\") + quoted("\\n") + quoted(";") + quoted("é"));
      EXPECT_EQ(csv, quoted("\"\"") + with("\\") + quoted("\n") + quoted(";") + with("é"));
    }
  }
}

TEST(WritersTest, ALongResultKeepsItsOrderAndItsLimit) {
  struct Kept final : Output {
    std::string& text() override { return waiting; }
    void flush() override { sent += std::exchange(waiting, {}); }
    std::string waiting;
    std::string sent;
  } output;
  JsonWriter writer(output);
  writer.keep_at_most(70'001);
  writer.begin(std::vector<sql::ResultColumn>{{"n", {TypeId::kBigInt}, "BIGINT"}});
  std::string expected = R"({"columns":[{"name":"n","type":"BIGINT"}],"rows":[)";
  for (std::int64_t number = 0; number < 80'000;) {
    std::vector<Column> batch;
    for (batch.emplace_back(Type{TypeId::kBigInt}); batch[0].size() < 40'000; ++number) {
      batch[0].push_back(number);
      expected += number > 70'000 ? "" : (number == 0 ? "[" : ",[") + std::to_string(number) + "]";
    }
    writer.add(std::move(batch));
  }
  writer.finish("");
  EXPECT_TRUE(output.sent + output.waiting == expected + "]}\n");
  EXPECT_TRUE(writer.truncated());
}

}  // namespace
}  // namespace cubit::results
