#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "server/test_server.hpp"

namespace cubit::test {
namespace {

using namespace std::chrono_literals;
using testing::AnyOf;
using testing::HasSubstr;

constexpr std::string_view kHealth = "GET /api/health HTTP/1.1\r\nHost: x\r\n\r\n";

HttpReply reply_to(const TestServer& server, std::string_view bytes) {
  const auto connection = server.connect();
  connection->flush(bytes);
  return read_reply(*connection);
}

bool is_closed(net::Connection& connection) {
  try {
    return !connection.receive();
  } catch (const net::TimedOut&) {
    return false;
  } catch (const net::Disconnected&) {
    return true;
  }
}

TEST(HttpTest, OneConnectionServesPipelinedRequestsInOrder) {
  const TestServer server;
  const auto connection = server.connect();
  connection->flush(
      fmt::format("{0}\r\nGET /api/nothing HTTP/1.1\r\n\r\nHEAD /api/health HTTP/1.1\r\n\r\n{0}", kHealth));
  EXPECT_EQ(read_reply(*connection).status, 200);
  EXPECT_EQ(read_reply(*connection).status, 404);
  EXPECT_EQ(read_reply(*connection, /*head_only=*/true).status, 200);
  EXPECT_THAT(read_reply(*connection).body, HasSubstr("\"up\""));
}

TEST(HttpTest, AnOldClientsConnectionEndsAfterItsReply) {
  const TestServer server;
  const auto connection = server.connect();
  connection->flush("GET http://x/api/health/ HTTP/1.0\r\n\r\n");
  EXPECT_EQ(read_reply(*connection).status, 200);
  EXPECT_TRUE(is_closed(*connection));
}

TEST(HttpTest, ARequestMayComeByteByByteAndInChunks) {
  const TestServer server;
  const std::string body = fmt::format(R"("user":"ADMIN","password":"{}"}})", kPassword);
  const auto connection = server.connect();
  for (const char letter : fmt::format("POST /api/session HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                                       "1\r\n{{\r\n{:x};a=b\r\n{}\r\n0\r\nTrailer: x\r\n\r\n",
                                       body.size(), body)) {
    connection->flush({&letter, 1});
  }
  EXPECT_EQ(read_reply(*connection).status, 200);
}

TEST(HttpTest, AClientThatAsksIsToldToGoOnWithItsBody) {
  const TestServer server;
  const auto connection = server.connect();
  connection->flush(
      "POST /kylin/api/user/authentication HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_EQ(read_reply(*connection).status, 100);
  connection->flush("{}");
  EXPECT_EQ(read_reply(*connection).status, 200);
}

TEST(HttpTest, MalformedAndOversizedRequestsAreRefusedBeforeTheyEnd) {
  const TestServer server({.http = {.max_body_bytes = 100'000}});
  const std::string post = "POST /api/query HTTP/1.1\r\n";
  const std::string signed_post = post + basic_authorization("ADMIN", kPassword) + "\r\n";
  std::string many_headers = post;
  for (int index = 0; index < 300; ++index) {
    many_headers += "A: b\r\n";
  }
  const std::vector<std::pair<std::string, int>> cases{
      {"\x16\x03\x01 a TLS greeting", 400},
      {"GET /api/health HTTP/9.9\r\n\r\n", 400},
      {"GET api HTTP/1.1\r\n\r\n", 400},
      {"GET /api/%ff HTTP/1.1\r\n\r\n", 400},
      {post + "No colon\r\n\r\n", 400},
      {post + "Content-Length: -1\r\n\r\n", 400},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400},
      {post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400},
      {post + "Transfer-Encoding: gzip\r\n\r\n", 400},
      {post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400},
      {"TRACE / HTTP/1.1\r\n\r\n", 405},
      {post + "Content-Length: 70000\r\n\r\n", 401},
      {signed_post + "Content-Length: 100001\r\n\r\n", 413},
      {signed_post + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + std::string(100'001, ' '), 413},
      {post + "Content-Encoding: gzip\r\n\r\n", 415},
      {"GET /" + std::string(70'000, 'a'), 431},
      {post + "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(70'000, 'a'), 431},
      {many_headers + "\r\n", 431},
  };
  for (const auto& [bytes, status] : cases) {
    SCOPED_TRACE(bytes.substr(0, 100));
    const HttpReply reply = reply_to(server, bytes);
    EXPECT_EQ(reply.status, status) << reply.body;
    EXPECT_EQ(reply.header("Connection"), "close");
    EXPECT_TRUE(Json::parse(reply.body).contains("message"));
  }
  EXPECT_EQ(reply_to(server, kHealth).status, 200);
}

TEST(HttpTest, DamagedRequestsNeverCauseAServerError) {
  TestServer server({.http = {.request_timeout = 20ms}});
  server.add_shop(/*build=*/false);
  const std::string whole =
      server.anonymous().text_of("POST", "/api/session?a=%20b", R"({"use":["r", 1.5]})");
  std::mt19937 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    std::string damaged = whole;
    damaged[1 + random() % (damaged.size() - 1)] = static_cast<char>(random());
    SCOPED_TRACE(damaged);
    try {
      EXPECT_THAT(reply_to(server, damaged).status, AnyOf(400, 401, 404, 405, 408));
    } catch (const net::Disconnected&) {
      // On a busy machine, the server may have stopped waiting for the first byte.
    }
  }
  EXPECT_EQ(server.anonymous().get("/api/health").status, 200);
}

TEST(HttpTest, AStalledRequestIsRefusedAndASilentConnectionClosed) {
  const TestServer server({.http = {.request_timeout = 300ms}});
  const auto silent = server.connect();
  const auto in_head = server.connect();
  in_head->flush("GET /api/hea");
  EXPECT_EQ(reply_to(server, "POST /api/session HTTP/1.1\r\nContent-Length: 9\r\n\r\n{").status, 408);
  EXPECT_EQ(read_reply(*in_head).status, 408);
  EXPECT_TRUE(is_closed(*silent));
}

TEST(HttpTest, StalledConnectionsMakeRoomForOthersAndSpareThoseSignedIn) {
  const TestServer server({.http = {.max_connections = 8, .request_timeout = 1h}});
  const std::string request = server.admin().text_of("GET", "/api/session");
  const auto signed_in = server.connect();
  signed_in->flush(request);
  ASSERT_EQ(read_reply(*signed_in).status, 200);

  std::vector<std::unique_ptr<net::Connection>> stalled;
  for (int index = 0; index < 100; ++index) {
    stalled.emplace_back(server.connect())->flush("GET /api");
  }
  EXPECT_EQ(reply_to(server, kHealth).status, 200);
  signed_in->flush(request);
  EXPECT_EQ(read_reply(*signed_in).status, 200);
}

constexpr const char* kManyRows = "SELECT range, repeat('x', 100) FROM range(1000000000)";

std::size_t running_queries(const TestServer& server) {
  return server.admin().get("/api/running_queries").json().size();
}

void wait_for_running_queries(const TestServer& server, std::size_t count) {
  for (int tries = 0; running_queries(server) != count; ++tries) {
    ASSERT_LT(tries, 3000);
    std::this_thread::sleep_for(10ms);
  }
}

std::unique_ptr<net::Connection> start_query(const TestServer& server, const std::string& sql) {
  auto connection = server.connect();
  connection->flush(server.admin().text_of("POST", "/api/query", Json{{"sql", sql}}.dump()));
  return connection;
}

constexpr const char* kEndless = "SELECT max(hash(range)) FROM range(100000000000000)";

TEST(HttpTest, AFullServerSaysSo) {
  TestServer server({.http = {.max_connections = 1}});
  server.add_shop(/*build=*/false);
  const auto busy = start_query(server, kManyRows);
  ASSERT_EQ(read_reply(*busy, /*head_only=*/true).status, 200);
  EXPECT_EQ(read_reply(*server.connect()).status, 503);
}

TEST(HttpTest, AQueryEndsWhenItsClientStopsReading) {
  TestServer server({.http = {.write_timeout = 100ms}});
  server.add_shop(/*build=*/false);
  const auto connection = start_query(server, kManyRows);
  ASSERT_EQ(read_reply(*connection, /*head_only=*/true).header("Transfer-Encoding"), "chunked");
  wait_for_running_queries(server, 0);
}

TEST(HttpTest, AQueryEndsWhenItsClientLeaves) {
  TestServer server;
  server.add_shop(/*build=*/false);
  auto connection = start_query(server, kEndless);
  wait_for_running_queries(server, 1);
  connection.reset();
  wait_for_running_queries(server, 0);
}

TEST(HttpTest, OnlyItsOwnerOrAnAdminSeesAndStopsARunningQuery) {
  TestServer server;
  server.add_shop(/*build=*/false);
  server.add_user("ana", engine::Role::kManagement);
  const auto connection = start_query(server, kEndless);
  wait_for_running_queries(server, 1);
  const std::string id = server.admin().get("/kylin/api/query/runningQueries").json().at(0).at("queryId");
  EXPECT_EQ(server.as("ana").get("/api/running_queries").body, "[]");
  EXPECT_EQ(server.as("ana").send("DELETE", "/api/running_queries/" + id).status, 404);
  EXPECT_EQ(server.admin().send("PUT", "/kylin/api/query/" + id + "/stop").status, 200);
  EXPECT_EQ(Json::parse(read_reply(*connection).body).at("code"), "cancelled");
}

TEST(HttpTest, StoppingFinishesTheRequestsUnderWayAndClosesIdleConnections) {
  TestServer server;
  server.add_shop(/*build=*/false);
  const auto idle = server.connect();
  const auto busy = start_query(server, "SELECT repeat('x', 1000) FROM range(20000)");
  ASSERT_TRUE(busy->receive());
  const std::jthread stopper([&] { server.server().stop(); });
  EXPECT_TRUE(is_closed(*idle));
  EXPECT_THAT(read_reply(*busy).body, testing::EndsWith("}\n"));
  EXPECT_TRUE(is_closed(*busy));
}

TEST(HttpTest, StoppingCancelsWhatOutlastsTheGracePeriod) {
  TestServer server({.shutdown_grace = 10ms});
  server.add_shop(/*build=*/false);
  const auto busy = start_query(server, kEndless);
  wait_for_running_queries(server, 1);
  server.server().stop();
  EXPECT_TRUE(is_closed(*busy));
}

TEST(HttpTest, OnlyLargeRepliesToClientsThatAskAreCompressedAndNotOverLoopback) {
  const auto encoding = [](const TestServer& server, const std::string& accepted, std::string_view target) {
    return std::string(
        server.anonymous().with("Accept-Encoding: " + accepted).get(target).header("Content-Encoding"));
  };
  const TestServer always({.http = {.compression = server::Compression::kAlways}});
  EXPECT_EQ(encoding(always, "deflate, GZIP;q=0.5", "/api/openapi.json"), "gzip");
  EXPECT_EQ(encoding(always, "gzip;q=0", "/api/openapi.json"), "");
  EXPECT_EQ(encoding(always, "br", "/api/openapi.json"), "");
  EXPECT_EQ(encoding(always, "gzip", "/api/health"), "");
  EXPECT_EQ(encoding(TestServer(), "gzip", "/api/openapi.json"), "");
}

TEST(HttpTest, TheConsoleGetsEveryPathOutsideTheApiAndNoFileOutsideItsFolder) {
  const TemporaryFolder folder;
  folder.write("secret", "secret");
  folder.write("console/.hidden", "secret");
  folder.write("console/index.html", "page");
  folder.write("console/assets/a b.js", "script");
  const TestServer server({.http = {.console = folder.path() + "/console"}});
  const Client client = server.anonymous();
  for (const char* target :
       {"/", "/kylin", "/p/shop/tables/DB.SALES", "/p/shop/tables/.a%2Fb", "/p/../../secret"}) {
    EXPECT_EQ(client.get(target).body, "page") << target;
  }
  EXPECT_THAT(std::string(client.get("/").header("Content-Security-Policy")),
              HasSubstr("default-src 'self'"));
  EXPECT_EQ(client.get("/assets/a%20b.js").header("Content-Type"), "text/javascript;charset=UTF-8");
  for (const char* target :
       {"/assets/old.js", "/../secret", "/%2e%2e/secret", "/assets%2f..%2f..%2fsecret",
        "/assets/../../secret", "/.hidden", "/index.html%00", "/api/none", "/kylin/api/none"}) {
    EXPECT_EQ(client.get(target).status, 404) << target;
  }
}

}  // namespace
}  // namespace cubit::test
