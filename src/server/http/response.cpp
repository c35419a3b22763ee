#include "server/http/response.hpp"

#include <fmt/chrono.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <iterator>

#include "base/error.hpp"
#include "server/http/gzip.hpp"
#include "server/net/connection.hpp"

namespace cubit::http {
namespace {

// Less than this fits the first flight of packets as it is.
constexpr std::size_t kSmallestCompressed = std::size_t{8} << 10;

constexpr int kNoContent = 204;
constexpr int kNotModified = 304;

std::string_view reason_of(int status) {
  static constexpr std::array<std::pair<int, std::string_view>, 21> kReasons{{
      {200, "OK"},
      {201, "Created"},
      {202, "Accepted"},
      {204, "No Content"},
      {304, "Not Modified"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {413, "Content Too Large"},
      {415, "Unsupported Media Type"},
      {422, "Unprocessable Content"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {500, "Internal Server Error"},
      {501, "Not Implemented"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
  }};
  const auto* const found = std::ranges::find(kReasons, status, &std::pair<int, std::string_view>::first);
  return found == kReasons.end() ? "" : found->second;
}

std::string_view date_header() {
  thread_local std::time_t formatted_at = 0;
  thread_local std::array<char, 48> text{};
  thread_local std::size_t size = 0;
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    size =
        fmt::format_to_n(text.data(), text.size(), "Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(now))
            .size;
    formatted_at = now;
  }
  return {text.data(), size};
}

bool is_compressible(std::string_view type) {
  return type.starts_with("text/") || type.starts_with("application/") || type.starts_with("image/svg");
}

}  // namespace

Response::Response(net::Connection& connection, Framing framing)
    : connection_(connection), framing_(framing) {}

Response::~Response() = default;

void Response::add_header(std::string_view name, std::string_view value) {
  ensure(std::ranges::none_of(value,
                              [](char letter) { return letter == '\r' || letter == '\n' || letter == 0; }),
         "a header's value has a line break");
  headers_.append(name).append(": ").append(value).append("\r\n");
}

void Response::choose_encoding() {
  if (framing_.gzip && body_.size() >= kSmallestCompressed && is_compressible(content_type_)) {
    gzip_ = std::make_unique<Gzip>();
    headers_ += "Content-Encoding: gzip\r\nVary: Accept-Encoding\r\n";
  }
}

void Response::write_head(std::string_view framing_header) {
  started_ = true;
  framing_.keep_alive = framing_.keep_alive && !connection_.stopping();
  std::string& head = connection_.output();
  fmt::format_to(std::back_inserter(head), FMT_COMPILE("HTTP/1.1 {} {}\r\n"), status_, reason_of(status_));
  head.append(date_header()).append(framing_header).append(headers_);
  if (!content_type_.empty()) {
    head.append("Content-Type: ").append(content_type_).append("\r\n");
  }
  if (!framing_.keep_alive) {
    head += "Connection: close\r\n";
  } else if (!framing_.chunks) {
    head += "Connection: keep-alive\r\n";
  }
  head += "\r\n";
}

void Response::send_chunk(bool last) {
  if (gzip_) {
    body_ = gzip_->compress(body_, last);
  }
  if (framing_.head_only) {
    body_.clear();
  } else if (framing_.chunks) {
    if (!body_.empty()) {
      fmt::format_to(std::back_inserter(connection_.output()), FMT_COMPILE("{:x}\r\n"), body_.size());
      body_ += "\r\n";
    }
    body_ += last ? "0\r\n\r\n" : "";
  }
  connection_.flush(body_);
  body_.clear();
}

void Response::flush() {
  if (!started_) {
    choose_encoding();
    framing_.keep_alive = framing_.keep_alive && framing_.chunks;
    write_head(framing_.chunks ? "Transfer-Encoding: chunked\r\n" : "");
  }
  send_chunk(/*last=*/false);
}

void Response::finish() {
  if (started_) {
    send_chunk(/*last=*/true);
    return;
  }
  choose_encoding();
  if (gzip_) {
    body_ = gzip_->compress(body_, /*last=*/true);
  }
  const bool bodiless = status_ == kNoContent || status_ == kNotModified;
  write_head(bodiless ? "" : fmt::format(FMT_COMPILE("Content-Length: {}\r\n"), body_.size()));
  connection_.flush(bodiless || framing_.head_only ? std::string_view() : body_);
}

}  // namespace cubit::http
