#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The two ways to say where a database is. Either may hold a password, so no error quotes them.
namespace cubit::source::databases {

/// "jdbc:scheme://user:password@host:port/path?name=value&...", where "jdbc:" and most parts may be missing.
/// Parameters may also follow semicolons, and a file's path may follow the scheme at once.
struct Url {
  std::string scheme;  ///< In lower case.
  std::optional<std::string> user;
  std::optional<std::string> password;
  std::string host;
  std::string port;
  std::string path;
  std::vector<std::pair<std::string, std::string>> parameters;
};

/// Nothing if `text` does not start as a URL does.
std::optional<Url> parse_url(std::string_view text);

/// The settings of "key=value;key={value};...". Values keep their braces.
std::vector<std::pair<std::string, std::string>> parse_odbc_string(std::string_view text);

/// `value`, in braces if an ODBC string needs them.
std::string odbc_value(const std::string& value);

}  // namespace cubit::source::databases
