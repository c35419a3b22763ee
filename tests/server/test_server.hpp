#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "engine/access/caller.hpp"
#include "server/api/json.hpp"
#include "server/server.hpp"
#include "support/http_client.hpp"
#include "support/test_home.hpp"

namespace cubit::test {

using server::Json;

/// Of ADMIN, and of every user that `add_user` makes.
inline constexpr const char* kPassword = "Correct-horse-7";

struct Reply : HttpReply {
  Json json() const { return Json::parse(body); }
};

/// Sends each request on a connection of its own, with the same headers.
class Client {
 public:
  Client(std::uint16_t port, std::vector<std::string> headers) : port_(port), headers_(std::move(headers)) {}

  /// With one more header, such as "Accept-Encoding: gzip".
  Client with(const std::string& header) const;

  Reply get(std::string_view target) const { return send("GET", target); }
  Reply post(std::string_view target, const Json& body) const { return send("POST", target, body.dump()); }
  Reply put(std::string_view target, const Json& body) const { return send("PUT", target, body.dump()); }
  Reply send(std::string_view method, std::string_view target, std::string_view body = {}) const;

  /// What `send` would send.
  std::string text_of(std::string_view method, std::string_view target, std::string_view body = {}) const;

 private:
  std::uint16_t port_;
  std::vector<std::string> headers_;
};

/// A server in this process, on free ports and a new home, with the system admin ADMIN.
class TestServer {
 public:
  explicit TestServer(server::Configuration configuration = {});

  TestHome& home() { return home_; }
  server::Server& server() { return server_; }
  const server::Services& services() const { return server_.services(); }

  /// Defines the project `shop`: sales(dt, shop, amount), shops(id, city), the model `sales_star`, which is
  /// partitioned by dt, and the cube `sales_cube` of dt, city and SUM(amount). On each day n of 2024-01-01 to
  /// 2024-01-03, Oslo sells n and Rome 10 n.
  void add_shop(bool build = true);

  void add_user(const std::string& name, engine::Role role, const std::string& project = "shop");

  Client anonymous() const { return {server_.http_port(), {}}; }
  Client as(const std::string& user) const { return anonymous().with(basic_authorization(user, kPassword)); }
  Client admin() const { return as("ADMIN"); }

  /// Gives up on a read after half a minute.
  std::unique_ptr<net::Connection> connect() const;

 private:
  TestHome home_;
  server::Server server_;
};

}  // namespace cubit::test
