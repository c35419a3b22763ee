#include <gmock/gmock.h>

#include "server/test_server.hpp"

namespace cubit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Client with_session_of(const TestServer& server, const Reply& signed_in) {
  return server.anonymous().with("Cookie: a=b; " +
                                 std::string(http::cut_at(signed_in.header("Set-Cookie"), ';').first));
}

TEST(SessionTest, KylinsSignInGivesACookieThatIsEnoughUntilSigningOut) {
  const TestServer server;
  const Reply reply = server.admin().send("POST", "/kylin/api/user/authentication");
  EXPECT_EQ(reply.json().at("userDetails").at("authorities"),
            Json::parse(R"([{"authority":"ROLE_ADMIN"},{"authority":"ALL_USERS"}])"));
  EXPECT_THAT(std::string(reply.header("Set-Cookie")),
              AllOf(HasSubstr("HttpOnly"), HasSubstr("SameSite=Strict")));

  const Client browser = with_session_of(server, reply);
  EXPECT_EQ(browser.send("PUT", "/kylin/api/cache/all/all/update").status, 200);
  EXPECT_EQ(browser.get("/kylin/j_spring_security_logout").status, 200);
  EXPECT_EQ(browser.get("/api/session").status, 401);
  EXPECT_EQ(browser.get("/kylin/api/user/authentication").body, "{}");
}

TEST(SessionTest, WrongCredentialsAreRefusedEvenWhereNoneAreNeeded) {
  const TestServer server;
  for (const std::string& header :
       {basic_authorization("ADMIN", "KYLIN"), std::string("Authorization: Basic *"),
        std::string("Authorization: Bearer x"), std::string("Authorization: Digest x")}) {
    const Reply reply = server.anonymous().with(header).get("/kylin/api/user/authentication");
    EXPECT_EQ(reply.status, 401) << header;
    EXPECT_EQ(reply.json().at("code"), "999");
  }
}

TEST(SessionTest, APageOfAnotherOriginCanNeitherUseASessionNorOpenOne) {
  TestServer server;
  const Json credentials = {{"user", "ADMIN"}, {"password", kPassword}};
  const Client browser = with_session_of(server, server.anonymous().post("/api/session", credentials));
  for (const char* header : {"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: null",
                             "Origin: http://127.0.0.1:1"}) {
    SCOPED_TRACE(header);
    EXPECT_EQ(browser.with(header).send("DELETE", "/api/cache").status, 403);
    EXPECT_EQ(browser.with(header).get("/kylin/j_spring_security_logout").status, 403);
    EXPECT_EQ(server.anonymous().with(header).post("/api/session", credentials).status, 403);
  }
  const std::string own = "Origin: http://127.0.0.1:" + std::to_string(server.server().http_port());
  for (const std::string& header : {own, std::string("Sec-Fetch-Site: same-origin")}) {
    EXPECT_EQ(browser.with(header).send("DELETE", "/api/cache").status, 200) << header;
  }
}

TEST(SessionTest, AMistakeInABodyIsReportedWithoutQuotingIt) {
  const TestServer server;
  const Reply reply = server.anonymous().send("POST", "/api/session", R"({"user":"ana","password":"sesame)");
  EXPECT_EQ(reply.status, 400);
  EXPECT_THAT(reply.body, Not(HasSubstr("sesame")));
}

TEST(SessionTest, AUserIsToldOnlyOfTheirOwnProjects) {
  TestServer server;
  server.add_shop(/*build=*/false);
  server.home().apply("project: payroll\ntables: {shops: {path: shops.csv}}");
  server.add_user("ana", engine::Role::kOperation);
  const Client ana = server.as("ana");
  EXPECT_EQ(ana.get("/api/session").json().at("projects"),
            Json::parse(R"([{"name":"shop","role":"operation"}])"));
  EXPECT_EQ(ana.post("/api/query", {{"sql", "FROM sales"}}).status, 200);
  const Reply near_miss = ana.post("/api/query", {{"sql", "SELECT 1"}, {"project", "payrol"}});
  EXPECT_EQ(near_miss.status, 403);
  EXPECT_THAT(near_miss.body, Not(HasSubstr("payroll")));
}

}  // namespace
}  // namespace cubit::test
