#include "source/databases/dialect.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <cmath>
#include <mutex>
#include <regex>

#include "base/text.hpp"
#include "base/time_pattern.hpp"
#include "sql/files.hpp"

namespace cubit::source::databases {
namespace {

/// Compiled once for each pattern.
const std::regex& regex_of(const std::string& pattern) {
  static std::mutex mutex;
  static std::map<std::string, std::regex> compiled;
  const std::lock_guard lock(mutex);
  try {
    return compiled.try_emplace(pattern, pattern, std::regex::icase).first->second;
  } catch (const std::regex_error& error) {
    throw UserError(ErrorCode::kInvalidDefinition, "The dialect's pattern '{}' is no regular expression: {}.",
                    pattern, error.what());
  }
}

/// Databases disagree on the years outside 1 to 9999, on infinities, and on whether text may hold a NUL.
bool is_portable(Type type, const Value& value) {
  const auto in_calendar = [&](std::int64_t units_a_day) {
    const std::int64_t units = std::get<std::int64_t>(value);
    return units >= kCalendar.start / kDay * units_a_day && units < kCalendar.end / kDay * units_a_day;
  };
  switch (type.id) {
    case TypeId::kDate:
      return in_calendar(1);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return in_calendar(kDay * 1000);
    case TypeId::kFloat:
    case TypeId::kDouble:
      return std::isnormal(std::get<double>(value)) || std::get<double>(value) == 0;
    case TypeId::kVarchar:
      return std::get<std::string>(value).find('\0') == std::string::npos;
    default:
      return true;
  }
}

std::string text_of(Type type, const Value& value) {
  if (type.layout() == Layout::kDouble) {
    return fmt::format("{:.17e}", std::get<double>(value));
  }
  if (type.id == TypeId::kBoolean) {
    return std::to_string(std::get<std::int64_t>(value));
  }
  Column column(type);
  column.push_back(value);
  return std::get<std::string>(sql::to_text(column).value(0));
}

/// Forms of `text` that cannot end a literal, whatever the database takes for an escape.
Blanks encodings_of(const std::string& text) {
  std::string unicode;
  for (const char32_t letter : boost::locale::conv::utf_to_utf<char32_t>(text)) {
    const bool plain = letter < 0x80 && (std::isalnum(static_cast<int>(letter)) != 0 || letter == ' ');
    unicode += plain ? std::string(1, static_cast<char>(letter))
                     : fmt::format("\\+{:06X}", static_cast<std::uint32_t>(letter));
  }
  std::string utf16;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>(text)) {
    utf16 += fmt::format("{:02X}{:02X}", unit & 0xFF, unit >> 8);
  }
  return {{"hex", boost::algorithm::hex(text)}, {"unicode", unicode}, {"utf16", utf16}};
}

bool is_type(const std::string& name) {
  try {
    return !kind_of(sql::parse_type(name).type).empty();
  } catch (const UserError&) {
    return false;
  }
}

}  // namespace

std::string fill(std::string_view pattern, const Blanks& blanks) {
  std::string filled;
  for (std::size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    filled += pattern.substr(0, open);
    pattern.remove_prefix(open + 1);
    const auto blank =
        std::ranges::find_if(blanks, [&](const auto& each) { return pattern.starts_with(each.first + '}'); });
    filled += blank == blanks.end() ? "{" : blank->second;
    pattern.remove_prefix(blank == blanks.end() ? 0 : blank->first.size() + 1);
  }
  return filled.append(pattern);
}

std::string fill(std::string_view pattern, const std::string& value) {
  return fill(pattern, Blanks{{"", value}});
}

std::string_view kind_of(Type type) {
  switch (type.id) {
    case TypeId::kBoolean:
      return "boolean";
    case TypeId::kTinyInt:
    case TypeId::kSmallInt:
    case TypeId::kInteger:
    case TypeId::kUTinyInt:
    case TypeId::kUSmallInt:
      return "integer";
    case TypeId::kUInteger:
    case TypeId::kBigInt:
      return "bigint";
    case TypeId::kUBigInt:
    case TypeId::kHugeInt:
    case TypeId::kDecimal:
      return "decimal";
    case TypeId::kFloat:
    case TypeId::kDouble:
      return "double";
    case TypeId::kDate:
      return "date";
    case TypeId::kTime:
      return "time";
    case TypeId::kTimestamp:
      return "timestamp";
    case TypeId::kTimestampTz:
      return "timestamptz";
    case TypeId::kUuid:
      return "uuid";
    case TypeId::kVarchar:
      return "text";
    case TypeId::kBlob:
      return "blob";
    default:
      return {};
  }
}

std::string DatabaseDialect::quoted(std::string_view identifier) const {
  std::string text(1, quotes.front());
  for (const char letter : identifier) {
    text.append(letter == quotes.back() ? 2 : 1, letter);
  }
  return text + quotes.back();
}

const KindRule& DatabaseDialect::rule_for(Type type) const {
  static const KindRule kNone;
  const auto found = kinds.find(kind_of(type));
  return found == kinds.end() ? kNone : found->second;
}

std::optional<std::string> DatabaseDialect::literal(Type type, const Value& value) const {
  const std::string& pattern = rule_for(type).literal;
  if (pattern.empty() || std::holds_alternative<std::monostate>(value) || !is_portable(type, value)) {
    return std::nullopt;
  }
  return type.layout() == Layout::kString ? fill(pattern, encodings_of(std::get<std::string>(value)))
                                          : fill(pattern, text_of(type, value));
}

std::optional<TypeRule> DatabaseDialect::rule_for(const std::string& database_type) const {
  // The matcher recurses once a character, and an enum's type lists all its values.
  constexpr std::size_t kLongestType = 200;
  const std::string start = database_type.substr(0, kLongestType);
  for (const TypeRule& rule : types) {
    if (std::smatch groups;
        std::regex_match(start, groups, regex_of(rule.match)) && is_type(groups.format(rule.type))) {
      TypeRule matched = rule;
      matched.type = groups.format(rule.type);
      matched.longest = groups.format(rule.longest);
      return matched;
    }
  }
  return std::nullopt;
}

const std::string* DatabaseDialect::function(std::string_view called,
                                             std::span<const std::vector<std::string>> operands) const {
  const auto takes = [](const std::string& choices, const std::vector<std::string>& operand) {
    return std::ranges::any_of(operand, [&](const std::string& spelled) {
      return spelled.find('|') == std::string::npos &&
             ('|' + choices + '|').find('|' + spelled + '|') != std::string::npos;
    });
  };
  const auto rule = std::ranges::find_if(functions, [&](const FunctionRule& each) {
    return each.name == called && std::ranges::equal(each.operands, operands, takes);
  });
  return rule == functions.end() || rule->sql.empty() ? nullptr : &rule->sql;
}

bool DatabaseDialect::recognizes(const std::string& product) const {
  return !products.empty() && std::regex_search(product, regex_of(products));
}

}  // namespace cubit::source::databases
