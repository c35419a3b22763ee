#include "engine/shop.hpp"

#include "base/text.hpp"
#include "support/test_home.hpp"

namespace cubit::test {

ShopTest::ShopTest(std::uint64_t memory_bytes)
    : options_{.home = folder_.path() + "/home", .files = &disk_, .grace = {}, .clock = [this] {
                 return std::chrono::system_clock::time_point(std::chrono::milliseconds(now_));
               }} {
  options_.memory_bytes = memory_bytes;
  write_shops("1,Oslo,ann\n2,Rome,bo\n3,Bern,cy\n");
  use_postgresql_if_asked(options_.home);
  restart();
}

std::string ShopTest::date(int day) { return format_time(parse_time("2023-12-31") + (day * kDay)); }

std::string ShopTest::write_day(int day, const std::string& rows, const std::string& file) {
  return folder_.write(fmt::format("sales/dt={}/{}", date(day), file), "shop,item,amount\n" + rows);
}

void ShopTest::write_shops(const std::string& rows) {
  folder_.write("shops.csv", "id,city,manager\n" + rows);
}

void ShopTest::write_days(int first, int last) {
  for (int day = first; day <= last; ++day) {
    write_day(day, fmt::format("1,tea,{}\n2,jam,{}\n", day, 10 * day));
  }
}

void ShopTest::remove(const std::string& relative) {
  ASSERT_GT(std::filesystem::remove_all(folder_.file(relative)), 0);
}

engine::ApplyReport ShopTest::apply(const ShopDesign& design, bool force) {
  const std::string yaml =
      fmt::format(R"(
project: shop
tables:
  sales: {{path: sales/}}
  shops: {{path: shops.csv}}
models:
  star: {{fact: sales, joins: [{{table: shops, type: left, condition: sales.shop = shops.id{}}}]{}}}
cubes:
  c: {{model: star, dimensions: [{}], measures: [{}]{}}}
)",
                  design.join, design.model, design.dimensions, design.measures, design.cube);
  return engine_->apply({.path = folder_.write("shop.yaml", yaml), .force = force});
}

engine::JobReport ShopTest::build(bool force) {
  return engine_->build({.cube = "c", .force = force}, control_);
}

engine::RangeRequest ShopTest::days(int first, int last) { return {"c", date(first), date(last + 1)}; }

engine::JobReport ShopTest::build_days(int first, int last) {
  return engine_->build(days(first, last), control_);
}

void ShopTest::build_daily(int last, const ShopDesign& design) {
  write_days(1, last);
  apply(design);
  for (int day = 1; day <= last; ++day) {
    build_days(day, day);
  }
}

std::string ShopTest::answer(const std::string& sql, const engine::QueryOptions& options) {
  engine_->poll();
  sql::Result result;
  report_ = engine_->query({sql}, options, result, control_);
  return fmt::format("{}: {}", name_of(report_.route), rows_of(result));
}

std::string ShopTest::checked_answer(const std::string& sql) {
  const std::string raw = answer(sql, {.use_cubes = false});
  std::string routed = answer(sql);
  EXPECT_EQ(routed.substr(routed.find(':')), raw.substr(raw.find(':'))) << sql;
  return routed;
}

std::string ShopTest::obstacles(const std::string& sql) {
  engine_->poll();
  std::string lines;
  for (const engine::AggregationPlan& plan : engine_->explain({sql}, {}, control_).report.aggregations) {
    for (const engine::Obstacle& obstacle : plan.obstacles) {
      lines += describe(obstacle) + '\n';
    }
  }
  return lines;
}

std::vector<std::string> ShopTest::segments() {
  const auto brief = [](const std::optional<std::string>& time) {
    return time && time->starts_with("2024-") ? time->substr(5) : time.value_or("");
  };
  std::vector<std::string> lines;
  for (const engine::SegmentInfo& segment : engine_->segments({"c"}).segments) {
    std::string& line = lines.emplace_back(brief(segment.start) + ".." + brief(segment.end));
    if (segment.status != engine::SegmentStatus::kReady) {
      line.append(" ").append(name_of(segment.status));
    }
    line += segment.stale.empty() ? "" : " stale";
  }
  return lines;
}

std::string rows_of(const sql::Result& result) {
  std::vector<std::string> rows(result.row_count());
  for (const Column& values : result.values) {
    const Column texts = sql::to_text(values);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row]
          .append(rows[row].empty() ? "" : " ")
          .append(texts.is_null(row) ? "NULL" : texts.values<std::string_view>()[row]);
    }
  }
  return join(rows, ", ");
}

}  // namespace cubit::test
