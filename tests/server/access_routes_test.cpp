#include <gmock/gmock.h>

#include <map>

#include "base/text.hpp"
#include "model/labels.hpp"
#include "server/api/route_groups.hpp"
#include "server/test_server.hpp"
#include "support/errors.hpp"

namespace cubit::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class AccessRoutesTest : public testing::Test {
 protected:
  AccessRoutesTest() { server_.add_shop(); }

  Reply query(const std::string& user, const std::string& sql) {
    return server_.as(user).post("/kylin/api/query", {{"sql", sql}, {"project", "shop"}});
  }
  Json total(const std::string& user) {
    return query(user, "SELECT sum(amount) FROM sales_star WHERE city IS NOT NULL").json()["results"][0][0];
  }

  TestServer server_;
  Client admin_ = server_.admin();
};

TEST_F(AccessRoutesTest, ARuleHoldsAtOnceAlsoForAnAnswerThatWasCached) {
  EXPECT_EQ(admin_.post("/api/groups", {{"name", "oslo"}}).status, 201);
  EXPECT_EQ(
      admin_.post("/api/users", {{"name", "ana"}, {"password", kPassword}, {"groups", {"oslo"}}}).status,
      201);
  EXPECT_EQ(query("ana", "SELECT 1").status, 403);
  admin_.put("/api/projects/shop/grants/group/oslo", {{"role", "query"}});
  server_.add_user("bo", engine::Role::kQuery);
  EXPECT_EQ(total("ana"), "66");

  const std::string rule = "/api/projects/shop/rules/group/oslo/shops";
  EXPECT_EQ(admin_.put(rule, {{"rows", "city = 'Oslo'"}}).status, 200);
  EXPECT_EQ(total("ana"), "6");
  EXPECT_EQ(total("bo"), "66");
  for (const Json& mistake : {Json{{"row", "true"}}, Json{{"rows", "town = 'Oslo'"}}, Json::object()}) {
    EXPECT_EQ(admin_.put(rule, mistake).status, 400) << mistake;
  }
  EXPECT_EQ(admin_.get("/api/projects/shop/rules").json().at(0)["rows"], "city = 'Oslo'");
  admin_.send("DELETE", rule);
  EXPECT_EQ(total("ana"), "66");
}

TEST_F(AccessRoutesTest, NoListingShowsWhatIsHiddenOrAPathToThoseWhoOnlyQuery) {
  server_.add_user("ana", engine::Role::kManagement);
  server_.add_user("bo", engine::Role::kQuery);
  admin_.put("/api/projects/shop/rules/user/ana/sales", {{"hidden_columns", {"amount"}}});
  admin_.put("/api/projects/shop/rules/user/ana/shops", {{"rows", "city = 'Oslo'"}});
  query("ADMIN", "SELECT city, sum(amount) FROM sales_star WHERE city = 'Rome' GROUP BY city");
  server_.home().folder().write("sales/1.csv", "dt,shop,amount\n2024-01-01,2,Rome\n");
  EXPECT_THAT([&] { server_.home().build({.cube = "sales_cube"}); },
              fails_with(ErrorCode::kBadSource, "Rome"));

  const server::Routes routes = server::all_routes();
  for (const char* table : {"sales", "shops", "sales_star"}) {
    const std::map<std::string, std::string> values{
        {"{project}", "shop"}, {"{cube}", "sales_cube"}, {"{model}", "sales_star"}, {"{table}", table}};
    for (const server::Routes::Entry& entry : routes.entries()) {
      if (entry.route.method != server::Method::kGet || entry.route.pattern == "/api/openapi.json") {
        continue;
      }
      std::string target;
      for (const std::string& segment : entry.segments) {
        // Job 2 is the one that failed.
        target += '/' + (values.contains(segment)   ? values.at(segment)
                         : segment.starts_with('{') ? "2"
                                                    : segment);
      }
      target += "?project=shop&projectName=shop&ext=true&check=true&timeFilter=4";
      const auto no_file =
          testing::AllOf(Not(HasSubstr(server_.home().folder().path())), Not(HasSubstr("1.csv")));
      EXPECT_THAT(lower_case(server_.as("ana").get(target).body),
                  testing::AllOf(no_file, Not(HasSubstr("amount")), Not(HasSubstr("rome"))))
          << target;
      EXPECT_THAT(server_.as("bo").get(target).body, no_file) << target;
    }
  }
}

TEST_F(AccessRoutesTest, KylinsCallsManageUsersGroupsRolesAndTables) {
  EXPECT_EQ(admin_.post("/kylin/api/user/ana", {{"password", kPassword}}).json()["password"], nullptr);
  admin_.send("POST", "/kylin/api/user_group/staff");
  admin_.put("/kylin/api/user_group/users/staff", Json::array({"ana"}));
  EXPECT_EQ(admin_.get("/kylin/api/user_group/users/staff").json()["data"]["users"][0]["username"], "ana");
  EXPECT_EQ(admin_.get("/kylin/api/user/users?name=AN").json()["data"]["size"], 1);

  const auto permission = [&] {
    return server_.as("ana").get("/kylin/api/access/user/permission/shop").json();
  };
  const std::string entries = "/kylin/api/access/ProjectInstance/" + uuid_of("project", "shop");
  EXPECT_EQ(permission(), "EMPTY");
  const Json entry =
      admin_.post(entries, {{"sid", "staff"}, {"principal", false}, {"permission", "READ"}}).json().at(0);
  EXPECT_EQ(entry["sid"]["grantedAuthority"], "staff");
  EXPECT_EQ(admin_.put(entries, {{"accessEntryId", 0}, {"permission", "OPERATION"}})
                .json()[0]["permission"]["mask"],
            64);
  EXPECT_EQ(permission(), "OPERATION");

  admin_.send("DELETE", "/kylin/api/acl/table/shop/user/DEFAULT.SHOPS/ana");
  EXPECT_EQ(admin_.get("/kylin/api/acl/table/shop/user/black/DEFAULT.SHOPS").json(), Json::array({"ana"}));
  EXPECT_EQ(query("ana", "FROM shops").status, 500);
  admin_.send("POST", "/kylin/api/acl/table/shop/user/DEFAULT.SHOPS/ana");
  EXPECT_EQ(query("ana", "FROM shops").status, 200);

  EXPECT_EQ(admin_.send("DELETE", entries + "?accessEntryId=0&sid=staff&principal=false").json(),
            Json::array());
  admin_.put("/kylin/api/user/ana", {{"disabled", true}});
  EXPECT_EQ(server_.as("ana").get("/api/me").status, 401);
}

TEST_F(AccessRoutesTest, ATokenIsShownOnceAndCannotTakeTheAccount) {
  server_.add_user("ana", engine::Role::kQuery);
  const std::string token =
      server_.as("ana").post("/api/me/tokens", {{"name", "t"}, {"expires_in", "1d"}}).json()["token"];
  const Client bearer = server_.anonymous().with("Authorization: Bearer " + token);
  EXPECT_EQ(bearer.get("/api/me").json()["name"], "ana");
  EXPECT_THAT(bearer.get("/api/me/tokens").body + admin_.get("/api/users").body,
              testing::AllOf(Not(HasSubstr(token)), Not(HasSubstr("argon2"))));
  EXPECT_EQ(bearer.post("/api/me/tokens", {{"name", "longer"}}).status, 403);
  EXPECT_EQ(bearer.put("/api/me/password", {{"password", token}, {"new_password", "Taken-over-1"}}).status,
            403);
  admin_.send("DELETE", "/api/users/ana/tokens/t");
  EXPECT_EQ(bearer.get("/api/me").status, 401);
}

TEST_F(AccessRoutesTest, UsersChangeOnlyTheirOwnPassword) {
  server_.add_user("ana", engine::Role::kProjectAdmin);
  const auto change = [&](const char* user, const char* current) {
    return server_.as("ana")
        .put("/kylin/api/user/password",
             {{"username", user}, {"password", current}, {"newPassword", "Another-horse-8"}})
        .status;
  };
  EXPECT_EQ(change("ADMIN", kPassword), 403);
  EXPECT_EQ(change("ana", "a guess"), 403);
  EXPECT_EQ(change("ana", kPassword), 200);
  EXPECT_EQ(server_.as("ana").get("/api/me").status, 401);
  EXPECT_EQ(server_.anonymous().with(basic_authorization("ana", "Another-horse-8")).get("/api/me").status,
            200);
}

}  // namespace
}  // namespace cubit::test
