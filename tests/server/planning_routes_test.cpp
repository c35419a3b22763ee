#include <gmock/gmock.h>

#include <thread>

#include "server/test_server.hpp"

namespace cubit::test {
namespace {

using testing::HasSubstr;

class PlanningRoutesTest : public testing::Test {
 protected:
  static constexpr const char* kCube = "/api/projects/shop/cubes/sales_cube";
  static constexpr const char* kKylinCube = "/kylin/api/cubes/sales_cube";

  Reply get(const std::string& cube, const std::string& rest) { return server_.admin().get(cube + rest); }

  void wait_for_jobs() {
    const auto is_unfinished = [](const catalog::Job& job) {
      return job.status == catalog::JobStatus::kPending || job.status == catalog::JobStatus::kRunning;
    };
    while (std::ranges::any_of(server_.home().engine().jobs(), is_unfinished)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  /// "3(1 2)": Kylin's ids, each followed by those of its children.
  static std::string ids_of(const Json& node) {
    std::string children;
    for (const Json& child : node["children"]) {
      children += (children.empty() ? "" : " ") + ids_of(child);
    }
    return node["cuboid_id"].get<std::string>() + (children.empty() ? "" : '(' + children + ')');
  }

  TestServer server_;
};

TEST_F(PlanningRoutesTest, AdviceTellsWhichQueriesItServes) {
  server_.add_shop(/*build=*/false);
  const auto advise = [&](const Json& body) {
    return server_.admin().post("/api/projects/shop/advise", body);
  };
  const std::string most = "SELECT shop, MAX(amount) FROM sales GROUP BY 1";
  for (const Json& queries : {Json(most + "; FROM sales"), Json::array({most, "FROM sales"})}) {
    const Json advice = advise({{"queries", queries}, {"budget", "1MB"}}).json();
    EXPECT_EQ(advice["coverage"], 0.5);
    EXPECT_EQ(advice["queries"][0]["cubes"], Json::array({"sales_cube_2"}));
    EXPECT_EQ(advice["queries"][1]["served"], false);
  }
  EXPECT_THAT(advise({{"tables", Json::array({"sales", "shops"})}}).json()["yaml"].get<std::string>(),
              HasSubstr("sales.shop = shops.id"));
  EXPECT_EQ(advise({{"tables", "sale"}}).status, 404);
  EXPECT_EQ(advise({{"queries", "COMMIT"}}).status, 400);
}

TEST_F(PlanningRoutesTest, AForecastIsAppliedAsAJob) {
  server_.add_shop();
  EXPECT_EQ(get(kCube, "/statistics").json()["cuboid_count"], 4);
  const Json forecast = get(kCube, "/forecast?budget=1MB").json();
  EXPECT_EQ(forecast["budget"], 1 << 20);
  Json cuboids = Json::array();
  for (const Json& cuboid : forecast["cuboids"]) {
    cuboids.push_back(cuboid["dimensions"]);
  }
  EXPECT_EQ(server_.admin().post(kCube + std::string("/optimize"), {{"cuboids", cuboids}}).status, 202);
  wait_for_jobs();
  const Json statistics = get(kCube, "/statistics").json();
  EXPECT_EQ(statistics["chosen_by"], "planner");
  EXPECT_EQ(statistics["cuboid_count"], cuboids.size());
  EXPECT_EQ(get(kCube, "/autopilot").json(), Json::array());

  for (const Json& wrong : {Json{{"cuboids", "dt"}}, Json{{"budget", -1}}, Json{{"budget", "much"}}}) {
    EXPECT_EQ(server_.admin().post(kCube + std::string("/optimize"), wrong).status, 400) << wrong;
  }
}

TEST_F(PlanningRoutesTest, WhatIsNotBuiltIsEstimated) {
  server_.add_shop(/*build=*/false);
  EXPECT_EQ(get(kCube, "/statistics").json()["segments"], 0);
  EXPECT_EQ(get(kCube, "/statistics?estimate=true").json()["source_rows"], 6);
  EXPECT_TRUE(get(kKylinCube, "/cuboids/recommend").json()["root"].is_null());
  const auto estimate = [&](const std::string& dimensions) {
    return server_.admin().post(
        "/api/projects/shop/estimate",
        {{"yaml", "cubes: {new: {model: sales_star, dimensions: [" + dimensions + "]}}"}});
  };
  EXPECT_EQ(estimate("dt, city, shop").json()["cuboid_count"], 8);
  EXPECT_THAT(estimate("town").body, HasSubstr("invalid_definition"));
}

TEST_F(PlanningRoutesTest, KylinsCallsAddAndDropCuboidsByTheirIds) {
  server_.add_shop();
  const auto put = [&](const char* rest, const Json& body) {
    return server_.admin().put(kKylinCube + std::string(rest), body);
  };
  const auto current = [&] {
    wait_for_jobs();
    return ids_of(get(kKylinCube, "/cuboids/current").json()["root"]);
  };
  EXPECT_EQ(current(), "3(1(0) 2)");
  EXPECT_EQ(get(kKylinCube, "/cuboids/recommend").json()["root"]["name"], "11");
  EXPECT_EQ(put("/optimize", {{"cuboidsRecommend", Json::array({"3", "1"})}}).json()["type"], "CHECKPOINT");
  EXPECT_EQ(current(), "3(1)");
  put("/optimize2", {{"cuboidsAdd", Json::array({2})}, {"cuboidsDelete", Json::array({"1"})}});
  EXPECT_EQ(current(), "3(2)");
  EXPECT_EQ(put("/optimize", {{"cuboidsRecommend", Json::array({"1"})}}).status, 400);
  EXPECT_EQ(put("/optimize2", {{"cuboidsAdd", Json::array({"4"})}}).status, 400);
}

}  // namespace
}  // namespace cubit::test
