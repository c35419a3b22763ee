#include "source/table_files.hpp"
#include "support/random.hpp"

namespace cubit {
namespace {

class PartitioningTest : public test::TableFiles {
 protected:
  source::Partitioning partitioning(const std::string& keys) const {
    return {parse_yaml("models: {m: {fact: t, partition: {" + keys + "}}}", "x").models[0], schema_};
  }

  std::vector<std::string> extents(const std::string& keys) {
    std::vector<std::string> texts;
    for (const source::Extent& extent :
         source_->extents(source_->list().parts, partitioning(keys), control_)) {
      texts.push_back((extent.times ? format_range(*extent.times) : "") + (extent.timeless ? "+" : ""));
    }
    return texts;
  }
};

/// One way to store the timestamp `ts`.
struct Form {
  std::string value;
  std::string keys;
  std::string odd;   ///< A value that tells no time.
  std::string time;  ///< The time that it keeps.
};

const std::vector<Form> kForms = {
    {"ts::DATE", "", "'infinity'", "ts::DATE"},
    {"ts", "", "'-infinity'", "ts"},
    {"ts::TIMESTAMPTZ", "", "'infinity'", "ts"},
    {"ts::TIMESTAMP_NS", "", "'infinity'", "ts"},
    {"date_trunc('second', ts)::TIMESTAMP_S", "", "NULL", "date_trunc('second', ts)"},
    {"ts::DATE::VARCHAR", "", "'1970-01-01x'", "ts::DATE"},
    {"ts::VARCHAR", "", "''", "ts::DATE"},
    {"strftime(ts, '%Y-%m-%d %H:%M:%S')", "format: 'yyyy-MM-dd HH:mm:ss'", "'1970-01-01'",
     "date_trunc('second', ts)"},
    {"strftime(ts, '%d/%m/%Y')", "format: dd/MM/yyyy", "'31/02/1970'", "ts::DATE"},
    {"strftime(ts, '%Y%m')", "format: yyyyMM", "'197013'", "date_trunc('month', ts)"},
    {"strftime(ts, '%Y%m%d')::INTEGER", "", "19691299", "ts::DATE"},
    {"strftime(ts, '%Y%m%d%H')::BIGINT", "format: yyyyMMddHH", "-1", "date_trunc('hour', ts)"},
    {"epoch_ms(ts)", "format: epoch_millis", "9223372036854775807", "ts"},
    {"floor(epoch(ts))::INTEGER", "format: epoch_seconds", "NULL", "date_trunc('second', ts)"},
    {"ts::DATE", "time_column: clock", "'infinity'", "ts"},
    {"ts::DATE::VARCHAR", "time_column: hour", "'soon'", "date_trunc('hour', ts)"}};

TEST_F(PartitioningTest, EveryRowBelongsToTheOneRangeThatHoldsItsTime) {
  test::Random random(3);
  for (const Form& form : kForms) {
    SCOPED_TRACE(form.value + ' ' + form.keys);
    copy("a", fmt::format("SELECT i, CASE i WHEN 0 THEN NULL WHEN 1 THEN {} ELSE {} END AS p, ts::TIME AS "
                          "clock, hour(ts) AS hour, "
                          "if(i > 1, epoch_ms(({})::TIMESTAMP), NULL) AS expected "
                          "FROM (SELECT i, epoch_ms((i - 20) * 11000250) AS ts FROM range(40) r(i))",
                          form.odd, form.value, form.time));
    apply();
    const source::Partitioning by = partitioning("column: t.p, " + form.keys);
    EXPECT_EQ(rows(by.time_sql() + " IS DISTINCT FROM expected"), "");
    const Time row_time = random.between(-19, 19) * Time{11'000'250};
    std::vector<Time> cuts = {kOpenStart, -kDay, 0, row_time, row_time + 1, kOpenEnd};
    std::ranges::sort(cuts);
    for (std::size_t index = 0; index + 1 < cuts.size(); ++index) {
      const TimeRange range{cuts[index], cuts[index + 1]};
      EXPECT_EQ(rows(by.predicate(range)), rows(fmt::format("COALESCE(expected >= {} AND expected < {}, {})",
                                                            range.start, range.end, index == 0)))
          << format_range(range);
    }
    const std::vector<TimeRange> ends = {{kDay, kOpenEnd}, {kOpenStart, -kDay}};
    EXPECT_EQ(rows(by.predicate(ends)), rows("COALESCE(expected < -86400000 OR expected >= 86400000, true)"));
    const source::Extent extent = source_->extents(source_->list().parts, by, control_).at(0);
    ASSERT_TRUE(extent.timeless && extent.times);
    EXPECT_EQ(rows(fmt::format("expected < {} OR expected >= {}", extent.times->start, extent.times->end)),
              "");
  }
}

TEST_F(PartitioningTest, APathGivesItsFilesTimeWithoutOpeningIt) {
  copy("dt=20240101/h=7/a", "SELECT TIME '01:00:00' AS clock");
  apply("columns: {dt: VARCHAR}");
  write("dt=__HIVE_DEFAULT_PARTITION__/h=1/a", "damaged");
  write("dt=soon/h=1/a", "damaged");
  EXPECT_THAT(extents("column: dt, format: yyyyMMdd, time_column: clock"),
              testing::ElementsAre("[2024-01-01, 2024-01-02)", "+", "+"));
  EXPECT_EQ(extents("column: dt, format: yyyyMMdd, time_column: h").front(),
            "[2024-01-01 07:00:00, 2024-01-01 08:00:00)");
}

TEST_F(PartitioningTest, OtherFilesGiveTheirTimesByStatisticsOrRows) {
  copy("a", "SELECT DATE '2024-01-01' + i::INT AS d, 20240101 AS n FROM range(3) r(i)");
  copy("b", "SELECT NULL::DATE AS d, unnest([20240131, 20240199, 20240201]) AS n");
  copy("c", "SELECT current_date AS d, 1 AS n LIMIT 0");
  apply();
  EXPECT_THAT(extents("column: d"), testing::ElementsAre("[2024-01-01, 2024-01-04)", "+", ""));
  EXPECT_THAT(extents("column: n"),
              testing::ElementsAre("[2024-01-01, 2024-01-02)", "[2024-01-31, 2024-02-02)+", ""));
}

TEST_F(PartitioningTest, APartitionThatTellsNoTimeIsRefused) {
  schema_ = {{{"day", "DATE"}, {"at", "TIMESTAMP"}, {"n", "INTEGER"}, {"x", "DOUBLE"}, {"s", "VARCHAR"}}};
  for (const char* keys : {"column: x", "column: n, format: yyyy-MM-dd", "column: s, format: 'HH:mm'",
                           "column: s, format: yyyy-mm-dd", "column: at, time_column: s",
                           "column: day, time_column: at", "column: s, time_format: HH"}) {
    EXPECT_THAT([&] { partitioning(keys); }, test::fails_with(ErrorCode::kInvalidDefinition, "x:1: "))
        << keys;
  }
  EXPECT_THAT([&] { partitioning("column: dya"); }, test::fails_with(ErrorCode::kInvalidDefinition, "'day'"));
}

}  // namespace
}  // namespace cubit
