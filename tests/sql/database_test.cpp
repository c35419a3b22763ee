#include "sql/database.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <thread>

#include "base/text.hpp"
#include "sql/shop.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::sql {
namespace {

using test::fails_with;
using testing::ElementsAre;

/// Gathers a scan into a Result. It copies a dictionary only when told that it is new, as a build does.
class Gatherer final : public ScanSink {
 public:
  std::unique_ptr<ScanConsumer> make_consumer() override { return std::make_unique<Consumer>(*this); }

  Result rows;
  std::map<std::size_t, int> dictionaries;  ///< How many each column had.
  std::function<void()> on_batch = [] {};

 private:
  class Consumer final : public ScanConsumer {
   public:
    explicit Consumer(Gatherer& gatherer) : gatherer_(gatherer) {}

    void consume(std::span<const ScanColumn> columns, std::size_t rows) override {
      gatherer_.on_batch();
      std::vector<Column> batch;
      for (const ScanColumn& column : columns) {
        const std::size_t index = batch.size();
        if (column.new_dictionary) {
          dictionaries_[index] = column.values->take(Rows::range(0, column.values->size()));
          const std::lock_guard lock(gatherer_.mutex_);
          ++gatherer_.dictionaries[index];
        }
        batch.push_back(column.indexes != nullptr
                            ? dictionaries_.at(index).take(Rows::list({column.indexes, rows}))
                            : column.values->take(Rows::range(0, rows)));
      }
      rows_.add(std::move(batch));
    }

    void finish() override {
      const std::lock_guard lock(gatherer_.mutex_);
      gatherer_.rows.add(std::move(rows_.values));
    }

   private:
    Gatherer& gatherer_;
    std::map<std::size_t, Column> dictionaries_;
    Result rows_;
  };

  std::mutex mutex_;
};

class DatabaseTest : public testing::Test {
 protected:
  std::vector<std::string> lines(const std::string& select) {
    return lines_of(database_.query(select, control_));
  }

  Database database_{sql::DatabaseOptions{}};
  Control control_;
  test::TemporaryFolder folder_;
};

TEST_F(DatabaseTest, ATableOrAViewReplacesEitherUnderItsName) {
  const std::vector<ColumnDefinition> columns = {
      {"a b", "DECIMAL(10,2)"}, {"j", "JSON"}, {"s", "STRUCT(x DATE[])"}};
  database_.define_view("t", "SELECT 1");
  database_.define_table("T", std::span(columns).first(1));
  database_.define_table("t", columns);
  database_.define_view("v", "FROM t");
  EXPECT_EQ(database_.describe("FROM v"), columns);
  EXPECT_THAT([&] { database_.define_view("t", "FROM missing"); },
              fails_with(ErrorCode::kInvalidSql, "missing"));
  EXPECT_EQ(database_.describe("FROM t"), columns);
}

TEST_F(DatabaseTest, EveryTypeComesOutAndGoesBackAsItWas) {
  // DuckDB's calendar misprints the greatest TIMESTAMPTZ by a millisecond.
  const std::string values =
      "FROM (SELECT * REPLACE (TIMESTAMPTZ '2024-01-02 03:04:05.6+02' AS timestamp_tz) FROM "
      "test_all_types())";
  const Result types = database_.query("DESCRIBE " + values, control_);
  for (const std::string_view name : types.values[0].values<std::string_view>()) {
    const std::string column = quote_name(name);
    EXPECT_EQ(lines("SELECT " + column + " " + values), lines("SELECT " + column + "::VARCHAR " + values))
        << name;
  }
}

TEST_F(DatabaseTest, NullSlotsHoldZero) {
  const Result result =
      database_.query("SELECT nullif(i, 7), nullif(i, 7)::VARCHAR FROM range(9) t(i)", control_);
  EXPECT_TRUE(result.values[0].is_null(7));
  EXPECT_EQ(result.values[0].values<std::int64_t>()[7], 0);
  EXPECT_EQ(result.values[1].values<std::string_view>()[7], "");
}

TEST_F(DatabaseTest, AScanGivesTheRowsOfAQueryAndKeepsDictionaries) {
  constexpr int kRowGroups = 3;
  const std::string file = quote_text(folder_.file("rows.parquet"));
  database_.query(fmt::format("COPY (SELECT 'a name that is long ' || nullif(i % 5, 0) || i // 4096 AS name, "
                              "nullif(i, 9) AS id, (i % 3)::DECIMAL(4, 1) AS price, 'row ' || i AS label "
                              "FROM range({}) t(i)) TO {} (ROW_GROUP_SIZE 4096)",
                              kRowGroups * 4096, file),
                  control_);
  for (const char* filter : {"true", "id % 3 <> 0 AND price < 2"}) {
    const std::string select = fmt::format(
        "SELECT name, 'same', *, upper(name), price::DOUBLE, [id], NULL::DATE FROM read_parquet({}) WHERE {}",
        file, filter);
    Gatherer gatherer;
    database_.scan(select, gatherer, control_);
    std::vector<std::string> scanned = lines_of(gatherer.rows);
    std::vector<std::string> queried = lines(select);
    std::ranges::sort(scanned);
    std::ranges::sort(queried);
    EXPECT_EQ(scanned, queried);
    EXPECT_EQ(gatherer.dictionaries[0], kRowGroups);
    EXPECT_GE(gatherer.dictionaries[1], 1);
  }
}

TEST_F(DatabaseTest, RowsKeepTheirOrderAcrossThreads) {
  constexpr std::int64_t kRows = 300'000;
  const std::string file = quote_text(folder_.file("rows.parquet"));
  EXPECT_THAT(lines(fmt::format("COPY (FROM range({}) t(i)) TO {} (ROW_GROUP_SIZE 4096)", kRows, file)),
              ElementsAre("300000"));
  for (const char* pattern :
       {"SELECT i FROM read_parquet({})", "SELECT {1} - 1 - i AS j FROM read_parquet({0}) ORDER BY j"}) {
    const Result result = database_.query(fmt::format(fmt::runtime(pattern), file, kRows), control_);
    EXPECT_TRUE(std::ranges::equal(result.values[0].values<std::int64_t>(),
                                   std::views::iota(std::int64_t{0}, kRows)));
  }
}

TEST_F(DatabaseTest, AConsumersExceptionEndsTheScanAndArrivesAsItWas) {
  Gatherer gatherer;
  gatherer.on_batch = [] { throw UserError(ErrorCode::kDuplicateKey, "twice"); };
  EXPECT_THAT([&] { database_.scan("FROM range(1000000000000)", gatherer, control_); },
              fails_with(ErrorCode::kDuplicateKey, "twice"));
  EXPECT_THAT(lines("SELECT 1"), ElementsAre("1"));
}

TEST_F(DatabaseTest, CancellingStopsAScan) {
  Gatherer gatherer;
  gatherer.on_batch = [&] { control_.cancel(); };
  EXPECT_THAT([&] { database_.scan("FROM range(1000000000000)", gatherer, control_); },
              fails_with(ErrorCode::kCancelled));
}

TEST_F(DatabaseTest, AFailureIsCodedByItsCause) {
  const auto query = [&](const std::string& select) { return [this, select] { lines(select); }; };
  const std::string text = quote_text(folder_.write("rows.csv", "n\n1\ntwo\n"));
  EXPECT_THAT(query("SELEC 1"), fails_with(ErrorCode::kInvalidSql, "syntax"));
  EXPECT_THAT(query("SELECT ('x' || range)::DATE FROM range(2)"), fails_with(ErrorCode::kEvaluation, "x0"));
  EXPECT_THAT(query("FROM read_parquet(" + text + ")"), fails_with(ErrorCode::kBadSource, "rows.csv"));
  EXPECT_THAT(query("FROM read_json(" + text + ")"), fails_with(ErrorCode::kBadSource, "rows.csv"));
  EXPECT_THAT(query("FROM read_csv(" + text + ", types = {n: INTEGER})"),
              fails_with(ErrorCode::kBadSource, "Line: 3"));
  EXPECT_THAT(query("FROM read_csv(" + quote_text(folder_.file("gone.csv")) + ")"),
              fails_with(ErrorCode::kBadSource, "gone.csv"));
}

TEST_F(DatabaseTest, AQueryOverItsMemorySpillsOrElseStops) {
  const std::string select =
      "WITH t AS MATERIALIZED (SELECT repeat('x', 400) || i AS s FROM range(100000) t(i)) SELECT count(s) "
      "FROM t WHERE s LIKE 'x%'";
  constexpr std::uint64_t kMemory = 24 << 20;
  EXPECT_THAT([&] { Database({.memory_bytes = kMemory}).query(select, control_); },
              fails_with(ErrorCode::kLimitExceeded, "memory"));
  const std::string spill = folder_.file("spill");
  EXPECT_THAT(lines_of(Database({kMemory, spill}).query(select, control_)), ElementsAre("100000"));
  EXPECT_FALSE(std::filesystem::exists(spill));
}

TEST_F(DatabaseTest, ThreadsDefineAndQueryAtOnce) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int round = 0; round < 20; ++round) {
        database_.define_view("answer", "SELECT 42");
        EXPECT_THAT(lines("FROM answer"), ElementsAre("42"));
      }
    });
  }
}

}  // namespace
}  // namespace cubit::sql
