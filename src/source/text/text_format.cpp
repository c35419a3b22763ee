#include "source/text/text_format.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "source/text/profiler.hpp"

namespace cubit::source {
namespace {

constexpr std::size_t kShortestHead = 16 << 10;
constexpr std::size_t kLongestHead = 16 << 20;
constexpr std::size_t kMaxColumns = 10'000;

Head read_head(sql::Database& database, const std::string& path, sql::Compression compression,
               std::size_t size, const std::string& encoding) {
  const std::string bytes = sql::read_start(database, path, compression, size);
  Head head{encoding == "utf-8" ? bytes : to_utf8(bytes, encoding == "utf-16" ? "UTF-16LE" : encoding),
            bytes.size() < size};
  head.had_mark = head.text.starts_with("\xEF\xBB\xBF");
  head.text.erase(0, head.had_mark ? 3 : 0);
  if (head.text.substr(0, head.text.find('\n')).find('\0') != std::string::npos ||
      bytes.starts_with("\xFE\xFF") || (encoding != "utf-16" && bytes.starts_with("\xFF\xFE"))) {
    throw UserError(
        ErrorCode::kBadSource,
        "{} is not {} text. Save it as UTF-8, or set the table's 'encoding' (utf-16 is little-endian).", path,
        encoding);
  }
  return head;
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
    if (verdict.dates != nullptr) {
      schema.reading[reading::kDates + column.name] = verdict.dates->text();
    }
  }
}

bool has_name(std::span<const std::string> names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& known) { return same_name(known, name); });
}

void check_width(const std::string& path, std::size_t columns) {
  if (columns > kMaxColumns) {
    throw UserError(ErrorCode::kLimitExceeded, "{} brings its table to {} columns; the limit is {}.", path,
                    with_commas(columns), with_commas(kMaxColumns));
  }
}

}  // namespace

TextLayout TextFormat::layout_of(const Part& part) const {
  const std::lock_guard lock(mutex_);
  if (const auto known = layouts_.find(part.name);
      known != layouts_.end() && known->second.first == part.signature) {
    return known->second.second;
  }
  const sql::Compression compression = detect_compression(database_, part.name);
  for (std::size_t size = kShortestHead; size <= kLongestHead; size *= 4) {
    if (auto layout =
            read_layout(part.name, read_head(database_, part.name, compression, size, options_.encoding))) {
      check_width(part.name, layout->names.size());
      layout->arguments += compression == sql::Compression::kGzip   ? ", compression := 'gzip'"
                           : compression == sql::Compression::kZstd ? ", compression := 'zstd'"
                                                                    : ", compression := 'uncompressed'";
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
  return layout.arguments + list_sql(layout.names) + (layout.spaced ? " " : "");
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
  bool semicolons = false;
  for (const std::vector<Part>& group : groups) {
    TextLayout layout = layout_of(group.front());
    const std::vector<std::string> shown = layout.names;
    layout.names = all_names(group, layout, control);
    check_width(group.front().name, layout.names.size());
    if (layout.names.empty()) {
      continue;
    }
    const std::size_t known = names.size();
    std::ranges::copy_if(layout.names, std::back_inserter(names),
                         [&](const auto& name) { return !has_name(names, name); });
    if (known != 0 && names.size() == known + layout.names.size()) {
      throw UserError(ErrorCode::kBadSource,
                      "{} has none of the columns of {}. Give it the same header, or narrow the table's "
                      "'path' with a glob.",
                      group.front().name, parts.front().name);
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      if ((known != 0 && index >= known) || !has_name(shown, names[index])) {
        schema.reading[reading::kNullable + names[index]];
      }
    }
    if (!layout.named) {
      schema.reading[reading::kNoHeader] = join(names, "\n");
    }
    semicolons = semicolons || layout.semicolons;

    profiles.resize(names.size(), Profile(patterns));
    profile_rows(database_, texts(layout, names, true), group, {names, patterns, options_, is_json()},
                 profiles, control);
  }
  if (names.empty()) {
    throw UserError(ErrorCode::kBadSource, "{} has no columns. Correct the file, or the table's 'path'.",
                    parts.front().name);
  }
  for (const std::string& name : names) {
    schema.columns.push_back({name});
  }
  settle_types(profiles, table_mark(profiles, semicolons), options_, schema);
  return schema;
}

Scan TextFormat::scan(const Part& part, const std::vector<ColumnDefinition>& columns,
                      const TableSchema& schema) const {
  const TextLayout layout = layout_of(part);
  // JSON may leave a NULL out, so there a missing column is suspect only beside an unknown one.
  const auto is_known = [&](const std::string& name) { return find_column(schema.columns, name) != nullptr; };
  const bool complete = !layout.names.empty() && !(is_json() && std::ranges::all_of(layout.names, is_known));
  std::vector<std::string> names;
  for (const ColumnDefinition& column : columns) {
    if (complete && !has_name(layout.names, column.name) &&
        !schema.reading.contains(reading::kNullable + column.name)) {
      throw UserError(ErrorCode::kBadSource, "{}", describe_missing(part.name, column.name));
    }
    names.push_back(column.name);
  }
  Scan scan = texts(layout, names, false);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    std::string& value = scan.values[index];
    value =
        value == "NULL" ? "NULL::" + columns[index].type : from_text(value, columns[index], options_, schema);
  }
  return scan;
}

}  // namespace cubit::source
