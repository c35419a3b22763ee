#include "server/api/json.hpp"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "server/http/syntax.hpp"

namespace cubit::server {
namespace {

constexpr std::size_t kMaxDepth = 100;
constexpr std::size_t kMaxValues = 1'000'000;

// Objects keep their order, and so find a member by going through those before it.
constexpr std::size_t kMaxMembers = 2000;

/// Goes by the punctuation alone, and leaves mistakes to the parser.
bool within_limits(std::string_view text) {
  std::vector<std::size_t> members{0};  // Of the text itself, and of each value that is open.
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (in_string || letter == '"') {
      at += letter == '\\' ? 1 : 0;
      in_string = in_string != (letter == '"');
    } else if (letter == '{' || letter == '[') {
      members.push_back(0);
      if (members.size() - 1 > kMaxDepth || ++values > kMaxValues) {
        return false;
      }
    } else if ((letter == '}' || letter == ']') && members.size() > 1) {
      members.pop_back();
    } else if ((letter == ':' && ++members.back() > kMaxMembers) ||
               (letter == ',' && ++values > kMaxValues)) {
      return false;
    }
  }
  return true;
}

/// Null if the member is absent or null.
const Json* member(const Json& object, std::string_view name) {
  if (!object.is_object() && !object.is_null()) {
    throw UserError(ErrorCode::kInvalidArgument, "Expected a JSON object with '{}', not {}.", name,
                    object.type_name());
  }
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

[[noreturn]] void refuse_kind(std::string_view name, std::string_view wanted) {
  throw UserError(ErrorCode::kInvalidArgument, "'{}' must be {}.", name, wanted);
}

}  // namespace

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, std::string_view what) {
  if (!within_limits(text)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "{} is too complex. It may nest {} deep and have {} values, {} of them in one object.",
                    what, kMaxDepth, with_commas(kMaxValues), with_commas(kMaxMembers));
  }
  // The parser's own messages quote the text, which may hold a password.
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw UserError(ErrorCode::kInvalidArgument, "{} is not valid JSON in UTF-8: see byte {}.", what,
                    error.byte);
  } catch (const Json::out_of_range&) {
    throw UserError(ErrorCode::kInvalidArgument, "{} has a number that is too large.", what);
  }
}

std::int64_t integer_in(std::string_view text, std::string_view name) {
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(text);
  if (!number) {
    refuse_kind(name, "a whole number");
  }
  return *number;
}

bool boolean_in(std::string_view text, std::string_view name) {
  if (!same_name(text, "true") && !same_name(text, "false")) {
    refuse_kind(name, "true or false");
  }
  return same_name(text, "true");
}

std::optional<std::string> text_field(const Json& object, std::string_view name) {
  const Json* const value = member(object, name);
  if (value == nullptr) {
    return std::nullopt;
  }
  if (value->is_structured()) {
    refuse_kind(name, "a single value");
  }
  return value->is_string() ? value->get<std::string>() : value->dump();
}

std::optional<std::int64_t> integer_field(const Json& object, std::string_view name) {
  const std::string text = text_field(object, name).value_or("");
  // Some clients have only floating-point numbers.
  const std::string_view digits =
      std::string_view(text).substr(0, text.size() - (text.ends_with(".0") ? 2 : 0));
  return text.empty() ? std::nullopt : std::optional(integer_in(digits, name));
}

std::optional<bool> boolean_field(const Json& object, std::string_view name) {
  const std::string text = text_field(object, name).value_or("");
  return text.empty() ? std::nullopt : std::optional(boolean_in(text, name));
}

void allow_only_fields(const Json& object, const std::vector<std::string>& names) {
  for (auto field = object.begin(); object.is_object() && field != object.end(); ++field) {
    if (std::ranges::count(names, field.key()) == 0) {
      throw UserError(ErrorCode::kInvalidArgument, "The body takes no '{}'.{}", field.key(),
                      suggestion(field.key(), names));
    }
  }
}

std::vector<std::string> list_field(const Json& object, std::string_view name) {
  const Json* const value = member(object, name);
  if (value == nullptr) {
    return {};
  }
  if (value->is_string()) {
    const auto items = http::items_of(value->get_ref<const std::string&>(), ',');
    return {items.begin(), items.end()};
  }
  if (!value->is_array() || !std::all_of(value->begin(), value->end(), std::mem_fn(&Json::is_string))) {
    refuse_kind(name, "an array of strings");
  }
  return value->get<std::vector<std::string>>();
}

std::string required_text_field(const Json& object, std::string_view name) {
  std::string text = text_field(object, name).value_or("");
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw UserError(ErrorCode::kInvalidArgument, "The request has no '{}'. Give one.", name);
  }
  return text;
}

}  // namespace cubit::server
