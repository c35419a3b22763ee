#include "server/test_server.hpp"

#include <fmt/core.h>

#include "engine/access/accounts.hpp"

namespace cubit::test {
namespace {

server::Configuration on_free_ports(server::Configuration configuration) {
  configuration.http.port = 0;
  configuration.postgresql.port = 0;
  return configuration;
}

std::unique_ptr<net::Connection> connect_patiently(std::uint16_t port) {
  auto connection = connect_to(port);
  connection->read_within(std::chrono::seconds(30));
  return connection;
}

}  // namespace

Client Client::with(const std::string& header) const {
  Client more = *this;
  more.headers_.push_back(header);
  return more;
}

std::string Client::text_of(std::string_view method, std::string_view target, std::string_view body) const {
  std::string text = fmt::format("{} {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nContent-Length: {}\r\n", method,
                                 target, port_, body.size());
  for (const std::string& header : headers_) {
    text += header + "\r\n";
  }
  return text.append("\r\n").append(body);
}

Reply Client::send(std::string_view method, std::string_view target, std::string_view body) const {
  const auto connection = connect_patiently(port_);
  connection->flush(text_of(method, target, body));
  return {read_reply(*connection, method == "HEAD")};
}

TestServer::TestServer(server::Configuration configuration)
    : server_(home_.engine(), on_free_ports(std::move(configuration))) {
  services().access->create_first_admin(kPassword);
  server_.start();
}

void TestServer::add_shop(bool build) {
  home_.folder().write("shops.csv", "id,city\n1,Oslo\n2,Rome\n");
  for (int day = 1; day <= 3; ++day) {
    home_.folder().write(fmt::format("sales/{}.csv", day),
                         fmt::format("dt,shop,amount\n2024-01-0{0},1,{0}\n2024-01-0{0},2,{0}0\n", day));
  }
  home_.apply(R"yaml(
project: shop
tables:
  sales: {path: sales/}
  shops: {path: shops.csv}
models:
  sales_star:
    fact: sales
    joins: [{table: shops, type: left, condition: sales.shop = shops.id}]
    partition: {column: dt}
cubes:
  sales_cube: {model: sales_star, dimensions: [dt, city], measures: ["SUM(amount)"]}
)yaml");
  if (build) {
    home_.build({.cube = "sales_cube", .project = "shop"});
  }
}

void TestServer::add_user(const std::string& name, engine::Role role, const std::string& project) {
  engine::Accounts& accounts = services().access->accounts();
  accounts.add_user(name, {.password = kPassword});
  if (role != engine::Role::kNone) {
    accounts.grant(project, {.name = name}, role);
  }
}

std::unique_ptr<net::Connection> TestServer::connect() const {
  return connect_patiently(server_.http_port());
}

}  // namespace cubit::test
