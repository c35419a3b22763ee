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
    if (depth_ == wanted_depth_) {
      names.emplace(lower_case(name), name);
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

  std::map<std::string, std::string> names;  ///< By their lower case.

 private:
  int wanted_depth_;
  int depth_ = 0;
};

class Json final : public TextFormat {
 public:
  using TextFormat::TextFormat;

 private:
  bool is_json() const override { return true; }

  std::optional<TextLayout> read_layout(const std::string& /*path*/, const Head& head) const override {
    const std::size_t start = std::min(head.text.find_first_not_of(" \t\r\n"), head.text.size());
    const std::string_view text = std::string_view(head.text).substr(start);
    const bool array = text.starts_with('[');
    Keys keys(array ? 2 : 1);
    const bool complete = nlohmann::json::sax_parse(text, &keys, nlohmann::json::input_format_t::json, false);
    if (!array && !complete && !head.whole && text.find('\n') == std::string_view::npos) {
      return std::nullopt;
    }
    TextLayout layout{{.start = array ? start + 1 : 0, .json_array = array}};
    for (auto& [lower, name] : keys.names) {
      layout.names.push_back(std::move(name));
    }
    return layout;
  }

  std::vector<std::string> all_names(std::span<const Part> parts, const TextLayout& layout,
                                     Control& control) const override {
    // Ordered by where in its row each key stands, which is the same on every run.
    const std::string select = fmt::format(
        "SELECT key, min(filename) FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS "
        "position, filename "
        "FROM (SELECT json_keys(__field0) AS keys, min(filename) AS filename FROM {} GROUP BY ALL)) "
        "WHERE key <> '' GROUP BY key ORDER BY max(position), key LIMIT 20000",
        scan_of(layout, {{"row"}}, sql::JsonText::kWholeRow).from(parts, ", filename := 'filename'"));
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
};

}  // namespace

std::unique_ptr<Format> make_json_format(sql::Database& database, const Options& options) {
  return std::make_unique<Json>(database, options);
}

}  // namespace cubit::source
