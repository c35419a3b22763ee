#include <gmock/gmock.h>

#include "server/api/query_text.hpp"
#include "server/test_server.hpp"

namespace cubit::test {
namespace {

using testing::HasSubstr;

constexpr const char* kByCity =
    "SELECT city, sum(amount) AS total FROM sales LEFT JOIN shops ON shop = id GROUP BY city ORDER BY city";

class QueryRoutesTest : public testing::Test {
 protected:
  QueryRoutesTest() { server_.add_shop(); }

  Reply kylin(const std::string& sql, Json body = Json::object(), const std::string& path = "") {
    body.update({{"sql", sql}, {"project", "SHOP"}});
    return admin_.post("/kylin/api/query" + path, body);
  }

  std::string kylin_rows(const std::string& sql, const Json& body = Json::object()) {
    const Reply reply = kylin(sql, body);
    return reply.status == 200 ? reply.json().at("results").dump() : reply.body;
  }

  static std::vector<std::string> types_of(const Json& result) {
    std::vector<std::string> types;
    for (const Json& column : result.at("columnMetas")) {
      types.push_back(column.at("columnTypeName"));
    }
    return types;
  }

  TestServer server_;
  Client admin_ = server_.admin();
};

TEST_F(QueryRoutesTest, KylinsReplyNamesTheCubeAndHasEveryCellAsText) {
  const Json result = kylin(kByCity).json();
  EXPECT_EQ(result.at("results").dump(), R"([["Oslo","6"],["Rome","60"]])");
  EXPECT_THAT(types_of(result), testing::ElementsAre("VARCHAR", "BIGINT"));
  EXPECT_EQ(result.at("cube"), "CUBE[name=sales_cube]");
  EXPECT_EQ(result.at("pushDown"), false);
  EXPECT_EQ(result.at("isException"), false);
  EXPECT_EQ(kylin(kByCity).json().at("storageCacheUsed"), true);
  EXPECT_EQ(kylin("FROM sales").json().at("pushDown"), true);

  const Json described = kylin(kByCity, Json::object(), "/prestate").json();
  EXPECT_EQ(described.at("results"), Json::array());
  EXPECT_EQ(described.at("columnMetas"), result.at("columnMetas"));
}

TEST_F(QueryRoutesTest, EachTypeIsSpelledAsKylinsClientsParseIt) {
  const std::vector<std::array<const char*, 3>> cases{
      {"true", "BOOLEAN", "true"},
      {"200::UTINYINT", "SMALLINT", "200"},
      {"9223372036854775807::HUGEINT", "BIGINT", "9223372036854775807"},
      {"9223372036854775808::HUGEINT", "DECIMAL", "9223372036854775808"},
      {"-0.5::DECIMAL(4, 4)", "DECIMAL", "-0.5000"},
      {"'-inf'::DOUBLE", "DOUBLE", "-Infinity"},
      {"'nan'::FLOAT", "FLOAT", "NaN"},
      {"DATE '2024-01-31'", "DATE", "2024-01-31"},
      {"TIMESTAMP '2024-01-31'", "TIMESTAMP", "2024-01-31 00:00:00"},
      {"TIMESTAMP '2024-01-31 08:05:00.5'", "TIMESTAMP", "2024-01-31 08:05:00.500"},
      {"TIMESTAMPTZ '2024-01-31 08:05:00.123456+01'", "TIMESTAMP", "2024-01-31 07:05:00.123456"},
      {"'é\"\\' || chr(1) || chr(10)", "VARCHAR", "é\"\\\x01\n"},
      {"[1, 2]", "VARCHAR", "[1, 2]"},
  };
  for (const auto& [expression, type, text] : cases) {
    const Json result = kylin(std::string("SELECT ") + expression).json();
    EXPECT_EQ(types_of(result).at(0), type) << expression;
    EXPECT_EQ(result.at("results").at(0).at(0), text) << expression;
  }
  admin_ = admin_.with("User-Agent: KylinJDBCDriver");
  EXPECT_EQ(kylin_rows("SELECT TIMESTAMP '2024-01-31 08:05:00.123456', TIME '08:05:00.5', NULL"),
            R"([["2024-01-31 08:05:00.123","08:05:00",null]])");
}

TEST_F(QueryRoutesTest, ParametersAreBoundByClassAndSurplusOnesDropped) {
  const auto param = [](const char* type, const Json& value) {
    return Json{{"className", type}, {"value", value}};
  };
  const Json params = {
      param("java.math.BigDecimal", "1.5E+3"), param("java.lang.String", "'; --"),
      param("java.lang.Double", "1.0E10"),     param("java.lang.Integer", nullptr),
      param("java.lang.Boolean", "true"),      param("java.sql.Timestamp", "2024-01-01 08:00:00.0"),
      param("java.sql.Date", "2024-01-03"),    param("java.lang.Long", "7")};
  EXPECT_EQ(
      kylin_rows("SELECT ?, ?, ?, ?, ?, ?, '?', sum(amount) FROM sales WHERE dt>=?", {{"params", params}}),
      R"([["1500","'; --","10000000000.0",null,"true","2024-01-01 08:00:00","?","33"]])");
  EXPECT_EQ(kylin("SELECT ?", {{"params", Json::array({param("java.lang.Long", "1.5")})}}).status, 400);
}

TEST_F(QueryRoutesTest, ALimitAppliesOnlyWhereTheSqlHasNone) {
  const std::string sql = "SELECT range FROM range(5) ORDER BY 1";
  EXPECT_EQ(kylin_rows(sql + "; -- all", {{"limit", "2"}, {"offset", 1}}), R"([["1"],["2"]])");
  EXPECT_EQ(kylin_rows(sql + " limit 3", {{"limit", 1}, {"offset", 1}}), R"([["1"],["2"],["3"]])");
  EXPECT_EQ(kylin_rows("(" + sql + " LIMIT 2)", {{"limit", 1}}), R"([["0"],["1"]])");
  EXPECT_EQ(kylin_rows(sql + " FETCH FIRST 2 ROWS ONLY", {{"limit", 1}}), R"([["0"],["1"]])");
  EXPECT_EQ(kylin_rows(sql + " OFFSET 3 -- limit", {{"limit", 1}, {"offset", 1}}), R"([["3"]])");
  EXPECT_EQ(kylin_rows("SELECT range AS limit FROM (" + sql + " LIMIT 4) ORDER BY 1", {{"limit", 1}}),
            R"([["0"]])");
  EXPECT_EQ(kylin_rows(sql + " LIMIT 4", {{"backdoorToggles", {{"ATTR_STATEMENT_MAX_ROWS", "1"}}}}),
            R"([["0"]])");
}

TEST(QueryTextTest, TheCatalogsNameIsDroppedOutsideStrings) {
  EXPECT_EQ(server::without_default_catalog(R"(SELECT 'defaultCatalog.' FROM "defaultCatalog".s.t)"),
            "SELECT 'defaultCatalog.' FROM                  s.t");
}

TEST_F(QueryRoutesTest, FailuresHaveTheStatusesThatKylinsClientsExpect) {
  const Reply wrong = kylin("SELECT nope FROM sales");
  EXPECT_EQ(wrong.status, 500);
  EXPECT_THAT(wrong.json().at("exception"), HasSubstr("\nwhile executing SQL: \"SELECT nope FROM sales\""));
  EXPECT_EQ(admin_.send("POST", "/kylin/api/query", "{").status, 500);
  EXPECT_EQ(kylin(" ").status, 400);
  EXPECT_EQ(admin_.post("/kylin/api/query", {{"sql", "SELECT 1"}}).status, 400);
  EXPECT_EQ(admin_.post("/kylin/api/query", {{"sql", "SELECT 1"}, {"project", "none"}}).status, 400);
  EXPECT_EQ(admin_.get("/kylin/api/query").header("Allow"), "POST");
}

TEST_F(QueryRoutesTest, TableausProbesGetTheirAnswers) {
  EXPECT_EQ(kylin("SELECT 1").json().at("columnMetas").at(0).at("label"), "COL");
  EXPECT_EQ(kylin_rows(R"(SELECT "COL" FROM (SELECT 1 AS "COL") AS "SUBQUERY")"), R"([["1"]])");
  EXPECT_EQ(
      kylin_rows(
          R"(CREATE LOCAL TEMPORARY TABLE "XTableau_B_Connect" ("COL" INTEGER) ON COMMIT PRESERVE ROWS)"),
      "null");
  EXPECT_EQ(kylin_rows(R"(DROP TABLE "XTableau_B_Connect")"), "null");
  EXPECT_EQ(kylin("DROP TABLE sales").status, 500);
}

TEST_F(QueryRoutesTest, CsvIsSafeToOpenInASpreadsheet) {
  EXPECT_EQ(admin_
                .get("/kylin/api/query/format/"
                     "csv?project=shop&limit=1&sql=SELECT+'%3D1%2B1'+AS+\"@a\",-2+AS+b+FROM+sales")
                .body,
            "\xEF\xBB\xBF'@a,b\n'=1+1,-2\n");
}

TEST_F(QueryRoutesTest, AFailureAfterTheFirstRowsIsNeverTakenForAResult) {
  const auto stopped_midway = [&](const char* path, const char* format) {
    const Json body = {
        {"sql", "SELECT repeat('x', 100) FROM range(1000000000)"}, {"project", "shop"}, {"format", format}};
    const auto connection = server_.connect();
    connection->flush(admin_.text_of("POST", path, body.dump()));
    connection->receive();
    admin_.send("DELETE",
                "/api/running_queries/" + admin_.get("/api/running_queries").json().at(0).at("id").dump());
    return read_reply(*connection).body;
  };
  const std::string body = stopped_midway("/kylin/api/query", "json");
  EXPECT_THAT(body.substr(body.size() - 500), HasSubstr(R"("isException":true)"));
  EXPECT_THROW(stopped_midway("/api/query", "json"), net::Disconnected);
  EXPECT_THROW(stopped_midway("/api/query", "csv"), net::Disconnected);
}

TEST_F(QueryRoutesTest, CubitsReplyTellsWhichCuboidAnsweredOrWhyNoneDid) {
  const Json hit = admin_.post("/api/query", {{"sql", kByCity}}).json();
  EXPECT_EQ(hit.at("rows").dump(), R"([["Oslo",6],["Rome",60]])");
  EXPECT_EQ(hit.at("route"), "cube");
  EXPECT_THAT(hit.at("aggregations").at(0).at("cuboids").at(0).dump(), HasSubstr("city"));
  for (const char* path : {"/api/query", "/api/explain"}) {
    const Json miss = admin_.post(path, {{"sql", "SELECT max(amount) FROM sales"}}).json();
    EXPECT_EQ(miss.at("route"), "source");
    EXPECT_THAT(miss.at("aggregations").at(0).at("obstacles").dump(), HasSubstr("sales_cube"));
  }
}

TEST_F(QueryRoutesTest, CubitsQueriesTakeParametersAndARowLimit) {
  const Json result = admin_
                          .post("/api/query", {{"sql", "SELECT ?, ?, ?, ?, ? FROM range(1000000000000)"},
                                               {"parameters", {-1, 2.5, "x", true, nullptr}},
                                               {"max_rows", 1}})
                          .json();
  EXPECT_EQ(result.at("rows").dump(), R"([[-1,2.5,"x",true,null]])");
  EXPECT_EQ(result.at("truncated"), true);
  EXPECT_EQ(admin_.post("/api/query", {{"sql", "FROM shops"}, {"max_rows", 2}}).json().at("truncated"),
            false);
}

TEST_F(QueryRoutesTest, ARowLimitGoesWithALimitInBrackets) {
  for (const char* sql :
       {"(FROM range(9) t(i) LIMIT 2) ORDER BY i", "WITH x AS (FROM range(9)) ((FROM x LIMIT 2))",
        "WITH x AS (FROM range(9) LIMIT 5) FROM x",
        "(FROM range(1000000000000)) UNION ALL (FROM range(9) LIMIT 2)"}) {
    EXPECT_EQ(admin_.post("/api/query", {{"sql", sql}, {"max_rows", 1}}).json().at("rows").dump(), "[[0]]")
        << sql;
  }
}

TEST_F(QueryRoutesTest, BadBodiesAreRefusedWithACode) {
  std::string wide = "{";
  for (int index = 0; index < 3000; ++index) {
    wide += '"' + std::to_string(index) + "\":0,";
  }
  for (const std::string& body : std::vector<std::string>{
           "{", "[]", "7", R"({"sql":[]})", "{\"sql\":\"\xff\"}", R"({"sql":"SELECT 1","max_rows":-1})",
           R"({"sql":"SELECT 1","max_rows":1e999})", R"({"sql":"SELECT ?","parameters":[[]]})",
           std::string(100'000, '[') + std::string(100'000, ']'), wide + R"("sql":"SELECT 1"})"}) {
    const Reply reply = admin_.send("POST", "/api/query", body);
    EXPECT_EQ(reply.status, 400) << body.substr(0, 50);
    EXPECT_EQ(reply.json().at("code"), "invalid_argument");
  }
}

TEST_F(QueryRoutesTest, TheMissPolicyRefusesOnlyWhatTheCubesCannotAnswer) {
  EXPECT_EQ(admin_.put("/api/projects/shop/miss_policy", {{"allowed", false}}).json().at("allowed"), false);
  EXPECT_EQ(admin_.post("/api/query", {{"sql", kByCity}}).status, 200);
  EXPECT_EQ(admin_.post("/api/query", {{"sql", "FROM sales"}}).json().at("code"), "no_cube");
}

TEST_F(QueryRoutesTest, TheHistoryAndTheDashboardsCountEachQuery) {
  server_.add_user("ana", engine::Role::kQuery);
  for (const char* sql : {kByCity, "FROM sales", "SELECT nope"}) {
    admin_.post("/api/query", {{"sql", sql}});
  }
  EXPECT_EQ(admin_.get("/api/projects/shop/history").json().size(), 3);
  EXPECT_EQ(admin_.get("/api/projects/shop/history?order=most_missed").json().at(0).at("sql"), "FROM sales");
  EXPECT_EQ(server_.as("ana").get("/api/projects/shop/history?user=ADMIN").body, "[]");

  const Json dashboard = admin_.get("/api/projects/shop/dashboard?period=1h&step=5m").json();
  EXPECT_EQ(dashboard.at("series").size(), 12);
  for (const char* count : {"from_cubes", "from_source", "failed"}) {
    EXPECT_EQ(dashboard.at("total").at(count), 1) << count;
  }
  const std::string period = "?projectName=shop&startTime=2000-01-01&endTime=2999-01-01";
  EXPECT_EQ(admin_.get("/kylin/api/dashboard/metric/query" + period).json().at("queryCount"), 3);
  EXPECT_EQ(admin_.get("/kylin/api/dashboard/metric/query" + period + "&cubeName=SALES_CUBE")
                .json()
                .at("queryCount"),
            1);
  EXPECT_EQ(admin_.get("/kylin/api/dashboard/metric/job" + period).json().at("jobCount"), 1);
  const Json cubes = admin_.get("/kylin/api/dashboard/metric/cube").json();
  EXPECT_EQ(cubes.at("totalCube"), 1);
  EXPECT_GT(cubes.at("avgCubeExpansion"), 0);
}

TEST_F(QueryRoutesTest, SavedQueriesBelongToTheirUser) {
  server_.add_user("ana", engine::Role::kQuery);
  const Client ana = server_.as("ana");
  for (const char* sql : {"SELECT 1", "SELECT 2"}) {
    ana.post("/kylin/api/saved_queries", {{"project", "shop"}, {"name", "<b>"}, {"sql", sql}});
  }
  const Json saved = ana.get("/kylin/api/saved_queries?project=shop").json();
  ASSERT_EQ(saved.size(), 1);
  EXPECT_EQ(saved[0].at("sql"), "SELECT 2");
  const std::string path = "/api/saved_queries/" + saved[0].at("id").get<std::string>();
  EXPECT_EQ(admin_.get("/api/saved_queries").body, "[]");
  EXPECT_EQ(admin_.send("DELETE", path).status, 404);
  EXPECT_EQ(ana.send("DELETE", path).status, 200);
  EXPECT_EQ(ana.get("/api/saved_queries").body, "[]");
}

}  // namespace
}  // namespace cubit::test
