#include "sql/text/reading.hpp"

#include <nlohmann/json.hpp>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<T>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

template <>
struct nlohmann::adl_serializer<cubit::TimePattern> {
  static void to_json(json& to, const cubit::TimePattern& from) { to = from.text(); }
  static cubit::TimePattern from_json(const json& from) {
    return cubit::TimePattern(from.get<std::string>());
  }
};

namespace cubit::sql {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CsvShape, dialect.delimiter, dialect.quote, dialect.escape, fewest_fields,
                                   fields, most_fields, spaced, keep_empty_rows, keep_empty_texts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TextField, name, position, type.id, type.precision, type.scale,
                                   spelling.mark, spelling.dates, spelling.declared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TextReading, encoding, compressed, start, csv, json_array, json_text,
                                   null_string, fields)

std::string TextReading::encode() const {
  return nlohmann::json(*this).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

TextReading TextReading::decode(std::string_view encoded) { return nlohmann::json::parse(encoded); }

}  // namespace cubit::sql
