#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <sstream>

#include "engine/core.hpp"
#include "server/api/dispatcher.hpp"
#include "server/api/route_groups.hpp"
#include "server/test_server.hpp"

namespace cubit::test {
namespace {

using engine::Role;
using server::Routes;

/// Each may use the routes that those before it may. `user` administers another project.
const std::vector<std::string> kLevels{"anyone",     "user",  "query",       "operation",
                                       "management", "admin", "system_admin"};

struct Expectation {
  std::size_t least_level = 0;
  std::string target;  ///< Empty to make one from the pattern.
};

std::string title_of(const Routes::Entry& entry) {
  return std::string(name_of(entry.route.method)) + ' ' + entry.route.pattern;
}

/// Where a name alone leads to a project, one who has no role there is not told that the name exists.
int refusal_of(const Routes::Entry& entry, std::size_t level) {
  const auto has = [&](const char* segment) { return std::ranges::count(entry.segments, segment) > 0; };
  const bool goes_by_name =
      !has("{project}") && (has("{cube}") || has("{model}") || has("{job}") || has("{uuid}"));
  if (kLevels[level] == "user" && goes_by_name) {
    if (entry.route.permission.kind == server::Permission::Kind::kSignedIn) {
      return 200;  // With no body, as Kylin answers for what it does not know.
    }
    return entry.route.refusals == server::KylinRefusals::kAlways500 ? 500 : 404;
  }
  return level == 0 ? 401 : 403;
}

std::map<std::string, Expectation> read_expectations() {
  std::map<std::string, Expectation> expectations;
  std::ifstream file("tests/server/route_expectations.txt");
  for (std::string line; std::getline(file, line);) {
    std::string method, pattern, level, target;
    if (std::istringstream words(line); words >> method >> pattern >> level && method[0] != '#') {
      words >> target;
      const auto found = std::ranges::find(kLevels, level);
      ensure(found != kLevels.end(), line);
      expectations[method + ' ' + pattern] = {static_cast<std::size_t>(found - kLevels.begin()), target};
    }
  }
  return expectations;
}

class RoutePermissionsTest : public testing::Test {
 protected:
  RoutePermissionsTest() {
    server_.add_shop();
    server_.home().apply("project: other\ntables: {shops: {path: shops.csv}}");
    server_.add_user("a_user", Role::kProjectAdmin, "other");
    for (const Role role : {Role::kQuery, Role::kOperation, Role::kManagement, Role::kProjectAdmin}) {
      server_.add_user("a_" + std::string(name_of(role)), role);
    }
  }

  /// Calls `check(entry, allowed, status_if_not, send)` for each route and level, where `send(port)` makes
  /// the request.
  template <class Check>
  void for_each_case(Check&& check) {
    for (const Routes::Entry& entry : routes_.entries()) {
      const auto expected = expectations_.find(title_of(entry));
      for (std::size_t level = 0; expected != expectations_.end() && level < kLevels.size(); ++level) {
        SCOPED_TRACE(title_of(entry) + " as " + kLevels[level]);
        check(entry, level >= expected->second.least_level, refusal_of(entry, level),
              [&](std::uint16_t port) {
                return client_for(level, port)
                    .send(name_of(entry.route.method), target_of(entry, expected->second), body_of(entry));
              });
      }
    }
  }

  catalog::Dump metastore() {
    return server_.home().engine().core().home().catalog().read([](auto& reader) { return reader.dump(); });
  }

  TestServer server_{{.role = server::NodeRole::kQuery}};  ///< No scheduler writes to the metastore.
  const Routes routes_ = server::all_routes();
  const std::map<std::string, Expectation> expectations_ = read_expectations();

 private:
  static Client client_for(std::size_t level, std::uint16_t port) {
    const Client client(port, {});
    const std::string user = level + 1 == kLevels.size() ? "ADMIN" : "a_" + kLevels[level];
    return level == 0 ? client : client.with(basic_authorization(user, kPassword));
  }

  static std::string target_of(const Routes::Entry& entry, const Expectation& expected) {
    static const std::map<std::string, std::string> kValues{
        {"{project}", "shop"}, {"{cube}", "sales_cube"}, {"{model}", "sales_star"}, {"{table}", "sales"}};
    std::string target;
    for (const std::string& segment : entry.segments) {
      target += '/' + (kValues.contains(segment)  ? kValues.at(segment)
                       : segment.starts_with('{') ? "1"
                                                  : segment);
    }
    target += target.starts_with("/kylin") ? "?project=shop&projectName=shop" : "?project=shop";
    return expected.target.empty() ? target : expected.target;
  }

  static std::string body_of(const Routes::Entry& entry) {
    Json body = Json::parse(entry.route.body.starts_with('{') ? entry.route.body : "{}");
    body["project"] = "shop";
    return body.dump();
  }
};

TEST_F(RoutePermissionsTest, EveryRouteHasOneExpectationAndEveryExpectationARoute) {
  std::map<std::string, Expectation> left = expectations_;
  for (const Routes::Entry& entry : routes_.entries()) {
    EXPECT_EQ(left.erase(title_of(entry)), 1) << "Add a line to route_expectations.txt: " << title_of(entry);
  }
  for (const auto& [title, expectation] : left) {
    ADD_FAILURE() << "There is no route " << title;
  }
}

TEST_F(RoutePermissionsTest, LesserRolesAreRefusedAndChangeNothing) {
  const catalog::Dump before = metastore();
  for_each_case([&](const Routes::Entry&, bool allowed, int refusal, const auto& send) {
    if (!allowed) {
      const Reply reply = send(server_.server().http_port());
      EXPECT_EQ(reply.status, refusal) << reply.body;
    }
  });
  EXPECT_EQ(metastore(), before);
}

TEST_F(RoutePermissionsTest, SufficientRolesReachTheHandler) {
  // The real handlers would delete what later cases need.
  Routes harmless;
  for (server::Route route : routes_.entries() | std::views::transform(&Routes::Entry::route)) {
    route.handler = [pattern = route.pattern](server::Call& call) { call.reply_text(pattern, "text/plain"); };
    harmless.add(std::move(route));
  }
  server::Dispatcher dispatcher(server_.services(), harmless);
  http::Protocol protocol({}, nullptr, dispatcher);
  const net::Listener listener({}, protocol);
  for_each_case([&](const Routes::Entry& entry, bool allowed, int /*refusal*/, const auto& send) {
    if (allowed) {
      EXPECT_EQ(send(listener.port()).body, entry.route.pattern);
    }
  });
}

TEST_F(RoutePermissionsTest, SufficientRolesCanReadAndMeetNoBug) {
  for_each_case([&](const Routes::Entry& entry, bool allowed, int /*refusal*/, const auto& send) {
    if (allowed && entry.route.method == http::Method::kGet) {
      const Reply reply = send(server_.server().http_port());
      EXPECT_NE(reply.status, 401);
      EXPECT_THAT(reply.body, testing::Not(testing::ContainsRegex("json\\.exception|\"code\":\"internal\"")));
    }
  });
}

}  // namespace
}  // namespace cubit::test
