#include "sql/database.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>

namespace cubit::sql {
namespace {

TEST(DatabaseTest, Smoke) {
  Database database({});
  Control control;
  const std::vector<ColumnDefinition> columns = {{"a", "INTEGER"}, {"b", "DECIMAL(10,2)"}, {"j", "JSON"}};
  database.define_table("t", columns);
  database.define_view("v", "SELECT * FROM t");
  EXPECT_EQ(database.describe("FROM v"), columns);
  const Result result =
      database.query("SELECT range, [range], TIMESTAMPTZ '2020-01-01' FROM range(5000)", control);
  EXPECT_EQ(result.row_count(), 5000);
  EXPECT_EQ(result.values[1].value(4999), Value("[4999]"));
  EXPECT_EQ(to_text(result.values[2]).value(1), Value("2020-01-01 00:00:00+00"));
  struct Sink : ScanSink {
    struct Consumer : ScanConsumer {
      explicit Consumer(std::atomic<std::size_t>& all) : total(all) {}
      void consume(std::span<const ScanColumn>, std::size_t rows) override { count += rows; }
      void finish() override { total += count; }
      std::atomic<std::size_t>& total;
      std::size_t count = 0;
    };
    std::unique_ptr<ScanConsumer> make_consumer() override { return std::make_unique<Consumer>(total); }
    std::atomic<std::size_t> total = 0;
  } sink;
  database.scan("SELECT range, 'x' FROM range(100000)", sink, control);
  EXPECT_EQ(sink.total, 100000);
}

}  // namespace
}  // namespace cubit::sql
