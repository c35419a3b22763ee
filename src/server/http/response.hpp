#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace cubit::net {
class Connection;
}

namespace cubit::http {

inline constexpr std::string_view kJsonType = "application/json;charset=UTF-8";

class Gzip;

/// What a request allows of its response.
struct Framing {
  bool head_only = false;
  bool chunks = true;  ///< If not, a streamed body ends with the connection.
  bool keep_alive = true;
  bool gzip = false;
};

/// The reply to one request. Append to `body`; it is sent when the handler returns. A long body can be
/// streamed by calling `flush` between appends. Writing throws net::Disconnected.
class Response {
 public:
  Response(net::Connection& connection, Framing framing);
  ~Response();

  /// These take effect until the response has `started`.
  void set_status(int status) { status_ = status; }
  void set_content_type(std::string_view type) { content_type_ = type; }
  void add_header(std::string_view name, std::string_view value);
  void never_compress() { framing_.gzip = false; }

  std::string& body() { return body_; }

  /// Sends the head, if it has not gone yet, and what there is of the body.
  void flush();

  /// Once it has, a failure can be told only inside the body, or by breaking the connection.
  bool started() const { return started_; }

  int status() const { return status_; }
  bool keeps_alive() const { return framing_.keep_alive; }

  /// Sends the rest.
  void finish();

 private:
  void choose_encoding();
  void write_head(std::string_view framing_header);
  void send_chunk(bool last);

  net::Connection& connection_;
  Framing framing_;
  int status_ = 200;
  std::string content_type_;
  std::string headers_;
  std::string body_;
  std::unique_ptr<Gzip> gzip_;
  bool started_ = false;
};

}  // namespace cubit::http
