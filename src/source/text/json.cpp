#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "source/text/text_format.hpp"

namespace cubit::source {
namespace {

/// Collects the keys of the objects at one depth, for as long as the text is JSON.
class Keys final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit Keys(int depth) : wanted_depth_(depth) {}

  bool key(std::string& name) override {
    if (depth_ == wanted_depth_ && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return ++depth_ > 0; }
  bool start_array(std::size_t /*size*/) override { return ++depth_ > 0; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  std::vector<std::string> names;

 private:
  int wanted_depth_;
  int depth_ = 0;
};

class Json final : public TextFormat {
 public:
  using TextFormat::TextFormat;

 private:
  bool is_json() const override { return true; }

  std::optional<TextLayout> read_layout(const std::string& path, const Head& head) const override {
    if (options_.encoding != "utf-8" ||
        sql::read_start(database_, path, sql::Compression::kNone, 3) == "\xEF\xBB\xBF") {
      throw UserError(ErrorCode::kBadSource, "{}: JSON must be UTF-8 with no byte order mark. Save it so.",
                      path);
    }
    std::string_view text = head.text;
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    const std::string_view first_line = text.substr(0, text.find('\n'));
    const bool array = text.starts_with('[');
    if (!array && !head.whole && first_line.size() == text.size()) {
      return std::nullopt;
    }
    Keys keys(array ? 2 : 1);
    const bool lines = !array && nlohmann::json::accept(first_line);
    nlohmann::json::sax_parse(text, &keys, nlohmann::json::input_format_t::json, false);
    std::ranges::sort(keys.names);
    return TextLayout{fmt::format(", format := '{}'", array   ? "array"
                                                      : lines ? "newline_delimited"
                                                              : "unstructured"),
                      std::move(keys.names)};
  }

  std::vector<std::string> all_names(std::span<const Part> parts, const TextLayout& layout,
                                     Control& control) const override {
    // Ordered by where in its row each key stands, which is the same on every run.
    const std::string select = fmt::format(
        "SELECT key, min(filename) FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS "
        "position, filename "
        "FROM (SELECT json_keys(json) AS keys, min(filename) AS filename FROM {} GROUP BY ALL)) "
        "WHERE key <> '' GROUP BY key ORDER BY max(position), key LIMIT 20000",
        Scan{"cubit_json_objects", layout.arguments}.from(parts, ", filename := true"));
    const sql::Result keys = database_.query(select, control);
    std::vector<std::string> names;
    std::map<std::string, std::string> spellings;
    for (std::size_t row = 0; row < keys.row_count(); ++row) {
      const std::string& name = names.emplace_back(keys.values[0].values<std::string_view>()[row]);
      if (const auto [other, added] = spellings.emplace(lower_case(name), name); !added) {
        throw UserError(
            ErrorCode::kBadSource,
            "{} has the keys {} and {}, which are one name in SQL. Spell them alike, or rename one.",
            keys.values[1].values<std::string_view>()[row], excerpt(other->second), excerpt(name));
      }
    }
    return names;
  }

  Scan texts(const TextLayout& layout, std::span<const std::string> names, bool as_json) const override {
    Scan scan{"cubit_json_objects", layout.arguments};
    std::vector<std::string> keys;
    for (const std::string& name : names) {
      const auto spelled =
          std::ranges::find_if(layout.names, [&](const auto& key) { return same_name(key, name); });
      keys.push_back(spelled != layout.names.end() ? *spelled : name);
      const std::string text = fmt::format("struct_extract_at(__cubit_fields, {})", keys.size());
      const std::optional<std::string>& null = options_.null_string;
      scan.values.push_back(
          !null ? text
                : fmt::format("NULLIF({}, {})", text, quote_text(as_json ? '"' + *null + '"' : *null)));
    }
    if (!keys.empty()) {
      scan.beside = sql::json_fields_sql("json", kFileColumn, keys, as_json) + " AS __cubit_fields";
    }
    return scan;
  }
};

}  // namespace

std::unique_ptr<Format> make_json_format(sql::Database& database, const Options& options) {
  return std::make_unique<Json>(database, options);
}

}  // namespace cubit::source
