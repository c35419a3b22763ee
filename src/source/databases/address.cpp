#include "source/databases/address.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/connection_string.hpp"
#include "model/text/value.hpp"
#include "sql/percent_decoding.hpp"

namespace cubit::source::databases {
namespace {

constexpr auto kNowhere = std::string_view::npos;

std::string percent_decoded(std::string_view text) {
  return sql::percent_decoded(text, /*plus_is_space=*/false);
}

std::string without_braces(const std::string& value) {
  return value.starts_with('{') && value.ends_with('}')
             ? boost::replace_all_copy(value.substr(1, value.size() - 2), "}}", "}")
             : value;
}

void read_parameters(std::string_view text, Url& url) {
  if (text.starts_with(';')) {
    for (const auto& [name, value] : parse_odbc_string(text)) {
      url.parameters.emplace_back(name, without_braces(value));
    }
    return;
  }
  take_until(text, 0);
  while (!text.empty()) {
    if (std::string_view value = take_until(text, text.find('&')); !value.empty()) {
      const std::string_view name = take_until(value, value.find('='));
      url.parameters.emplace_back(name, percent_decoded(value));
    }
  }
}

/// Removes "user:password@". The password may hold any character, so it ends at the last @ that is not in a
/// parameter's value.
void read_credentials(std::string_view& text, Url& url) {
  const std::size_t at = text.rfind('@', text.find('=', text.find_first_of("?;")));
  if (at != kNowhere) {
    std::string_view credentials = take_until(text, at);
    const std::size_t colon = credentials.find(':');
    url.user = percent_decoded(take_until(credentials, colon));
    url.password = colon == kNowhere ? std::nullopt : std::optional(percent_decoded(credentials));
  }
}

void read_host(std::string_view text, Url& url) {
  const std::size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  url.host = boost::trim_copy_if(percent_decoded(take_until(text, colon)), boost::is_any_of("[]"));
  url.port = text;
}

}  // namespace

std::optional<Url> parse_url(std::string_view text) {
  text = trimmed(text);
  if (boost::istarts_with(text, "jdbc:")) {
    take_until(text, text.find(':'));
  }
  const std::size_t colon = text.find_first_of(":=;");
  if (colon == kNowhere || text[colon] != ':') {
    return std::nullopt;
  }
  Url url{lower_case(take_until(text, colon))};
  const bool has_host = text.starts_with("//");
  if (has_host) {
    text.remove_prefix(2);
    read_credentials(text, url);
  }
  std::string_view place = text.substr(0, text.find_first_of("?;"));
  read_parameters(text.substr(place.size()), url);
  if (has_host) {
    read_host(take_until(place, place.find('/')), url);
  }
  url.path = has_host ? percent_decoded(place) : std::string(place);
  return url;
}

std::vector<std::pair<std::string, std::string>> parse_odbc_string(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (std::size_t sign = text.find('='); sign != kNowhere; sign = text.find('=')) {
    std::string_view key = take_until(text, sign);
    key.remove_prefix(key.rfind(';') + 1);
    settings.emplace_back(trimmed(key), trimmed(take_until(text, length_of_setting(text, ';'))));
  }
  return settings;
}

std::string odbc_value(const std::string& value) {
  const bool plain = value.find_first_of(";{}+%") == kNowhere && trimmed(value) == value;
  return plain ? value : '{' + boost::replace_all_copy(value, "}", "}}") + '}';
}

}  // namespace cubit::source::databases
