#include "model/kylin/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/file_system.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cubit::kylin {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{64} << 20;

std::string without_placeholders(std::string_view text) {
  std::string json;
  bool in_string = false;
  while (!text.empty()) {
    const std::size_t end = in_string || text.front() != '%' ? text.npos : text.find_first_of("%\n", 1);
    if (end != text.npos && text[end] == '%') {
      json += "null";
      text.remove_prefix(end + 1);
      continue;
    }
    in_string = in_string != (text.front() == '"');
    const std::string_view taken = text.substr(0, text.front() == '\\' ? 2 : 1);
    json += taken;
    text.remove_prefix(taken.size());
  }
  return json;
}

}  // namespace

Json Json::read_file(const std::string& path) {
  const auto file = local_file_system().map(path);
  return parse(as_text(file->bytes()));
}

Json Json::parse(std::string_view text) {
  if (text.size() > kMaxBytes) {
    throw fault("It has {}; the limit is {}.", format_size(text.size()), format_size(kMaxBytes));
  }
  try {
    return {std::make_shared<nlohmann::json>(nlohmann::json::parse(without_placeholders(text))), "the whole"};
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw fault("It is not JSON: {}.", message.substr(message.find("] ") + 2));
  }
}

Json Json::operator[](const std::string& key) const {
  if (empty()) {
    return {nullptr, '\'' + key + '\''};
  }
  if (!value_->is_object()) {
    throw fault("Expected {} to be a JSON object.", key_);
  }
  const auto found = value_->find(key);
  return {{value_, found == value_->end() ? nullptr : &*found}, '\'' + key + '\''};
}

bool Json::empty() const {
  return !value_ || value_->empty() || (value_->is_string() && value_->get_ref<const std::string&>().empty());
}

std::string Json::text() const {
  if (empty()) {
    return {};
  }
  if (value_->is_structured()) {
    throw fault("Expected {} to be one value.", key_);
  }
  return value_->is_string() ? value_->get<std::string>() : value_->dump();
}

std::string Json::name() const { return upper_case(text()); }

std::int64_t Json::number(std::int64_t otherwise) const {
  const std::string digits = text();
  if (digits.empty()) {
    return otherwise;
  }
  const std::optional number = parse_number<std::int64_t>(digits);
  if (!number) {
    throw fault("Expected {} to be a whole number, but it is '{}'.", key_, digits);
  }
  return *number;
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (empty()) {
    return items;
  }
  if (!value_->is_array()) {
    throw fault("Expected {} to be a list.", key_);
  }
  for (const nlohmann::json& item : *value_) {
    items.push_back({{value_, &item}, "each of " + key_});
  }
  return items;
}

std::vector<std::string> Json::keys() const {
  std::vector<std::string> keys;
  if (!empty() && value_->is_object()) {
    for (const auto& entry : value_->items()) {
      keys.push_back(entry.key());
    }
  }
  return keys;
}

}  // namespace cubit::kylin
