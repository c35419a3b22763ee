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

/// How a row is written.
struct Line {
  std::string_view end;  ///< As DuckDB's option spells it; empty for a last row without one.
  bool misquoted = false;
  std::size_t bytes_after = 0;

  bool operator==(const Line&) const = default;
};

/// The first rows of a file, if `delimiter` is what separates its fields.
class Sample {
 public:
  Sample(const Head& head, std::string delimiter, const Options& options) : delimiter(std::move(delimiter)) {
    std::string_view text = head.text;
    for (int skipped = 0; !text.empty() && rows.size() < kRowsToJudge; ++skipped) {
      Line line;
      Row row = take_row(text, options, line);
      if (!head.whole && text.empty()) {
        break;
      }
      lines.push_back(line);
      if (skipped >= options.skip.value_or(0)) {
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
  std::vector<Line> lines;   ///< Of the rows that `skip` leaves out, and then of `rows`.
  std::size_t width = 0;     ///< The commonest number of fields.
  std::size_t agreeing = 0;  ///< How many rows have it.
  std::size_t first = 0;     ///< The first row that is neither empty nor a title.

 private:
  /// Whether `rest` may follow a closing quote.
  bool ends_field(std::string_view rest) const {
    while (rest.starts_with(' ') && !rest.starts_with(delimiter)) {
      rest.remove_prefix(1);
    }
    return rest.empty() || rest.starts_with(delimiter) || rest.starts_with('\n') || rest.starts_with('\r');
  }

  Row take_row(std::string_view& text, const Options& options, Line& line) const {
    Row row(1);
    bool quoted = false;
    while (!text.empty() && (quoted || (text.front() != '\n' && text.front() != '\r'))) {
      std::size_t taken = 1;
      if (quoted && !options.escape.empty() &&
          (text.starts_with(options.escape + options.quote) ||
           text.starts_with(options.escape + options.escape))) {
        row.back() += text[1];
        taken = 2;
      } else if (options.quote.starts_with(text.front()) && (quoted || trimmed(row.back()).empty())) {
        quoted = !quoted;
        line.misquoted = line.misquoted || (!quoted && !ends_field(text.substr(1)));
      } else if (!quoted && text.starts_with(delimiter)) {
        row.emplace_back();
        taken = delimiter.size();
      } else {
        row.back() += text.front();
      }
      text.remove_prefix(taken);
    }
    line.misquoted = line.misquoted || quoted;
    line.end = text.empty()               ? ""
               : text.starts_with("\r\n") ? R"(\r\n)"
               : text.starts_with('\r')   ? R"(\r)"
                                          : R"(\n)";
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    line.bytes_after = text.size();
    return row;
  }
};

/// DuckDB would go by the file's first line break, even one inside quotes.
std::string_view line_end_of(const std::string& path, std::span<const Line> lines) {
  const std::string_view end = lines.front().end;
  const auto other =
      std::ranges::find_if(lines, [&](const Line& line) { return !line.end.empty() && line.end != end; });
  if (other != lines.end()) {
    throw UserError(
        ErrorCode::kBadSource,
        "{}: its lines do not all end alike: row 1 ends with {} and row {} with {}. Save it again "
        "with one kind of line end.",
        path, end, other - lines.begin() + 1, other->end);
  }
  return end.empty() ? R"(\n)" : end;
}

/// A fault in the `count` rows above the data makes DuckDB skip the whole file, and say nothing.
void check_skipped_rows(const std::string& path, const Head& head, const Sample& sample, std::size_t count,
                        const Options& options) {
  const auto skipped = std::span(sample.lines).first(count);
  if (const auto bad = std::ranges::find_if(skipped, &Line::misquoted); bad != skipped.end()) {
    throw UserError(ErrorCode::kBadSource,
                    "{}, row {}: a quote is not closed where its field ends. Correct it, or set the table's "
                    "'quote' or 'escape'.",
                    path, bad - skipped.begin() + 1);
  }
  // When it skips, DuckDB takes a byte order mark for the start of a field without quotes.
  if (count > 0 && head.had_mark) {
    const Sample marked({"\xEF\xBB\xBF" + head.text, head.whole}, sample.delimiter, options);
    if (marked.lines.empty() || marked.lines.front() != skipped.front()) {
      throw UserError(
          ErrorCode::kBadSource,
          "{}: its first field has a line break or a quote in it, which cannot be read after a byte "
          "order mark. Remove that, or save the file without the mark.",
          path);
    }
  }
}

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
    const std::string_view line_end = line_end_of(path, sample.lines);
    const Row& first = sample.rows[sample.first];
    const bool header = is_header(path, first);
    const std::size_t skip = options_.skip.value_or(0) + sample.first;
    check_skipped_rows(path, head, sample, skip + (header ? 1 : 0), options_);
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
        fmt::format(", delim := {}, quote := {}, escape := {}, new_line := '{}', skip := {}, header := {}, "
                    "encoding := '{}'{}",
                    quote_text(sample.delimiter), quote_text(options_.quote), quote_text(options_.escape),
                    line_end, skip, header, options_.encoding, nulls),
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
