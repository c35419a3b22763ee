#include <gmock/gmock.h>

#include <regex>

#include "engine/access/access.hpp"
#include "engine/access/accounts.hpp"
#include "server/api/route_groups.hpp"
#include "server/results/reports.hpp"
#include "server/test_server.hpp"

namespace cubit::test {
namespace {

using engine::Role;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kDefinitions = "/api/projects/shop/definitions";

class DefinitionRoutesTest : public testing::Test {
 protected:
  DefinitionRoutesTest() {
    server_.add_shop();
    server_.add_user("mia", Role::kManagement);
  }

  Reply apply(const Client& client, const Json& definitions, const std::string& options = "") const {
    return client.with("Content-Type: application/json").post(kDefinitions + options, definitions);
  }

  TestServer server_;
  Client admin_ = server_.admin();
  Client manager_ = server_.as("mia");
};

TEST_F(DefinitionRoutesTest, AManagerMayApplyWhatWasExportedWithChangedCubes) {
  Json all = manager_.get(kDefinitions).json();
  all["cubes"]["sales_cube"]["measures"].push_back("MAX(amount)");
  const Json tried = apply(manager_, all, "?dry_run=true").json();
  EXPECT_THAT(tried["changes"].dump(), HasSubstr("add measure MAX(amount)"));
  EXPECT_EQ(tried["cuboids"]["sales_cube"], 4);
  EXPECT_NE(manager_.get(kDefinitions).json(), all);
  EXPECT_EQ(apply(manager_, all).status, 200);
  EXPECT_EQ(manager_.get(kDefinitions).json(), all);
}

TEST_F(DefinitionRoutesTest, AMisspeltOptionIsRefusedRatherThanLeftToItsDefault) {
  const std::string cube = "/api/projects/shop/cubes/sales_cube";
  Json all = admin_.get(kDefinitions).json();
  all["cubes"]["sales_cube"]["measures"].push_back("MAX(amount)");
  const std::string before = admin_.get(kDefinitions).body + admin_.get(cube).body;
  for (const Reply& reply : {apply(admin_, all, "?dryrun=true"),
                             admin_.send("DELETE", cube + "/segments?from=2023-01-01&until=2023-01-02"),
                             admin_.post(cube + "/merge", {{"start", "2024-01-02"}}),
                             admin_.post(cube + "/optimize", {{"dry_run", true}}),
                             admin_.post("/api/me/tokens", {{"name", "t"}, {"expires", "1d"}}),
                             admin_.put("/api/users/mia", {{"disable", true}})}) {
    EXPECT_EQ(reply.status, 400) << reply.body;
    EXPECT_THAT(reply.body, HasSubstr("Did you mean"));
  }
  EXPECT_EQ(admin_.get(kDefinitions).body + admin_.get(cube).body, before);
  EXPECT_EQ(admin_.put("/api/users/mia", admin_.get("/api/users/mia").json()).status, 200);
}

TEST(IsoTimeTest, ASegmentOfTheUsualLastDayEndsAtAValidTime) {
  EXPECT_EQ(results::iso_time(parse_time("9999-12-31")), "9999-12-31T00:00:00.000Z");
  EXPECT_EQ(results::iso_time(parse_time("9999-12-31") + kDay), "+010000-01-01T00:00:00.000Z");
}

TEST_F(DefinitionRoutesTest, OnlyASystemAdminReachesAFile) {
  server_.add_user("pat", Role::kProjectAdmin);
  const std::string file = server_.home().folder().write("other.csv", "word\nunlisted\n");
  const std::string read = "read_csv('" + file + "')";
  const Json table = {{"tables", {{"other", {{"path", file}}}}}};
  Json recoded = manager_.get(std::string(kDefinitions) + "?table=shops").json();
  recoded["tables"]["shops"]["header"] = "false";
  const auto cube_with = [](const char* key, const Json& value) {
    Json cube = {{"model", "sales_star"}, {"dimensions", Json::array({"dt"})}};
    cube[key] = value;
    return Json{{"cubes", {{"c", cube}}}};
  };
  const std::string before = admin_.get(kDefinitions).body;
  for (const auto& [definitions, status] : std::vector<std::pair<Json, int>>{
           {table, 403},
           {recoded, 403},
           {{{"sources", {{"bus", {{"kafka", "127.0.0.1:1"}}}}}}, 403},
           {{{"views", {{"v", "SELECT * FROM " + read}}}}, 400},
           {{{"views", {{"v", "SELECT * FROM '" + file + "'"}}}}, 400},
           {{{"models", {{"m", {{"fact", file}}}}}}, 400},
           {{{"models", {{"m", {{"fact", "sales"}, {"filter", "EXISTS (FROM " + read + ")"}}}}}}, 400},
           {cube_with("dimensions", Json::array({"(SELECT max(word) FROM " + read + ")"})), 400},
           {cube_with("measures", Json::array({"MAX(current_setting('temp_directory'))"})), 400}}) {
    for (const char* options : {"", "?dry_run=true"}) {
      const Reply reply = apply(server_.as("pat"), definitions, options);
      EXPECT_EQ(reply.status, status) << definitions << reply.body;
      EXPECT_THAT(reply.body, Not(HasSubstr("unlisted")));
    }
  }
  EXPECT_EQ(admin_.post("/api/projects/shop/inspect", table).json()["rows"][0][0], "unlisted");
  EXPECT_EQ(admin_.get(kDefinitions).body, before);
  EXPECT_EQ(apply(admin_, table).status, 200);
}

TEST_F(DefinitionRoutesTest, AMistakeComesWithItsFieldAndLine) {
  const Json in_json =
      apply(manager_, Json::parse(R"({"cubes":{"c":{"model":"sales_star","dimensions":["dt","cty"]}}})"))
          .json();
  EXPECT_EQ(in_json["field"], "/cubes/c/dimensions/1");
  EXPECT_EQ(in_json["message"], "The model has no column 'cty'. Did you mean 'city'?");

  const Json in_yaml =
      manager_.with("Content-Type: application/yaml")
          .send("POST", kDefinitions, "cubes:\n  c:\n    model: sales_star\n    dimensions: [dt, cty]\n")
          .json();
  EXPECT_EQ(in_yaml["code"], "invalid_definition");
  EXPECT_EQ(in_yaml["field"], "/cubes/c/dimensions");
  EXPECT_EQ(in_yaml["line"], 4);
}

TEST_F(DefinitionRoutesTest, AMistakeInAnObjectThatWasNotSentNamesThatObject) {
  ASSERT_EQ(apply(manager_, manager_.get(kDefinitions).json()).status, 200);
  const Json reply = apply(manager_, Json::parse(R"({"models":{"sales_star":{"fact":"sales"}}})")).json();
  EXPECT_FALSE(reply.contains("field"));
  EXPECT_THAT(reply["message"].get<std::string>(),
              testing::AllOf(testing::StartsWith("The model has no column"), HasSubstr("cube 'sales_cube'")));
}

TEST_F(DefinitionRoutesTest, WhatIsUsedCannotBeDroppedAndAnEmptyProjectStays) {
  ASSERT_EQ(apply(manager_, {{"views", {{"all_shops", "FROM shops"}}}}).status, 200);
  for (const auto& [path, status] : {std::pair{"tables/sales", 409},
                                     {"models/sales_star", 409},
                                     {"cubes/sales_cube", 200},
                                     {"models/sales_star", 200},
                                     {"tables/sales", 200},
                                     {"tables/shops", 409},
                                     {"views/all_shops", 200},
                                     {"tables/shops", 200},
                                     {"tables/shops", 404}}) {
    EXPECT_EQ(admin_.send("DELETE", std::string("/api/projects/shop/") + path).status, status) << path;
  }
  EXPECT_EQ(manager_.get("/api/projects/shop").json()["tables"], 0);
}

TEST_F(DefinitionRoutesTest, AProjectThatIsMadeAgainInheritsNothing) {
  EXPECT_EQ(admin_.send("DELETE", "/api/projects/shop").json()["code"], "needs_force");
  EXPECT_EQ(admin_.send("DELETE", "/api/projects/shop?force=true").status, 200);
  EXPECT_EQ(admin_.post("/api/projects", {{"name", "Shop"}}).status, 201);
  EXPECT_EQ(admin_.post("/api/projects", {{"name", "shop"}}).status, 409);
  EXPECT_EQ(manager_.get("/api/projects").json(), Json::array());
  EXPECT_EQ(admin_.get("/api/jobs").json()["total"], 0);
  EXPECT_THAT(local_file_system().list(server_.home().path() + "/segments"), testing::IsEmpty());
}

TEST_F(DefinitionRoutesTest, ANameInTwoOfTheCallersProjectsNeedsTheProject) {
  ASSERT_EQ(admin_.post("/api/projects", {{"name", "twin"}}).status, 201);
  Json all = admin_.get(kDefinitions).json();
  all.erase("project");
  ASSERT_EQ(admin_.post("/api/projects/twin/definitions", all).status, 200);
  EXPECT_THAT(admin_.get("/kylin/api/cubes/sales_cube").json()["exception"].dump(), HasSubstr("?project="));
  EXPECT_EQ(admin_.get("/kylin/api/cubes/sales_cube?project=twin").json()["status"], "DISABLED");
  EXPECT_EQ(manager_.get("/kylin/api/cubes/sales_cube").json()["status"], "READY");
}

TEST_F(DefinitionRoutesTest, RulesHoldInEveryListingAndSample) {
  server_.services().access->accounts().change_rules("shop", {"mia"}, "sales", [](engine::TableRules& rules) {
    rules.hidden_columns = {"amount"};
    rules.row_conditions = {"shop = 1"};
  });
  for (const char* path :
       {"/kylin/api/tables_and_columns?project=shop", "/kylin/api/tables?project=shop&ext=true",
        "/kylin/api/models", "/kylin/api/cubes", "/kylin/api/cube_desc/sales_cube", "/kylin/api/projects",
        "/api/projects/shop/tables", "/api/projects/shop/tables/sales/preview",
        "/api/projects/shop/tables/sales/statistics", "/api/projects/shop/tables/sales_star/preview",
        "/api/projects/shop/models", "/api/projects/shop/cubes", "/api/projects/shop/cubes/sales_cube",
        kDefinitions}) {
    EXPECT_EQ(admin_.get(path).status, 200) << path;
    EXPECT_THAT(manager_.get(path).body, Not(HasSubstr("amount"))) << path;
  }
  const Json statistics = manager_.get("/api/projects/shop/tables/sales/statistics").json();
  EXPECT_EQ(statistics["rows"], 3);
  EXPECT_EQ(statistics["columns"][1]["max"], "1");
  EXPECT_EQ(apply(manager_, {{"views", {{"v", "FROM shops"}}}}).status, 403);
}

TEST_F(DefinitionRoutesTest, AHiddenCubeAndItsJobsAreAsIfTheyDidNotExist) {
  server_.home().apply("project: other\ntables: {shops: {path: shops.csv}}");
  server_.add_user("olga", Role::kProjectAdmin, "other");
  server_.add_user("quinn", Role::kQuery);
  for (const char* user : {"mia", "quinn"}) {
    server_.services().access->accounts().change_rules(
        "shop", {user}, "shops", [](engine::TableRules& rules) { rules.hidden = true; });
  }
  const server::Routes routes = server::all_routes();
  for (const Client& client : {manager_, server_.as("quinn"), server_.as("olga")}) {
    for (const server::Routes::Entry& entry : routes.entries()) {
      const auto reply_for = [&](const std::string& cube, const std::string& model, const std::string& job) {
        const std::map<std::string, std::string> values{
            {"{project}", "shop"}, {"{cube}", cube}, {"{model}", model}, {"{job}", job}};
        std::string target;
        for (const std::string& segment : entry.segments) {
          target += '/' + (values.contains(segment)   ? values.at(segment)
                           : segment.starts_with('{') ? "x"
                                                      : segment);
        }
        const Reply reply = client.send(name_of(entry.route.method), target, entry.route.body);
        return fmt::format(
            "{} {}", reply.status,
            std::regex_replace(reply.body, std::regex(cube + '|' + model + "|[/' ]" + job + "\\b"), "NAME"));
      };
      if (std::regex_search(entry.route.pattern, std::regex("[{](cube|model|job)[}]"))) {
        EXPECT_EQ(reply_for("sales_cube", "sales_star", "1"), reply_for("sales_cub", "sales_sta", "77"))
            << entry.route.pattern;
      }
    }
    EXPECT_EQ(client.get("/api/jobs").json()["total"], 0);
    EXPECT_EQ(client.get("/kylin/api/dashboard/metric/cube").json()["totalCube"], 0);
    for (const char* path : {"/api/jobs", "/kylin/api/jobs?timeFilter=4", "/metrics"}) {
      EXPECT_THAT(client.get(path).body, Not(HasSubstr("sales_cube"))) << path;
    }
  }
  const Reply answer = manager_.post("/api/query", {{"sql", "SELECT sum(amount) FROM sales"}});
  EXPECT_EQ(answer.json()["route"], "cube");
  EXPECT_THAT(answer.body + manager_.get("/api/projects/shop/history").body, Not(HasSubstr("sales_cube")));
  EXPECT_EQ(admin_.get("/api/jobs").json()["total"], 1);
}

}  // namespace
}  // namespace cubit::test
