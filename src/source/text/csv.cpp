#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "source/text/profile.hpp"
#include "source/text/text_format.hpp"
#include "sql/text/csv_cursor.hpp"

namespace cubit::source {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kRowsToJudge = 50;

/// Where a row is written.
struct Line {
  std::size_t start;
  std::size_t end;
  bool misquoted;
};

/// The first rows of a file, if it is in `dialect`.
class Sample {
 public:
  Sample(const Head& head, sql::CsvDialect written_in, const Options& options)
      : dialect(std::move(written_in)) {
    take_rows(head, options.skip.value_or(0));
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

  sql::CsvDialect dialect;
  std::vector<Row> rows;
  std::vector<Line> lines;   ///< Of the rows that `skip` leaves out, and then of `rows`.
  std::size_t width = 0;     ///< The commonest number of fields.
  std::size_t agreeing = 0;  ///< How many rows have it.
  std::size_t first = 0;     ///< The first row that is neither empty nor a title.

 private:
  void take_rows(const Head& head, int skip) {
    Buffer<char> text;
    text.append(head.text);
    sql::CsvCursor cursor(dialect);
    cursor.start(text);
    while (!cursor.at_end() && rows.size() < kRowsToJudge) {
      const std::size_t start = cursor.position();
      Row row;
      cursor.take_row([&](std::size_t index, std::string_view field) {
        if (index <= kMaxColumns) {
          row.emplace_back(field);
        }
      });
      if (!head.whole && cursor.at_end()) {
        break;
      }
      lines.push_back({start, std::min(cursor.position(), text.size()), cursor.met_bad_quote()});
      if (skip-- <= 0) {
        rows.push_back(std::move(row));
      }
    }
  }
};

/// Of the rows up to `first`, only a title may have stray quotes, as long as they hide no other line.
void check_quotes(const std::string& path, const Head& head, const Sample& sample, std::size_t first) {
  for (std::size_t index = 0; index <= first; ++index) {
    const auto [start, end, misquoted] = sample.lines[index];
    const std::string_view text = std::string_view(head.text).substr(start, end - start);
    const bool is_one_line = text.find_first_of("\r\n") > text.find_last_not_of("\r\n");
    if (misquoted && (!is_one_line || index == first)) {
      throw UserError(
          ErrorCode::kBadSource,
          "{}, row {}: a quote is not closed where its field ends. Correct it, or set the table's "
          "'quote' or 'escape'.",
          path, index + 1);
    }
  }
}

/// Allows for a delimiter at the end of the header alone, or of each row but the header.
void allow_trailing_delimiters(const Row& header, std::span<const Row> rows, sql::CsvShape& shape) {
  const auto is_blank_at = [](const Row& row, std::size_t index) {
    return index >= row.size() || trimmed(row[index]).empty();
  };
  const auto is_unused = [&](std::size_t index) {
    return is_blank_at(header, index) &&
           std::ranges::all_of(rows, [&](const Row& row) { return is_blank_at(row, index); });
  };
  while (shape.fewest_fields > 1 && is_unused(shape.fewest_fields - 1)) {
    --shape.fewest_fields;
  }
  const auto has_one_more = [&](const Row& row) {
    return Sample::filled(row) == 0 || row.size() == header.size() + 1;
  };
  if (!rows.empty() && is_unused(header.size()) && std::ranges::all_of(rows, has_one_more)) {
    ++shape.most_fields;
  }
}

class Csv final : public TextFormat {
 public:
  Csv(sql::Database& database, const Options& options)
      : TextFormat(database, options), patterns_(date_patterns(options)) {}

 private:
  bool is_json() const override { return false; }

  Sample best_sample(const Head& head) const {
    std::vector<Sample> samples;
    for (const std::string& delimiter :
         options_.delimiter ? Row{*options_.delimiter} : Row{",", ";", "\t", "|", "\x01"}) {
      samples.emplace_back(head, sql::CsvDialect{delimiter, options_.quote, options_.escape}, options_);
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
    if (options_.declared.size() + (row.back().empty() ? 1 : 0) >= row.size()) {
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
      name = name.empty() ? default_name(index) : name;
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
        return TextLayout{{.start = head.text.size(), .csv = sql::CsvShape{sample.dialect}}};
      }
      sample.first =
          any_filled == sample.rows.end() ? 0 : static_cast<std::size_t>(any_filled - sample.rows.begin());
    }
    const Row& first = sample.rows[sample.first];
    const std::size_t titles = options_.skip.value_or(0) + sample.first;
    check_quotes(path, head, sample, titles);
    const bool header = is_header(path, first);
    const std::size_t above = titles + (header ? 1 : 0);
    if (header && !options_.header) {
      refuse_second_header(path, sample);
    }
    const auto has_space = [](const std::string& name) { return name.starts_with(' '); };
    const bool spaced = header && first.size() > 1 && std::all_of(first.begin() + 1, first.end(), has_space);
    sql::CsvShape shape{
        sample.dialect,           first.size(), first.size(), first.size(), spaced, options_.keep_empty_rows,
        options_.keep_empty_texts};
    if (header) {
      allow_trailing_delimiters(first, std::span(sample.rows).subspan(sample.first + 1), shape);
    }
    return TextLayout{{.start = above == 0 ? 0 : sample.lines[above - 1].end, .csv = shape},
                      names_of(path, first, header),
                      header};
  }

  Row all_names(std::span<const Part> /*parts*/, const TextLayout& layout,
                Control& /*control*/) const override {
    return layout.names;
  }

  std::vector<TimePattern> patterns_;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(sql::Database& database, const Options& options) {
  return std::make_unique<Csv>(database, options);
}

}  // namespace cubit::source
