#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace cubit::s3 {

struct Request {
  std::string method = "GET";
  std::string url;  ///< s3://BUCKET/KEY
  std::map<std::string, std::string> query;
  std::vector<std::string> headers;
  std::span<const std::byte> body;
};

struct Reply {
  std::string body;
  std::string etag;
  std::uint64_t length = 0;  ///< As the header has it.
};

/// Signs and sends it, with the usual AWS_ variables for the endpoint and the credentials, on a connection
/// that the thread keeps. It tries again after what may pass. Throws UserError: kNotFound, kSourceChanged if
/// an If-Match fails, kUnavailable if the store stays away, else kIo.
Reply send(const Request& request);

}  // namespace cubit::s3
