#include "server/console.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "base/error.hpp"

namespace cubit::server {
namespace {

namespace fs = std::filesystem;

// Editors and component libraries set styles from scripts; scripts themselves come only from files.
constexpr std::string_view kPolicy =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' "
    "data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

fs::path installed_folder() {
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  return fs::is_directory(beside / "console", ignored) ? beside / "console"
                                                       : beside.parent_path() / "share/cubit/console";
}

/// Whether it names something inside its folder, and nothing hidden.
bool is_plain_name(const std::string& segment) {
  return !segment.starts_with('.') && segment.find('/') == std::string::npos &&
         segment.find('\0') == std::string::npos;
}

std::string_view type_of(const fs::path& file) {
  static const std::map<std::string, std::string_view> kTypes{
      {".css", "text/css;charset=UTF-8"},
      {".html", "text/html;charset=UTF-8"},
      {".ico", "image/x-icon"},
      {".js", "text/javascript;charset=UTF-8"},
      {".json", http::kJsonType},
      {".png", "image/png"},
      {".svg", "image/svg+xml"},
      {".ttf", "font/ttf"},
      {".txt", "text/plain;charset=UTF-8"},
      {".woff2", "font/woff2"},
  };
  const auto found = kTypes.find(file.extension().string());
  return found == kTypes.end() ? "application/octet-stream" : found->second;
}

}  // namespace

Console::Console(const std::string& folder)
    : folder_(folder.empty() ? installed_folder() : fs::path(folder)) {
  std::error_code ignored;
  if (!folder.empty() && !fs::is_regular_file(folder_ / "index.html", ignored)) {
    throw UserError(ErrorCode::kNotFound,
                    "{} has no index.html. Set http.console to the web console's folder.", folder);
  }
}

bool Console::serve(const http::Request& request, http::Response& response) const {
  if (!request.segments.empty() && !is_plain_name(request.segments.front())) {
    return false;
  }
  // The address of a page may hold any name, such as a table's with a slash in it. That of a file may not.
  fs::path path = folder_;
  if (std::ranges::all_of(request.segments, is_plain_name)) {
    for (const std::string& segment : request.segments) {
      path /= segment;
    }
  }
  // The names of assets change with their contents.
  const bool asset = !request.segments.empty() && request.segments.front() == "assets";
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) {
    if (asset) {
      return false;
    }
    path = folder_ / "index.html";
  }
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    return false;
  }
  std::ostringstream contents;
  contents << file.rdbuf();
  response.body() = std::move(contents).str();
  response.set_content_type(type_of(path));
  response.add_header("Cache-Control", asset ? "max-age=31536000, immutable" : "no-cache");
  response.add_header("Content-Security-Policy", kPolicy);
  response.add_header("X-Content-Type-Options", "nosniff");
  response.add_header("Referrer-Policy", "same-origin");
  return true;
}

}  // namespace cubit::server
