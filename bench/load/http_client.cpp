#include "support/http_client.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "client.hpp"

namespace cubit::load {
namespace {

/// Where a route puts the rows: in the member `rows`, which the member `next` follows.
struct Form {
  std::string_view path;
  std::string rows;
  std::string next;
};

class HttpClient final : public Client {
 public:
  HttpClient(const Target& target, std::span<const std::string> statements, Form form)
      : form_(std::move(form)), connection_(test::connect_to(target.port)) {
    const std::string authorization = test::basic_authorization(target.user, target.password);
    for (const std::string& sql : statements) {
      const std::string body = nlohmann::json{{"sql", sql}, {"project", target.project}}.dump();
      requests_.push_back(
          fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\n{}\r\nContent-Type: application/json\r\n"
                      "Content-Length: {}\r\n\r\n{}",
                      form_.path, authorization, body.size(), body));
    }
  }

  void run(std::size_t statement) override {
    connection_->flush(requests_[statement]);
    reply_ = test::read_reply(*connection_);
    const std::string_view body = reply_.body;
    end_ = body.rfind(end_of_rows_);
    if (reply_.status != 200 || end_ == std::string_view::npos) {
      throw std::runtime_error(fmt::format("Status {}: {}", reply_.status, body));
    }
  }

  std::uint64_t hash() override {
    return std::hash<std::string_view>()(std::string_view(reply_.body).substr(0, end_));
  }

  std::vector<Row> rows() const override {
    const nlohmann::json body = nlohmann::json::parse(reply_.body);
    std::vector<Row> rows;
    for (const nlohmann::json& cells : body.at(form_.rows)) {
      Row& row = rows.emplace_back();
      for (const nlohmann::json& cell : cells) {
        row.push_back(cell.is_null()
                          ? std::nullopt
                          : std::optional(cell.is_string() ? cell.get<std::string>() : cell.dump()));
      }
    }
    return rows;
  }

 private:
  Form form_;
  std::string end_of_rows_ = "],\"" + form_.next + "\":";
  std::unique_ptr<net::Connection> connection_;
  std::vector<std::string> requests_;
  test::HttpReply reply_;
  std::size_t end_ = 0;  ///< Of the rows in its body.
};

}  // namespace

std::unique_ptr<Client> connect_kylin(const Target& target, std::span<const std::string> statements) {
  return std::make_unique<HttpClient>(target, statements, Form{"/kylin/api/query", "results", "columnMetas"});
}

std::unique_ptr<Client> connect_api(const Target& target, std::span<const std::string> statements) {
  return std::make_unique<HttpClient>(target, statements, Form{"/api/query", "rows", "route"});
}

}  // namespace cubit::load
