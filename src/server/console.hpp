#pragma once

#include <filesystem>
#include <string>

#include "server/http/request.hpp"
#include "server/http/response.hpp"

namespace cubit::server {

/// The files of the web console, which anyone may fetch.
class Console {
 public:
  /// An empty `folder` means `console` beside the program, or else ../share/cubit/console from there.
  explicit Console(const std::string& folder);

  /// Answers with the file at the request's path or, outside /assets, with index.html, whose scripts give
  /// meaning to the path. False, with the response untouched, if there is neither.
  bool serve(const http::Request& request, http::Response& response) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace cubit::server
