#include "source/databases/endpoint.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/mistake.hpp"
#include "model/sources.hpp"
#include "model/text/value.hpp"
#include "source/databases/address.hpp"

namespace cubit::source::databases {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

const std::string* find(const Settings& settings, std::string_view key) {
  const auto found =
      std::ranges::find_if(settings, [&](const auto& one) { return same_name(one.first, key); });
  return found == settings.end() ? nullptr : &found->second;
}

/// Adds a setting, or replaces it.
void set(Login& login, const std::string& key, const std::string& value) {
  std::erase_if(login.settings, [&](const auto& one) { return same_name(one.first, key); });
  login.settings.emplace_back(key, login.uses_libpq ? value : odbc_value(value));
}

void set_credentials(Login& login, const std::optional<std::string>& user,
                     const std::optional<std::string>& password) {
  if (user) {
    set(login, login.uses_libpq ? "user" : "UID", *user);
  }
  if (password) {
    set(login, login.uses_libpq ? "password" : "PWD", *password);
  }
}

template <class Predicate>
DialectPtr find_shipped(Predicate&& is_it) {
  for (const std::string& name : shipped_dialects()) {
    if (DialectPtr dialect = load_dialect(name); is_it(*dialect)) {
      return dialect;
    }
  }
  return nullptr;
}

std::string choose_driver(const Login& login) {
  const std::vector<std::string> installed = installed_odbc_drivers();
  const std::vector<std::string>& wanted = login.dialect->drivers;
  auto found = std::ranges::find_first_of(installed, wanted, same_name);
  if (found == installed.end()) {
    found =
        std::ranges::find_if(installed, [&](const auto& name) { return login.dialect->recognizes(name); });
  }
  if (found == installed.end()) {
    throw login.failure(
        fmt::format("No ODBC driver for {} is installed. Install one ({}), or give an ODBC string.",
                    login.dialect->name, join(wanted, " or ")));
  }
  return *found;
}

/// A parameter that was dropped unseen might be the one that asks for encryption.
void set_parameter(Login& login, const std::string& name, const std::string& value) {
  const std::string lower = lower_case(name);
  if (lower == "user" || lower == "password") {
    set_credentials(login, lower == "user" ? std::optional(value) : std::nullopt,
                    lower == "password" ? std::optional(value) : std::nullopt);
    return;
  }
  const auto& rules = login.dialect->parameters;
  auto rule = rules.find(lower + '=' + lower_case(value));
  rule = rule != rules.end() ? rule : rules.find(lower);
  if (rule == rules.end()) {
    throw login.failure(
        fmt::format("The {} dialect does not know the URL's parameter {}, or not with that value. "
                    "Remove it, or give an ODBC string.",
                    login.dialect->name, excerpt(name)));
  }
  for (const auto& [key, pattern] : parse_odbc_string(rule->second)) {
    set(login, key, pattern == "?" ? value : pattern);
  }
}

void use_url(Login& login, const Url& url) {
  if (!login.dialect) {
    login.dialect =
        find_shipped([&](const auto& one) { return std::ranges::count(one.schemes, url.scheme) > 0; });
  }
  if (!login.dialect) {
    throw login.failure(
        fmt::format("No dialect takes {} URLs. Name a dialect file as 'dialect'.", excerpt(url.scheme)));
  }
  const DatabaseDialect& dialect = *login.dialect;
  login.uses_libpq = dialect.client == "libpq";
  if (!login.uses_libpq) {
    set(login, "Driver", choose_driver(login));
  }
  const Blanks parts = {
      {"host", url.host}, {"port", url.port.empty() ? dialect.port : url.port}, {"path", url.path}};
  for (const auto& [key, pattern] : dialect.url) {
    if (const std::string value = fill(pattern, parts); !value.empty()) {
      set(login, key, value);
    }
  }
  set_credentials(login, url.user, url.password);
  for (const auto& [name, value] : url.parameters) {
    set_parameter(login, name, value);
  }
}

DialectPtr dialect_of_odbc(const Login& login) {
  const auto of_product = [](const std::string& product) {
    return find_shipped([&](const DatabaseDialect& one) { return one.recognizes(product); });
  };
  const std::string* driver = find(login.settings, "Driver");
  if (driver == nullptr && find(login.settings, "DSN") == nullptr) {
    throw login.failure(
        "Its 'url' is neither a URL, such as jdbc:postgresql://host/database, nor an ODBC string with a "
        "Driver or a DSN.");
  }
  if (DialectPtr dialect = driver == nullptr ? nullptr : of_product(*driver)) {
    return dialect;
  }
  const std::string product = odbc_product(login);
  if (DialectPtr dialect = of_product(product)) {
    return dialect;
  }
  throw login.failure(fmt::format("There is no dialect for {}. Name a dialect file as 'dialect'.", product));
}

std::string with_timeout(std::string_view pattern, const Login& login) {
  return fill(pattern, Blanks{{"timeout", std::to_string(login.timeout_seconds)}});
}

/// One line, with a full stop.
std::string tidied(std::string message) {
  std::vector<std::string> words;
  boost::split(words, message, boost::is_any_of(" \t\r\n"), boost::token_compress_on);
  message = boost::trim_copy(join(words, " "));
  return message.ends_with('.') || message.ends_with('?') ? message : message + '.';
}

std::unique_ptr<Connection> connect_with(Login login, bool autocommit) {
  login.autocommit = autocommit;
  return login.uses_libpq ? connect_with_libpq(std::move(login)) : connect_with_odbc(std::move(login));
}

}  // namespace

Endpoint::Endpoint(const SourceDefinition& source)
    : name_(source.name.text), masked_url_(masked(source).options.at("url").text) {
  constexpr unsigned kUsualTimeoutSeconds = 10;
  const auto settings = std::make_shared<const SourceSettings>(source);
  login_.failure = [settings, name = name_](std::string_view message) {
    return UserError(ErrorCode::kBadSource, "Source '{}': {}", name,
                     tidied(settings->redact(std::string(message))));
  };
  const auto timeout = settings->find("timeout");
  login_.timeout_seconds =
      timeout ? static_cast<unsigned>((parse_duration(*timeout) + 999) / 1000) : kUsualTimeoutSeconds;
  if (const auto connections = settings->find("connections")) {
    connections_ = static_cast<std::size_t>(std::max(parse_count({*connections}), 1));
  }
  if (const auto dialect = settings->find("dialect")) {
    login_.dialect = load_dialect(*dialect);
  }
  const std::string& address = settings->all().at("url");
  if (const std::optional<Url> url = parse_url(address)) {
    use_url(login_, *url);
  } else {
    login_.settings = parse_odbc_string(address);
  }
  set_credentials(login_, settings->find("user"), settings->find("password"));
  if (!login_.dialect) {
    login_.dialect = dialect_of_odbc(login_);
  }
  for (const auto& [key, value] : dialect().odbc) {
    if (!login_.uses_libpq && find(login_.settings, key) == nullptr) {
      set(login_, key, with_timeout(value, login_));
    }
  }
}

std::unique_ptr<Connection> Endpoint::connect(Control& control) const {
  std::unique_ptr<Connection> connection;
  try {
    connection = connect_with(login_, dialect().autocommit);
  } catch (const UserError& error) {
    throw UserError(error.code(), "{} Check that {} is there, and the source's settings.", error.what(),
                    masked_url_);
  }
  for (const std::string& statement : dialect().begin) {
    connection->execute(with_timeout(statement, login_), control);
  }
  return connection;
}

std::unique_ptr<Connection> Endpoint::connect_to_write() const { return connect_with(login_, true); }

}  // namespace cubit::source::databases
