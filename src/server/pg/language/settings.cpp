#include "server/pg/language/settings.hpp"

#include <algorithm>
#include <array>

#include "base/units.hpp"
#include "server/pg/language/tokens.hpp"
#include "server/pg/wire/error.hpp"
#include "sql/script.hpp"

namespace cubit::pg {
namespace {

/// The release of PostgreSQL whose catalog is imitated.
constexpr std::string_view kVersion = "15.0 (cubit)";

constexpr std::size_t kMaxSettings = 100;
constexpr std::size_t kMaxBytes = 1024;

enum class Rule : std::uint8_t {
  kFree,     ///< Takes any value.
  kFixed,    ///< Refuses what is not its value.
  kAdvised,  ///< Keeps its value, with a warning.
};

struct Definition {
  std::string_view name;
  std::string_view value;
  Rule rule = Rule::kFree;
  bool is_reported = false;
  std::string_view also =
      {};  ///< Other spellings that do no harm: in lower case, without spaces, between bars.
  std::string_view remedy = {};
};

constexpr std::string_view kWeakerLevels = "|readuncommitted|";
constexpr std::string_view kOwnSnapshots = " Each statement sees the data as it is when it starts.";
constexpr std::string_view kOn = "|true|yes|1|";
constexpr std::string_view kOff = "|false|no|0|";
constexpr std::string_view kOnOrOff = "|true|yes|1|off|false|no|0|";

constexpr auto kDefinitions = std::to_array<Definition>({
    {"application_name", "", Rule::kFree, true},
    {"bytea_output", "hex", Rule::kFixed},
    {"client_encoding", "UTF8", Rule::kFixed, true, "|utf-8|'utf-8'|utf_8|unicode|sql_ascii|"},
    {"client_min_messages", "notice"},
    {"DateStyle", "ISO, MDY", Rule::kFixed, true, "|iso|iso,ymd|iso,dmy|"},
    {"default_table_access_method", "heap"},
    {"default_tablespace", ""},
    {"default_transaction_isolation", "read committed", Rule::kAdvised, false, kWeakerLevels, kOwnSnapshots},
    {"default_transaction_read_only", "on", Rule::kFixed, true, kOnOrOff},
    {"extra_float_digits", "1"},
    {"idle_in_transaction_session_timeout", "0", Rule::kAdvised},
    {"in_hot_standby", "off", Rule::kFixed, true, kOff},
    {"integer_datetimes", "on", Rule::kFixed, true, kOn},
    {"IntervalStyle", "postgres", Rule::kFixed, true},
    {"is_superuser", "off", Rule::kFixed, true, kOff},
    {"jit", "off"},
    {"lc_collate", "C", Rule::kFixed},
    {"lc_ctype", "C", Rule::kFixed},
    {"lc_messages", "C"},
    {"lc_monetary", "C"},
    {"lc_numeric", "C"},
    {"lc_time", "C"},
    {"lock_timeout", "0"},
    {"max_identifier_length", "63", Rule::kFixed},
    {"max_index_keys", "32", Rule::kFixed},
    {"role", "none", Rule::kFixed, false, {}, " Connect as the user whose rights should apply."},
    {"row_security", "on", Rule::kFixed, false, kOn},
    {"search_path", "\"$user\", public"},
    {"server_encoding", "UTF8", Rule::kFixed, true},
    {"server_version", kVersion, Rule::kFixed, true},
    {"server_version_num", "150000", Rule::kFixed},
    {"session_authorization", "", Rule::kFixed, true},
    {"standard_conforming_strings", "on", Rule::kFixed, true, kOn},
    {"statement_timeout", "0"},
    {"synchronous_commit", "on"},
    {"TimeZone", "UTC", Rule::kFixed, true,
     "|etc/utc|gmt|etc/gmt|z|zulu|uct|universal|utc0|gmt0|gmt+0|gmt-0|gmt+00:00|gmt-00:00|0|+00|+00:00|",
     " Days and hours are those of UTC; for another zone's, write AT TIME ZONE in the query."},
    {"transaction_isolation", "read committed", Rule::kAdvised, false, kWeakerLevels, kOwnSnapshots},
    {"transaction_read_only", "on", Rule::kFixed, false, kOnOrOff},
    {"work_mem", "4MB"},
});

const Definition* find_definition(std::string_view name) {
  const auto* const found =
      std::ranges::find_if(kDefinitions, [&](const Definition& one) { return same_name(one.name, name); });
  return found == kDefinitions.end() ? nullptr : found;
}

std::string squeezed(std::string_view value) {
  std::string text = lower_case(value);
  std::erase(text, ' ');
  return text;
}

/// A bare number counts milliseconds.
std::chrono::milliseconds timeout_in(std::string_view value) {
  std::string text = squeezed(value);
  if (text.ends_with("min")) {
    text.resize(text.size() - 2);
  }
  return std::chrono::milliseconds(text.find_first_not_of('0') == std::string::npos
                                       ? 0
                                       : parse_duration(is_number(text) ? text + "ms" : text));
}

[[noreturn]] void refuse_name(std::string_view name) {
  throw Error(state::kUnknownObject, "There is no setting '{:.100}'. SHOW ALL lists them.", name);
}

}  // namespace

std::size_t Settings::Values::bytes() const {
  constexpr std::size_t kEntryBytes = 100;
  std::size_t total = 0;
  for (const auto* values : {&local, &session}) {
    for (const auto& [name, value] : *values) {
      total += kEntryBytes + name.size() + value.size();
    }
  }
  return total;
}

Settings::Settings(std::string user, std::string database, std::int32_t process)
    : user_(std::move(user)), database_(std::move(database)), process_(process) {}

const std::string* Settings::changed(std::string_view name) const {
  for (const auto* values : {&values_.local, &values_.session}) {
    if (const auto found = values->find(name); found != values->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

bool Settings::has(std::string_view name) const {
  return changed(name) != nullptr || find_definition(name) != nullptr;
}

Setting Settings::get(std::string_view name) const {
  const Definition* definition = find_definition(name);
  const std::string* value = name == "session_authorization" ? &user_ : changed(name);
  if (definition == nullptr) {
    if (value == nullptr) {
      refuse_name(name);
    }
    return {std::string(name), *value};
  }
  return {std::string(definition->name), value == nullptr ? std::string(definition->value) : *value,
          definition->is_reported, definition->rule != Rule::kFree};
}

std::vector<Setting> Settings::all() const {
  std::vector<Setting> settings;
  settings.reserve(kDefinitions.size());
  for (const Definition& definition : kDefinitions) {
    settings.push_back(get(lower_case(definition.name)));
  }
  return settings;
}

std::string Settings::set(const std::string& name, const std::optional<std::string>& value, bool local) {
  const Definition* definition = find_definition(name);
  // Applications name their own with a dot; PostgreSQL's planner has many switches.
  if (definition == nullptr && name.find('.') == std::string::npos && !name.starts_with("enable_")) {
    refuse_name(name);
  }
  if (definition != nullptr && definition->rule != Rule::kFree) {
    const std::string current = get(name).value;
    if (!value || squeezed(*value) == squeezed(current) ||
        definition->also.find('|' + squeezed(*value) + '|') != std::string_view::npos) {
      return {};
    }
    std::string reason = fmt::format("{} is always '{}' in cubit, and cannot be '{:.100}'.{}",
                                     definition->name, current, *value, definition->remedy);
    if (definition->rule == Rule::kFixed) {
      throw Error(state::kUnsupported, "{}", reason);
    }
    return reason;
  }
  auto& target = local ? values_.local : values_.session;
  if (name.size() + value.value_or("").size() > kMaxBytes ||
      (target.size() >= kMaxSettings && !target.contains(name))) {
    throw Error(state::kLimit, "A session has at most {} settings, of {} bytes each.", kMaxSettings,
                kMaxBytes);
  }
  if (value && name == "statement_timeout") {
    timeout_in(*value);
  }
  const auto initial = initial_.session.find(name);
  values_.local.erase(name);
  target[name] = value ? *value
                 : initial != initial_.session.end()
                     ? initial->second
                     : std::string(definition == nullptr ? "" : definition->value);
  return {};
}

std::string_view Settings::application_name() const {
  const std::string* value = changed("application_name");
  return value == nullptr ? std::string_view() : *value;
}

std::chrono::milliseconds Settings::statement_timeout() const {
  const std::string* value = changed("statement_timeout");
  return value == nullptr ? std::chrono::milliseconds(0) : timeout_in(*value);
}

std::vector<std::string> Settings::schemas_in(std::string_view search_path) {
  std::vector<std::string> schemas;
  for (const std::string_view token : sql::tokens_of(search_path)) {
    if (is_name(token) && token != "\"$user\"" && !names(token, "pg_catalog")) {
      schemas.push_back(value_of(token));
    }
  }
  return schemas;
}

std::optional<std::string> Settings::function_value(std::string_view word, bool is_called) const {
  const auto is = [&](std::string_view name) { return word.size() == name.size() && same_name(word, name); };
  if (is_called && is("version")) {
    return quote_text(fmt::format("PostgreSQL {}", kVersion));
  }
  if (is_called && is("pg_backend_pid")) {
    return fmt::format("CAST({} AS INTEGER)", process_);
  }
  if (is_called && is("pg_advisory_unlock_all")) {  // Pools call it before they reuse a connection.
    return "''";
  }
  if (is_called ? is("current_database") : is("current_catalog")) {
    return quote_text(database_);
  }
  if (is("current_user") || is("session_user") || is("current_role")) {
    return quote_text(user_);
  }
  if (is("current_schema")) {
    const std::vector<std::string> schemas = schemas_in(get("search_path").value);
    return quote_text(schemas.empty() ? "public" : schemas.front());
  }
  return std::nullopt;
}

}  // namespace cubit::pg
