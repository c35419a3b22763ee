#include "advisor/design/names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "base/text.hpp"
#include "model/text/encoding.hpp"

namespace cubit::advisor {

std::string simplified(std::string_view name, std::size_t most_bytes) {
  const bool is_text = is_utf8(name);
  std::string simple;
  for (const unsigned char letter : lower_case(name)) {
    const bool goes_on_with_a_letter = is_text && (letter & 0xC0) == 0x80;
    if (simple.size() >= most_bytes && !goes_on_with_a_letter) {
      break;
    }
    if (std::isalnum(letter) != 0 || (is_text && letter >= 0x80)) {
      simple += static_cast<char>(letter);
    } else if (!simple.empty() && simple.back() != '_') {
      simple += '_';
    }
  }
  return simple.substr(0, simple.find_last_not_of('_') + 1);
}

bool is_label(const std::string& column) {
  const std::string words = '_' + simplified(column) + '_';
  const auto has_word = [&](std::string_view word) {
    return words.find(fmt::format("_{}_", word)) != std::string::npos;
  };
  return column.ends_with("ID") || column.ends_with("Id") || words.ends_with("key_") ||
         words.ends_with("date_") || words.ends_with("number_") || words.ends_with("priority_") ||
         words.starts_with("_is_") ||
         std::ranges::any_of(
             std::array{"id",       "code",      "zip",  "no",     "year", "quarter", "month", "week",
                        "day",      "weekday",   "hour", "minute", "time", "dt",      "lat",   "lon",
                        "latitude", "longitude", "type", "status", "flag", "number"},
             has_word);
}

std::string claim_name(const std::string& wanted, std::vector<std::string>& taken) {
  std::string name = wanted;
  for (int number = 2; std::ranges::any_of(taken, [&](const auto& other) { return same_name(other, name); });
       ++number) {
    name = fmt::format("{}_{}", wanted, number);
  }
  return taken.emplace_back(name);
}

Identifiers::Identifiers(sql::Database& database, Control& control) {
  const sql::Result words = database.query(
      "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')",
      control);
  const auto names = words.values.front().values<std::string_view>();
  keywords_ = {names.begin(), names.end()};
}

std::string Identifiers::operator()(const std::string& name) const {
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; });
  const bool plain = !name.empty() && is_ascii && simplified(name) == lower_case(name) && !is_reserved(name);
  return plain ? name : quote_name(name);
}

bool Identifiers::is_reserved(const std::string& name) const {
  return std::isdigit(static_cast<unsigned char>(name.front())) != 0 ||
         std::ranges::count(keywords_, lower_case(name)) > 0;
}

std::string Identifiers::table_for(const std::string& path) const {
  std::string name;
  for (const std::filesystem::path& step : std::filesystem::path(path)) {
    const std::string stem = simplified(step.string().substr(0, step.string().find_first_of(".*?[=")), 60);
    name = stem.empty() || step.string().find('=') != std::string::npos ? name : stem;
  }
  return name.empty() ? "data" : is_reserved(name) ? "data_" + name : name;
}

}  // namespace cubit::advisor
