#include <simdjson.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/parse.hpp"
#include "source/messages/row_writer.hpp"

namespace cubit::source {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view without_trailing_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

/// Numbers stay text until their column's type is known, so that a decimal keeps every digit. It enters only
/// the objects that lead to a wanted field, which also bounds its depth.
class JsonParser final : public Parser {
 public:
  explicit JsonParser(const MessageFormat& format)
      : separator_(format.separator), values_(format.fields.size()), depths_(format.fields.size()) {
    for (std::size_t field = 0; field < format.fields.size(); ++field) {
      const std::string& name = format.fields[field].name;
      wanted_[name].field = field;
      for (std::size_t end = name.find(separator_); end != std::string::npos;
           end = name.find(separator_, end + 1)) {
        wanted_[name.substr(0, end)].leads_on = true;
      }
    }
  }

  void parse(const Message& message, RowWriter& rows) override {
    const std::string_view text = without_byte_order_mark(bytes_of(message));
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      std::string_view rest = read_document({padded_.data(), text.size()}, rows);
      while (!rest.empty()) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        if (!read_document(line, rows).empty()) {
          throw BadMessage("It is not JSON: text follows the end of a value on one line.");
        }
        rest.remove_prefix(std::min(rest.find_first_not_of(kSpaces, line.size()), rest.size()));
      }
    } catch (const simdjson::simdjson_error& error) {
      throw BadMessage("It is not a JSON object or a list of them: {}", error.what());
    }
  }

 private:
  struct Wanted {
    std::optional<std::size_t> field;
    bool leads_on = false;
  };

  /// Returns what follows it in `text`.
  std::string_view read_document(std::string_view text, RowWriter& rows) {
    ondemand::document document =
        parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
    if (document.type().value() == ondemand::json_type::array) {
      for (auto item : document.get_array()) {
        read_row(item.get_object(), rows);
      }
    } else {
      read_row(document.get_object(), rows);
    }
    const char* next = nullptr;
    return document.current_location().get(next) == simdjson::SUCCESS ? text.substr(next - text.data()) : "";
  }

  void read_row(ondemand::object object, RowWriter& rows) {
    std::ranges::fill(values_, FieldValue{});
    std::ranges::fill(depths_, SIZE_MAX);
    name_.clear();
    read_members(object, 0);
    rows.add_row(values_.data());
  }

  void read_members(ondemand::object& object, std::size_t depth) {
    const std::size_t prefix = name_.size();
    for (auto member : object) {
      const std::string_view key = member.unescaped_key();
      name_.resize(prefix + key.size());
      std::ranges::transform(key, name_.data() + prefix, [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? char(letter | ' ') : letter;
      });
      if (const auto found = wanted_.find(name_); found != wanted_.end()) {
        read_value(member.value(), found->second, depth);
      }
    }
  }

  /// Of two fields with one flattened name, the less nested wins.
  void read_value(ondemand::value value, const Wanted& wanted, std::size_t depth) {
    const bool keeps = wanted.field && depth <= depths_[*wanted.field];
    const auto keep = [&](FieldValue read) {
      values_[*wanted.field] = read;
      depths_[*wanted.field] = depth;
    };
    if (value.type().value() != ondemand::json_type::object) {
      if (keeps) {
        keep(plain_value(value));
      }
      return;
    }
    ondemand::object object = value.get_object();
    if (keeps) {
      keep(text_value(without_trailing_space(object.raw_json())));
    }
    if (wanted.leads_on && (!keeps || object.reset().value())) {
      name_ += separator_;
      read_members(object, depth + 1);
    }
  }

  static FieldValue plain_value(ondemand::value& value) {
    switch (value.type().value()) {
      case ondemand::json_type::string:
        return text_value(value.get_string());
      case ondemand::json_type::number:
        return text_value(without_trailing_space(value.raw_json_token()));
      case ondemand::json_type::boolean:
        return {.kind = CUBIT_BOOLEAN, .as = {.integer = value.get_bool().value() ? 1 : 0}};
      case ondemand::json_type::array:
        return text_value(without_trailing_space(value.get_array().value().raw_json()));
      default:
        if (without_trailing_space(value.raw_json_token()) != "null") {
          throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
        }
        return {};
    }
  }

  std::string separator_;
  boost::unordered_flat_map<std::string, Wanted> wanted_;
  ondemand::parser parser_;
  std::string padded_;
  std::string name_;
  std::vector<FieldValue> values_;
  std::vector<std::size_t> depths_;
};

}  // namespace

std::unique_ptr<Parser> make_json_parser(const MessageFormat& format) {
  return std::make_unique<JsonParser>(format);
}

}  // namespace cubit::source
