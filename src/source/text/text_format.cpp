#include "source/text/text_format.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "source/text/profiler.hpp"

namespace cubit::source {
namespace {

constexpr std::size_t kShortestHead = 16 << 10;
constexpr std::size_t kLongestHead = 64 << 20;

void check_encoding(const std::string& path, std::string_view text, const std::string& encoding) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const bool has_ascii = std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x80; });
  if (line.find('\0') != std::string::npos || text.starts_with("\xFE\xFF") || text.starts_with("\xFF\xFE") ||
      (encoding != "utf-8" && (text.starts_with("ï»¿") || (!text.empty() && !has_ascii)))) {
    throw UserError(ErrorCode::kBadSource,
                    "{} is not {} text. Save it as UTF-8, or set the table's 'encoding' (utf-16, ...).", path,
                    encoding);
  }
}

/// The decimal mark of a column whose own values do not tell.
DecimalMark table_mark(std::span<const Profile> profiles, bool semicolons) {
  std::set<std::optional<DecimalMark>> evident;
  for (const Profile& profile : profiles) {
    evident.insert(profile.evident_mark());
  }
  if (evident.contains(DecimalMark::kPoint) && !evident.contains(DecimalMark::kComma)) {
    return DecimalMark::kPoint;
  }
  if (!semicolons) {
    return DecimalMark::kLikelyPoint;
  }
  return evident.contains(DecimalMark::kComma) && !evident.contains(DecimalMark::kPoint)
             ? DecimalMark::kComma
             : DecimalMark::kUnknown;
}

void settle_types(std::span<const Profile> profiles, DecimalMark mark, const Options& options,
                  TableSchema& schema) {
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    ColumnDefinition& column = schema.columns[index];
    const ColumnDefinition* declared = find_column(options.declared, column.name);
    const Profile::Verdict verdict = profiles[index].decide(
        column.name, declared != nullptr ? std::optional(sql::parse_type(declared->type).type) : std::nullopt,
        mark, options);
    column.type = declared != nullptr ? declared->type : sql::parse_type(verdict.type.name()).name;
    if (verdict.type.is_numeric()) {
      schema.reading[reading::kMark + column.name] = std::to_string(static_cast<int>(verdict.mark));
    }
    if (const auto stray = profiles[index].stray();
        stray && declared == nullptr && verdict.type.id == TypeId::kVarchar) {
      schema.reading[reading::kStray + column.name] = *stray;
    }
    if (verdict.dates != nullptr) {
      schema.reading[reading::kDates + column.name] = verdict.dates->text();
    }
  }
}

/// Finds names as SQL compares them, however many there are.
class Positions {
 public:
  explicit Positions(std::span<const std::string> names = {}) {
    std::ranges::for_each(names, [this](const std::string& name) { add(name); });
  }

  /// False if it is there already.
  bool add(const std::string& name) { return positions_.emplace(lower_case(name), positions_.size()).second; }

  std::optional<std::size_t> find(const std::string& name) const {
    const auto found = positions_.find(lower_case(name));
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
};

/// A delimiter at the start or end of each row makes no column.
void drop_blank_columns(std::vector<std::string>& names, std::vector<Profile>& profiles,
                        const std::set<std::string>& unnamed, const Options& options) {
  for (std::size_t index = names.size(); index-- > 0 && names.size() > 1;) {
    if (profiles[index].is_blank() && unnamed.contains(names[index]) &&
        find_column(options.declared, names[index]) == nullptr) {
      names.erase(names.begin() + static_cast<std::ptrdiff_t>(index));
      profiles.erase(profiles.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
}

void check_width(const std::string& path, std::size_t columns) {
  if (columns > kMaxColumns) {
    throw UserError(ErrorCode::kLimitExceeded, "{} brings its table past the limit of {} columns.", path,
                    with_commas(kMaxColumns));
  }
}

}  // namespace

std::string default_name(std::size_t position) { return fmt::format("column{}", position); }

Scan TextFormat::scan_of(const TextLayout& layout, std::vector<sql::TextField> fields,
                         sql::JsonText json_text) {
  Scan scan{.function = "cubit_text", .takes_sizes = true};
  sql::TextReading reading = layout.reading;
  reading.json_text = json_text;
  const Positions positions(layout.names);
  for (sql::TextField& field : fields) {
    const std::optional<std::size_t> position = reading.csv ? positions.find(field.name) : 0;
    scan.values.push_back(position ? fmt::format("__field{}", reading.fields.size()) : "NULL");
    if (position) {
      field.position = *position;
      reading.fields.push_back(std::move(field));
    }
  }
  scan.arguments = ", reading := " + quote_text(reading.encode());
  return scan;
}

TextLayout TextFormat::layout_of(const Part& part) const {
  const std::lock_guard lock(mutex_);
  if (const auto known = layouts_.find(part.name);
      known != layouts_.end() && known->second.first == part.signature) {
    return known->second.second;
  }
  for (std::size_t size = kShortestHead; size <= kLongestHead; size *= 4) {
    const auto [text, compressed] = sql::read_start(database_, part.name, size, options_.encoding);
    check_encoding(part.name, text, options_.encoding);
    const std::size_t mark = text.size() - without_byte_order_mark(text).size();
    if (auto layout = read_layout(part.name, {text.substr(mark), text.size() < size})) {
      check_width(part.name, layout->names.size());
      layout->reading.encoding = options_.encoding;
      layout->reading.compressed = compressed;
      layout->reading.start += mark;
      layout->reading.null_string = options_.null_string;
      layouts_[part.name] = {part.signature, *layout};
      return *layout;
    }
  }
  throw UserError(
      ErrorCode::kBadSource,
      "{}: its first rows take more than {}. Check that every quote is closed and that it is a table.",
      part.name, format_size(kLongestHead));
}

std::string TextFormat::layout(const Part& part) const {
  const TextLayout layout = layout_of(part);
  return layout.reading.encode() + list_sql(layout.names);
}

TableSchema TextFormat::inspect(std::span<const Part> parts, Control& control) const {
  std::vector<std::vector<Part>> groups;
  std::map<std::string, std::size_t> group_of;
  for (const Part& part : parts) {
    control.check();
    const std::size_t group = group_of.try_emplace(layout(part), groups.size()).first->second;
    groups.resize(group_of.size());
    groups[group].push_back(part);
  }
  const std::vector<TimePattern> patterns = date_patterns(options_);
  TableSchema schema;
  std::vector<Profile> profiles;
  std::vector<std::string> names;
  Positions positions;
  std::set<std::string> unnamed;
  bool semicolons = false;
  for (const std::vector<Part>& group : groups) {
    TextLayout layout = layout_of(group.front());
    const Positions shown(layout.names);
    layout.names = all_names(group, layout, control);
    check_width(group.front().name, layout.names.size());
    if (layout.names.empty()) {
      continue;
    }
    const std::size_t known = names.size();
    std::ranges::copy_if(layout.names, std::back_inserter(names),
                         [&](const auto& name) { return positions.add(name); });
    if (known != 0 && names.size() == known + layout.names.size()) {
      throw UserError(ErrorCode::kBadSource,
                      "{} has none of the columns of {}. Give it the same header, or narrow the table's "
                      "'path' with a glob.",
                      group.front().name, parts.front().name);
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      if ((known != 0 && index >= known) || !shown.find(names[index])) {
        schema.reading[reading::kNullable + names[index]];
      }
    }
    if (!layout.named) {
      schema.reading[reading::kNoHeader] = join(names, "\n");
    }
    semicolons = semicolons || (layout.reading.csv && layout.reading.csv->dialect.delimiter == ";");
    for (std::size_t index = 0; index < layout.names.size() && !is_json(); ++index) {
      if (layout.names[index] == default_name(index) && (layout.named || index + 1 == layout.names.size())) {
        unnamed.insert(layout.names[index]);
      }
    }
    std::vector<sql::TextField> fields;
    std::ranges::transform(names, std::back_inserter(fields),
                           [](const auto& name) { return sql::TextField{name}; });
    profiles.resize(names.size(), Profile(patterns));
    profile_rows(database_, scan_of(layout, std::move(fields), sql::JsonText::kQuoted), group,
                 {names, patterns, options_, is_json()}, profiles, control);
  }
  if (names.empty()) {
    throw UserError(ErrorCode::kBadSource, "{} has no columns. Correct the file, or the table's 'path'.",
                    parts.front().name);
  }
  drop_blank_columns(names, profiles, unnamed, options_);
  for (const std::string& name : names) {
    schema.columns.push_back({name});
  }
  settle_types(profiles, table_mark(profiles, semicolons), options_, schema);
  return schema;
}

Scan TextFormat::scan(const Part& part, const std::vector<ColumnDefinition>& columns,
                      const TableSchema& schema) const {
  const TextLayout layout = layout_of(part);
  const Positions shown(layout.names);
  // JSON may leave a NULL out, so there a missing column is suspect only beside an unknown one.
  const auto is_shown = [&](const ColumnDefinition& column) { return shown.find(column.name).has_value(); };
  const bool complete =
      !layout.names.empty() &&
      !(is_json() && std::cmp_equal(std::ranges::count_if(schema.columns, is_shown), layout.names.size()));
  std::vector<sql::TextField> fields;
  for (const ColumnDefinition& column : columns) {
    if (complete && !is_shown(column) && !schema.reading.contains(reading::kNullable + column.name)) {
      throw UserError(ErrorCode::kBadSource, "{}", describe_missing(part.name, column.name));
    }
    const Type type = column.type == "VARCHAR" ? Type{} : sql::parse_type(column.type).type;
    fields.push_back(has_text_form(type)
                         ? sql::TextField{column.name, 0, type, spelling_of(column.name, options_, schema)}
                         : sql::TextField{column.name});
  }
  Scan scan = scan_of(layout, fields);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    std::string& value = scan.values[index];
    if (value == "NULL" || (!has_text_form(fields[index].type) && columns[index].type != "VARCHAR")) {
      value = fmt::format("CAST({} AS {})", value, columns[index].type);
    }
  }
  return scan;
}

}  // namespace cubit::source
