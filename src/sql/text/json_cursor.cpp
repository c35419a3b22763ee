#include "sql/text/json_cursor.hpp"

#include <simdjson.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace cubit::sql {

struct JsonCursor::Unescaper {
  simdjson::dom::parser parser;
};

JsonCursor::JsonCursor() : unescaper_(std::make_unique<Unescaper>()) {}

JsonCursor::~JsonCursor() = default;

void JsonCursor::start(Buffer<char>& text) {
  place_ = text.begin();
  end_ = text.end();
  std::fill_n(end_, kBufferPadding, '\0');
}

std::string_view JsonCursor::take_key() {
  pass_spaces();
  if (*place_ != '"') {
    throw Fault{};
  }
  const std::string_view key = take_value();
  if (!pass(':')) {
    throw Fault{};
  }
  pass_spaces();
  return key;
}

void JsonCursor::pass_escape() {
  const bool has_code = place_[1] == 'u' && std::all_of(place_ + 2, place_ + 6, [](unsigned char letter) {
                          return std::isxdigit(letter) != 0;
                        });
  if (*place_ != '\\' ||
      (!has_code && std::string_view(R"("\/bfnrt)").find(place_[1]) == std::string::npos)) {
    throw Fault{};
  }
  place_ += 2;
  had_escape_ = true;
}

void JsonCursor::pass_other(int depth) {
  if (pass("null") || pass("true") || pass("false")) {
    return;
  }
  if (*place_ == '{' || *place_ == '[') {
    pass_list(*place_++ == '{' ? '}' : ']', depth + 1);
    return;
  }
  place_ += *place_ == '-' ? 1 : 0;
  for (const std::string_view word : {"Infinity", "Inf", "NaN"}) {
    if (same_name(rest().substr(0, word.size()), word)) {
      place_ += word.size();
      return;
    }
  }
  throw Fault{};
}

void JsonCursor::pass_list(char closing, int depth) {
  if (depth > kMostNesting) {
    throw Fault{.too_deep = true};
  }
  for (bool more = true; !pass(closing); more = pass(',')) {
    if (!more) {
      throw Fault{};
    }
    if (closing == '}') {
      take_key();
    }
    take_value(depth);
  }
}

std::string_view JsonCursor::unescaped(std::string_view quoted) {
  std::string_view text;
  if (unescaper_->parser.parse(quoted.data(), quoted.size()).get(text) != simdjson::SUCCESS) {
    throw Fault{};
  }
  return text;
}

std::string_view JsonCursor::compacted(std::string_view json) {
  compact_.clear();
  for (std::size_t position = 0; position < json.size();) {
    const std::size_t end = json[position] == '"' ? end_of_json_string(json, position) : position + 1;
    const std::string_view token = json.substr(position, end - position);
    if (token.size() > 1 && token.find('\\') != std::string_view::npos) {
      compact_ += nlohmann::json(unescaped(token)).dump();
    } else if (token.front() > ' ') {
      compact_ += token;
    }
    position = end;
  }
  return compact_;
}

std::size_t end_of_json_string(std::string_view text, std::size_t start) {
  std::size_t position = start + 1;
  while (position < text.size() && text[position] != '"') {
    position += text[position] == '\\' ? 2 : 1;
  }
  return std::min(position + 1, text.size());
}

}  // namespace cubit::sql
