#include "server/configuration/section.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "base/time_range.hpp"
#include "base/units.hpp"
#include "model/mistake.hpp"

namespace cubit::server {
namespace {

using Kind = yaml::Node::Kind;

std::string with_variables(const Text& value) {
  std::string text;
  std::string_view rest = value.text;
  for (std::size_t open = rest.find("${"); open != std::string_view::npos; open = rest.find("${")) {
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) {
      break;
    }
    const std::string name(rest.substr(open + 2, close - open - 2));
    const char* const variable = std::getenv(name.c_str());
    if (variable == nullptr) {
      throw mistake(value, "The environment variable {} is not set.", name);
    }
    text.append(rest.substr(0, open)).append(variable);
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

Text text_of(const yaml::Node& node, std::string_view key) {
  if (node.kind != Kind::kScalar) {
    throw mistake(node.value, "'{}' takes a single value.", key);
  }
  return {with_variables(node.value), node.value.file, node.value.line};
}

}  // namespace

void Section::read_all(const yaml::Node& node, const std::string& folder, const Reader& reader) {
  if (node.kind != Kind::kMap && node.kind != Kind::kNothing) {
    throw mistake(node.value, "Expected settings here, each written as 'key: value'.");
  }
  Section section(node, folder);
  reader(section);
  for (const yaml::Node& entry : node.children) {
    const auto is_this = [&](const std::string& key) { return same_name(key, entry.key.text); };
    if (std::ranges::none_of(section.known_keys_, is_this)) {
      throw mistake(entry.key, "There is no setting '{}' here.{}", entry.key.text,
                    suggestion(entry.key.text, section.known_keys_));
    }
  }
}

const yaml::Node* Section::find(std::string_view key) {
  known_keys_.emplace_back(key);
  const auto found = std::ranges::find_if(node_.children, [&](const yaml::Node& entry) {
    return same_name(entry.key.text, key) && entry.kind != Kind::kNothing;
  });
  return found == node_.children.end() ? nullptr : &*found;
}

std::optional<Text> Section::scalar(std::string_view key) {
  const yaml::Node* const node = find(key);
  return node == nullptr ? std::nullopt : std::optional(text_of(*node, key));
}

void Section::section(std::string_view key, const Reader& reader) {
  if (const yaml::Node* const node = find(key)) {
    read_all(*node, folder_, reader);
  }
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  for (const yaml::Node& entry : node_.children) {
    keys.push_back(entry.key.text);
  }
  return keys;
}

void Section::require(bool holds, std::string_view message) const {
  if (!holds) {
    throw mistake(node_.key.line == 0 ? node_.value : node_.key, "{}", message);
  }
}

void Section::read(std::string_view key, std::string& setting) {
  if (const auto value = scalar(key)) {
    setting = value->text;
  }
}

void Section::read(std::string_view key, std::vector<std::string>& setting) {
  const yaml::Node* const node = find(key);
  if (node == nullptr) {
    return;
  }
  setting.clear();
  for (const yaml::Node& item : node->kind == Kind::kList ? std::span(node->children) : std::span(node, 1)) {
    setting.push_back(text_of(item, key).text);
  }
}

void Section::read_path(std::string_view key, std::string& setting) {
  if (const auto value = scalar(key)) {
    setting = value->text.empty() ? "" : (std::filesystem::path(folder_) / value->text).string();
  }
}

void Section::read(std::string_view key, bool& setting) {
  if (const auto value = scalar(key)) {
    setting = parse_flag(*value);
  }
}

void Section::read(std::string_view key, std::chrono::milliseconds& setting) {
  if (const auto value = scalar(key)) {
    // Clocks count nanoseconds, so that a longer time would overflow them.
    constexpr Duration kForEver = 36'500 * kDay;
    setting = std::chrono::milliseconds(std::min(parse_at(*value, parse_duration), kForEver));
  }
}

void Section::read(std::string_view key, std::chrono::seconds& setting) {
  std::chrono::milliseconds exact = setting;
  read(key, exact);
  setting = std::chrono::ceil<std::chrono::seconds>(exact);
}

void Section::read_bytes(std::string_view key, std::uint64_t& setting) {
  if (const auto value = scalar(key)) {
    setting = parse_at(*value, parse_size);
  }
}

std::uint64_t Section::number(std::string_view key, std::uint64_t otherwise, std::uint64_t greatest) {
  const auto value = scalar(key);
  if (!value) {
    return otherwise;
  }
  const std::optional<std::uint64_t> number = parse_number<std::uint64_t>(value->text);
  if (!number || *number > greatest) {
    throw mistake(*value, "'{}' must be a whole number from 0{}.", key,
                  greatest == UINT64_MAX ? " up" : fmt::format(" to {}", greatest));
  }
  return *number;
}

std::size_t Section::choice(std::string_view key, std::size_t otherwise,
                            const std::vector<std::string>& names) {
  const auto value = scalar(key);
  return value ? parse_choice(*value, key, names) : otherwise;
}

}  // namespace cubit::server
