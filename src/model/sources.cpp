#include "model/sources.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/connection_string.hpp"
#include "model/mistake.hpp"

namespace cubit {
namespace {

constexpr std::string_view kFilePrefix = "file:";
constexpr auto kNowhere = std::string_view::npos;

/// Of a secret, in the text of a setting.
struct Span {
  std::size_t start;
  std::size_t length;
};

bool is_secret_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(
      std::array{"password", "passwd", "passphrase", "pwd", "secret", "token", "secretkey", "secretaccesskey",
                 "apikey", "key.pem", "jaas.config", "oauthbearer.config"},
      [&](std::string_view ending) { return lower.ends_with(ending); });
}

/// Of "://user:password@host", which starts at `start`.
std::optional<Span> password_of_url(std::string_view text, std::size_t start) {
  const std::size_t colon = text.find(':', start + 1);
  // An @ that follows ?name= or ;name= is part of a parameter's value.
  const std::size_t at = text.rfind('@', text.find('=', text.find_first_of("?;", start)));
  return at != kNowhere && colon < at ? std::optional(Span{colon + 1, at - colon - 1}) : std::nullopt;
}

/// Of "name=value", whose equals sign is at `sign`, if that is the name of a secret.
std::optional<Span> value_of_secret(std::string_view text, std::size_t sign) {
  const std::string_view before = trimmed(text.substr(0, sign));
  const std::size_t mark = before.find_last_of("?&;");
  if (!is_secret_name(before.substr(mark + 1))) {
    return std::nullopt;
  }
  const char separator = mark == kNowhere || before[mark] == ';' ? ';' : '&';
  return Span{sign + 1, length_of_setting(text.substr(sign + 1), separator)};
}

/// The passwords of "scheme://user:password@host", "?password=...&" and "PWD=...;", in order. An ODBC string
/// may hold URLs, such as that of a proxy.
std::vector<Span> secrets_in_address(std::string_view text) {
  std::vector<Span> spans;
  for (std::size_t next = 0; next < text.size(); ++next) {
    const std::optional<Span> secret = text[next] == '='                      ? value_of_secret(text, next)
                                       : text.substr(next).starts_with("://") ? password_of_url(text, next)
                                                                              : std::nullopt;
    if (secret) {
      spans.push_back(*secret);
      next = secret->start + secret->length;
    }
  }
  return spans;
}

bool is_one_reference(std::string_view text) {
  return text.starts_with("${") && text.find('}') == text.size() - 1;
}

std::vector<Span> secrets_in(std::string_view key, std::string_view text) {
  std::vector<Span> spans =
      is_secret_name(key) ? std::vector<Span>{{0, text.size()}} : secrets_in_address(text);
  std::erase_if(spans, [&](Span span) {
    return span.length == 0 || is_one_reference(text.substr(span.start, span.length));
  });
  return spans;
}

/// `setting` with each `${name}` replaced by `replace(name)`, and each `$${` by `escape`.
template <class Replace>
std::string with_references(const Text& setting, std::string_view escape, Replace&& replace) {
  std::string result;
  std::string_view rest = setting.text;
  for (std::size_t start = rest.find("${"); start != kNowhere; start = rest.find("${")) {
    if (rest.substr(0, start).ends_with('$')) {
      result.append(rest.substr(0, start - 1)).append(escape);
      rest.remove_prefix(start + 2);
      continue;
    }
    const std::size_t end = rest.find('}', start);
    if (end == kNowhere || end == start + 2) {
      throw mistake(setting,
                    "Refer to a secret as ${{NAME}} or ${{file:PATH}}, and write a plain ${{ as $${{.");
    }
    result.append(rest.substr(0, start)).append(replace(rest.substr(start + 2, end - start - 2)));
    rest.remove_prefix(end + 1);
  }
  return result.append(rest);
}

std::string read_secret_file(const std::string& path, const SourceDefinition& source) {
  constexpr std::size_t kLongest = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text(kLongest, '\0');
  if (!file.read(text.data(), kLongest).eof() || file.bad()) {
    throw UserError(ErrorCode::kBadSource,
                    "Source '{}' takes a setting from {}, which is not a readable file of under 1 MB.",
                    source.name.text, path);
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  text.erase(text.find_last_not_of("\r\n") + 1);
  return std::string(without_byte_order_mark(text));
}

std::string resolve_reference(std::string_view name, const SourceDefinition& source) {
  if (name.starts_with(kFilePrefix)) {
    return read_secret_file(std::string(name.substr(kFilePrefix.size())), source);
  }
  const char* value = std::getenv(std::string(name).c_str());
  if (value == nullptr) {
    throw UserError(ErrorCode::kBadSource,
                    "Source '{}' needs the environment variable {}. Set it for the process that connects.",
                    source.name.text, name);
  }
  return value;
}

}  // namespace

SourceKind kind_of(const SourceDefinition& source) {
  const auto& options = source.options;
  if (options.count("url") + options.count("kafka") + options.count("hive") != 1) {
    throw mistake(source.name, "Source '{}' needs one of 'url' (a database), 'kafka' (brokers) and 'hive'.",
                  source.name.text);
  }
  return options.contains("url")     ? SourceKind::kDatabase
         : options.contains("kafka") ? SourceKind::kKafka
                                     : SourceKind::kHive;
}

std::string_view name_of(SourceKind kind) {
  return std::array{"database", "kafka", "hive"}[static_cast<std::size_t>(kind)];
}

const SourceDefinition* find_source(const std::vector<SourceDefinition>& sources, std::string_view name) {
  const auto found = std::ranges::find_if(
      sources, [&](const SourceDefinition& source) { return same_name(source.name.text, name); });
  return found == sources.end() ? nullptr : &*found;
}

SourceDefinition masked(SourceDefinition source) {
  for (auto& [key, value] : source.options) {
    const std::vector<Span> spans = secrets_in(key, value.text);
    for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
      value.text.replace(span->start, span->length, kMaskedSecret);
    }
  }
  return source;
}

SourceDefinition unmasked(SourceDefinition written, const SourceDefinition* stored) {
  for (auto& [key, value] : written.options) {
    const std::string old =
        stored != nullptr && stored->options.contains(key) ? stored->options.at(key).text : "";
    const std::vector<Span> kept = secrets_in(key, old);
    const std::vector<Span> spans = secrets_in(key, value.text);
    for (std::size_t index = spans.size(); index-- > 0;) {
      if (value.text.substr(spans[index].start, spans[index].length) != kMaskedSecret) {
        continue;
      }
      if (kept.size() != spans.size()) {
        throw mistake(
            value,
            "The secret in '{}' of source '{}' is masked, and this project has none to keep. Write it "
            "out, or refer to it as ${{NAME}} or ${{file:PATH}}.",
            key, written.name.text);
      }
      value.text.replace(spans[index].start, spans[index].length, old, kept[index].start, kept[index].length);
    }
  }
  return written;
}

Text with_absolute_references(Text setting) {
  setting.text = with_references(setting, "$${", [&](std::string_view name) {
    if (!name.starts_with(kFilePrefix)) {
      return fmt::format("${{{}}}", name);
    }
    const auto folder = (std::filesystem::current_path() / setting.file).parent_path();
    return fmt::format("${{{}{}}}", kFilePrefix, (folder / name.substr(kFilePrefix.size())).string());
  });
  return setting;
}

SourceSettings::SourceSettings(const SourceDefinition& source) {
  for (const auto& [key, setting] : source.options) {
    const std::string& value = values_[key] = with_references(
        setting, "${", [&](std::string_view name) { return resolve_reference(name, source); });
    for (const Span span : secrets_in(key, value)) {
      if (secrets_.emplace_back(value.substr(span.start, span.length)) == kMaskedSecret) {
        throw UserError(
            ErrorCode::kBadSource,
            "The secret in '{}' of source '{}' is encrypted, and the home's secret.key is missing, "
            "unreadable or another's. Put that file back, or apply the source again with its secret.",
            key, source.name.text);
      }
    }
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

std::optional<std::string> SourceSettings::find(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string SourceSettings::redact(std::string message) const {
  for (const std::string& secret : secrets_) {
    for (std::size_t at = message.find(secret); at != kNowhere;
         at = message.find(secret, at + kMaskedSecret.size())) {
      message.replace(at, secret.size(), kMaskedSecret);
    }
  }
  return message;
}

}  // namespace cubit
