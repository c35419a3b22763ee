#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "source/text/profile.hpp"
#include "source/text/text_format.hpp"

namespace cubit::source {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kRowsToJudge = 50;

/// A text that no field is taken to hold.
constexpr const char* kNoField = "\x1e\x1f";

/// The first rows of a file, if `delimiter` is what separates its fields.
class Sample {
 public:
  Sample(const Head& head, std::string delimiter, const Options& options) : delimiter(std::move(delimiter)) {
    std::string_view text = head.text;
    for (int skipped = 0; !text.empty() && rows.size() < kRowsToJudge; ++skipped) {
      Row row = take_row(text, options);
      if (skipped >= options.skip.value_or(0) && (head.whole || !text.empty())) {
        rows.push_back(std::move(row));
      }
    }
    std::map<std::size_t, std::size_t> rows_by_width;
    for (const Row& row : rows) {
      rows_by_width[row.size()] += filled(row) > 0 ? 1 : 0;
    }
    for (const auto& [fields, count] : rows_by_width) {
      if (count > 0 && count >= agreeing) {
        width = fields;
        agreeing = count;
      }
    }
    const auto is_title = [&](const Row& row) {
      if (options.keep_empty_rows && options.header == false && row.size() > 1) {
        return false;
      }
      if (filled(row) == 0 || options.skip || options.header == false) {
        return filled(row) == 0;
      }
      const bool padded = row.size() == width;
      return width > 1 && (padded ? filled(row) == 1 && !row.front().empty() : filled(row) * 2 <= width);
    };
    first = static_cast<std::size_t>(std::ranges::find_if_not(rows, is_title) - rows.begin());
  }

  /// Higher for the likelier delimiter: one that splits the first row as it splits most others.
  auto score() const {
    const bool splits = first < rows.size() && rows[first].size() > 1;
    return std::tuple(splits, splits && rows[first].size() == width, agreeing, -static_cast<int>(first),
                      width);
  }

  static std::size_t filled(const Row& row) {
    return static_cast<std::size_t>(
        std::ranges::count_if(row, [](const auto& field) { return !trimmed(field).empty(); }));
  }

  std::string delimiter;
  std::vector<Row> rows;
  std::size_t width = 0;     ///< The commonest number of fields.
  std::size_t agreeing = 0;  ///< How many rows have it.
  std::size_t first = 0;     ///< The first row that is neither empty nor a title.

 private:
  Row take_row(std::string_view& text, const Options& options) const {
    Row row(1);
    bool quoted = false;
    while (!text.empty() && (quoted || (text.front() != '\n' && text.front() != '\r'))) {
      std::size_t taken = 1;
      if (quoted && !options.escape.empty() && text.starts_with(options.escape + options.quote)) {
        row.back() += options.quote;
        taken = 2;
      } else if (options.quote.starts_with(text.front()) && (quoted || trimmed(row.back()).empty())) {
        quoted = !quoted;
      } else if (!quoted && text.starts_with(delimiter)) {
        row.emplace_back();
        taken = delimiter.size();
      } else {
        row.back() += text.front();
      }
      text.remove_prefix(taken);
    }
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return row;
  }
};

class Csv final : public TextFormat {
 public:
  Csv(sql::Database& database, const Options& options)
      : TextFormat(database, options), patterns_(date_patterns(options)) {
    sql::add_code_page(database, options.encoding);
  }

 private:
  bool is_json() const override { return false; }

  Sample best_sample(const Head& head) const {
    std::vector<Sample> samples;
    for (const std::string& delimiter :
         options_.delimiter ? Row{*options_.delimiter} : Row{",", ";", "\t", "|", "\x01"}) {
      samples.emplace_back(head, delimiter, options_);
    }
    return std::move(*std::ranges::max_element(samples, {}, &Sample::score));
  }

  /// Whether `field` is a number or a date, as the names of columns seldom are.
  bool is_value(std::string_view field) const {
    const std::string_view text = trimmed(field);
    const auto reads = [&](const TimePattern& pattern) { return parse_moment(text, pattern).has_value(); };
    return parse_numeral(text, '.') || parse_numeral(text, ',') || reads(iso_dates()) ||
           std::ranges::any_of(patterns_, reads);
  }

  const std::string* find_value(const Row& row) const {
    const auto found =
        std::ranges::find_if(row, [this](const std::string& field) { return is_value(field); });
    return found == row.end() ? nullptr : &*found;
  }

  bool is_header(const std::string& path, const Row& row) const {
    const auto is_declared = [&](const std::string& field) {
      return find_column(options_.declared, trimmed(field)) != nullptr;
    };
    const std::string* value =
        options_.header || std::ranges::any_of(row, is_declared) ? nullptr : find_value(row);
    if (value == nullptr) {
      return options_.header.value_or(true);
    }
    if (options_.declared.size() >= row.size()) {
      return false;
    }
    throw UserError(
        ErrorCode::kBadSource,
        "{}: its first row has {}, so it may not be a header. Set 'header: true' if it is; if not, set "
        "'header: false' and name the 'columns' in order.",
        path, excerpt(*value));
  }

  /// A row of units or of more names would count as data, and turn numbers into text.
  void refuse_second_header(const std::string& path, const Sample& sample) const {
    constexpr std::size_t kFewestRowsToTell = 3;
    const std::span<const Row> rows = std::span(sample.rows).subspan(sample.first + 1);
    if (rows.size() <= kFewestRowsToTell || find_value(rows.front()) != nullptr) {
      return;
    }
    for (std::size_t index = 0; index < rows.front().size(); ++index) {
      const std::string_view text = trimmed(rows.front()[index]);
      const auto has_value = [&](const Row& row) { return index < row.size() && is_value(row[index]); };
      const auto has_text = [&](const Row& row) {
        return index < row.size() && !has_value(row) && !means_nothing(trimmed(row[index]));
      };
      if (has_text(rows.front()) && !parse_non_finite(text) &&
          std::ranges::none_of(rows.subspan(1), has_text) &&
          std::cmp_greater_equal(std::ranges::count_if(rows, has_value), kFewestRowsToTell)) {
        throw UserError(ErrorCode::kBadSource,
                        "{}: the row below its header has {} above numbers or dates, so it may be a second "
                        "header. Remove one of the "
                        "two, 'skip' the first, or set 'header: true' if that row is data.",
                        path, excerpt(text));
      }
    }
  }

  Row names_of(const std::string& path, const Row& row, bool header) const {
    Row names;
    std::set<std::string> seen;
    for (std::size_t index = 0; index < row.size(); ++index) {
      std::string name = header                             ? std::string(trimmed(row[index]))
                         : index < options_.declared.size() ? options_.declared[index].name
                                                            : "";
      name = name.empty() ? fmt::format("column{}", index) : name;
      if (!is_utf8(name)) {
        throw UserError(ErrorCode::kBadSource,
                        "{}: its header is not UTF-8. Save it so, or set the table's 'encoding'.", path);
      }
      if (!seen.insert(lower_case(name)).second) {
        throw UserError(
            ErrorCode::kBadSource,
            "{} has two columns called {}. Rename one, or set 'header: false' and 'skip: 1' and name the "
            "'columns' in order.",
            path, excerpt(name));
      }
      names.push_back(std::move(name));
    }
    return names;
  }

  std::optional<TextLayout> read_layout(const std::string& path, const Head& head) const override {
    Sample sample = best_sample(head);
    if (!head.whole && sample.first + 2 >= sample.rows.size()) {
      return std::nullopt;
    }
    if (sample.first == sample.rows.size()) {
      const auto any_filled = std::ranges::find_if(sample.rows, Sample::filled);
      if (any_filled == sample.rows.end() && sample.rows.size() < kRowsToJudge) {
        return TextLayout{", delim := chr(31), header := false, encoding := " +
                          quote_text(options_.encoding)};
      }
      sample.first =
          any_filled == sample.rows.end() ? 0 : static_cast<std::size_t>(any_filled - sample.rows.begin());
    }
    const Row& first = sample.rows[sample.first];
    const bool header = is_header(path, first);
    if (header && !options_.header) {
      refuse_second_header(path, sample);
    }
    const auto has_space = [](const std::string& name) { return name.starts_with(' '); };
    const bool spaced = header && first.size() > 1 && std::all_of(first.begin() + 1, first.end(), has_space);
    // The reader needs some text for NULL.
    const std::string nulls =
        fmt::format(", nullstr := [{}{}]", options_.keep_empty_texts ? "" : "'', ",
                    quote_text(options_.null_string.value_or(options_.keep_empty_texts ? kNoField : "")));
    return TextLayout{
        fmt::format(", delim := {}, quote := {}, escape := {}, skip := {}, header := {}, encoding := '{}'{}",
                    quote_text(sample.delimiter), quote_text(options_.quote), quote_text(options_.escape),
                    options_.skip.value_or(0) + sample.first, header, options_.encoding, nulls),
        names_of(path, first, header), header, sample.delimiter == ";", spaced};
  }

  Row all_names(std::span<const Part> /*parts*/, const TextLayout& layout,
                Control& /*control*/) const override {
    return layout.names;
  }

  Scan texts(const TextLayout& layout, std::span<const std::string> names, bool /*as_json*/) const override {
    Row fields;
    for (std::size_t index = 0; index < std::max<std::size_t>(layout.names.size(), 1); ++index) {
      fields.push_back(fmt::format("__field{}", index));
    }
    Scan scan{"cubit_csv", fmt::format("{}, auto_detect := false, columns := {{{}: 'VARCHAR'}}",
                                       layout.arguments, join(fields, ": 'VARCHAR', "))};
    for (const std::string& name : names) {
      const auto found =
          std::ranges::find_if(layout.names, [&](const auto& known) { return same_name(known, name); });
      const std::string field = found == layout.names.end() ? "NULL" : fields[found - layout.names.begin()];
      scan.values.push_back(layout.spaced && field != "NULL"
                                ? fmt::format("NULLIF(NULLIF(ltrim({}), ''), {})", field,
                                              quote_text(options_.null_string.value_or("")))
                                : field);
    }
    if (layout.names.empty()) {
      // No field holds its delimiter. Unlike `false`, this has the file opened, in case it is blank for being
      // cut short.
      scan.filter = "contains(__field0, chr(31))";
    } else if (!options_.keep_empty_rows) {
      scan.filter = fmt::format("COALESCE({}) IS NOT NULL", join(fields, ", "));
    } else {
      // Always true. Unless it reads every field, DuckDB fails to say where a file has bad bytes.
      scan.filter = fmt::format("COALESCE({}) IS DISTINCT FROM {}", join(fields, ", "), quote_text(kNoField));
    }
    return scan;
  }

  std::vector<TimePattern> patterns_;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(sql::Database& database, const Options& options) {
  return std::make_unique<Csv>(database, options);
}

}  // namespace cubit::source
