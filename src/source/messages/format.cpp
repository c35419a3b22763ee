#include "source/messages/format.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>
#include "base/file_system.hpp"
#include "base/text.hpp"
#include "model/mistake.hpp"
#include "source/files/options.hpp"
#include "source/messages/avro.hpp"
#include "source/messages/parser.hpp"
#include "sql/files.hpp"

namespace cubit::source {
namespace {

using With = FilledColumn::With;

/// In the order of FilledColumn::With.
constexpr auto kFilledNames = std::to_array<std::string_view>(
    {"minute_start", "hour_start", "day_start", "week_start", "month_start", "quarter_start", "year_start",
     "_timestamp", "_partition", "_offset", "_key"});

const Text* find_option(const TableDefinition& table, const std::string& key) {
  const auto found =
      std::ranges::find_if(table.options, [&](const auto& option) { return same_name(option.first, key); });
  return found == table.options.end() ? nullptr : &found->second;
}

std::string option_or(const TableDefinition& table, const std::string& key, const std::string& otherwise) {
  const Text* option = find_option(table, key);
  return option != nullptr ? option->text : otherwise;
}

ParserKind parser_of(const TableDefinition& table) {
  const Text* named = find_option(table, "parser");
  const auto kind = named != nullptr
                        ? ParserKind(parse_choice(*named, "parser", {"json", "delimited", "avro", "plugin"}))
                    : table.options.contains("plugin") ? ParserKind::kPlugin
                                                       : ParserKind::kJson;
  const std::map<std::string, std::pair<ParserKind, const char*>> owners = {
      {"delimiter", {ParserKind::kDelimited, "delimited"}},
      {"quote", {ParserKind::kDelimited, "delimited"}},
      {"null_string", {ParserKind::kDelimited, "delimited"}},
      {"fields", {ParserKind::kDelimited, "delimited"}},
      {"schema", {ParserKind::kAvro, "avro"}},
      {"schemas", {ParserKind::kAvro, "avro"}},
      {"plugin", {ParserKind::kPlugin, "plugin"}},
      {"config", {ParserKind::kPlugin, "plugin"}}};
  for (const auto& [key, value] : table.options) {
    if (const auto owner = owners.find(key.substr(0, key.find('.')));
        owner != owners.end() && owner->second.first != kind) {
      throw mistake(value, "'{}' needs 'parser: {}'.", owner->first, owner->second.second);
    }
  }
  if (kind == ParserKind::kPlugin && !table.options.contains("plugin")) {
    throw mistake(table.name, "Table '{}' needs 'plugin', the path of the shared library.", table.name.text);
  }
  return kind;
}

std::optional<With> filled_with(const ColumnDefinition& column, Type type, const TableDefinition& table) {
  const auto* found = std::ranges::find(kFilledNames, lower_case(column.name));
  if (found == kFilledNames.end() || find_option(table, "paths." + column.name) != nullptr) {
    return std::nullopt;
  }
  const auto with = With(found - kFilledNames.begin());
  if (with <= With::kTimestamp && !holds_times(type)) {
    throw mistake(
        table.name,
        "Column '{0}' of table '{1}' is filled with a time, so make it a TIMESTAMP or a DATE. To read "
        "a field of that name, add 'paths: {{{0}: {0}}}'.",
        column.name, table.name.text);
  }
  return with;
}

/// "user|first_name" as "user_first_name".
std::string flattened(std::string_view path, const std::string& separator) {
  return boost::replace_all_copy(lower_case(path), "|", separator);
}

TimeFormat time_format_at(const Text* option) {
  return option == nullptr ? TimeFormat()
                           : parse_at(*option, [](const std::string& text) { return TimeFormat(text); });
}

void check_named_columns(const TableDefinition& table, const std::vector<ColumnDefinition>& columns) {
  for (const auto& [key, value] : table.options) {
    const std::string name = key.substr(key.find('.') + 1);
    if ((key.starts_with("paths.") || key.starts_with("formats.")) && !columns.empty() &&
        find_column(columns, name) == nullptr) {
      throw mistake(value, "Table '{}' has no column '{}'. Add it to 'columns'.", table.name.text, name);
    }
  }
}

void add_columns(const TableDefinition& table, MessageFormat& format) {
  for (ColumnDefinition& column : format.columns) {
    const std::size_t index = format.types.size();
    const Type type = sql::parse_type(column.type).type;
    format.types.push_back(has_text_form(type) || type.id == TypeId::kBlob ? type : Type{TypeId::kVarchar});
    if (const std::optional<With> with = filled_with(column, type, table)) {
      format.filled.push_back({*with, index});
      continue;
    }
    std::string name = flattened(option_or(table, "paths." + column.name, column.name), format.separator);
    if (std::ranges::count(format.fields, name, &Field::name) > 0) {
      throw mistake(table.name, "Two columns of table '{}' read the field '{}'. Copy it in a 'transform'.",
                    table.name.text, name);
    }
    format.fields.push_back(
        {std::move(name), index, time_format_at(find_option(table, "formats." + column.name))});
  }
}

void add_time_field(const TableDefinition& table, MessageFormat& format) {
  const Text* named = find_option(table, "timestamp");
  const Text* spelling = find_option(table, "timestamp_format");
  if (named == nullptr) {
    if (spelling != nullptr) {
      throw mistake(*spelling, "'timestamp_format' needs 'timestamp', the field that has the event time.");
    }
    return;
  }
  const std::string name = flattened(option_or(table, "paths." + named->text, named->text), format.separator);
  format.time_field = std::ranges::find(format.fields, name, &Field::name) - format.fields.begin();
  if (*format.time_field == format.fields.size()) {
    if (format.parser == ParserKind::kDelimited && !format.columns.empty() &&
        std::ranges::count(format.positions, name) == 0) {
      throw mistake(*named, "'{}' is in neither 'columns' nor 'fields', so its position is unknown.", name);
    }
    format.fields.push_back({name});
  }
  if (spelling != nullptr) {
    format.fields[*format.time_field].time_format = time_format_at(spelling);
  }
}

void read_delimiters(const TableDefinition& table, MessageFormat& format) {
  TableDefinition as_files = table;
  as_files.options.erase("timestamp_format");  // That of files takes only patterns.
  const Options options(as_files);
  format.delimiters = {options.delimiter.value_or(","), options.quote, options.null_string};
  const std::string names = lower_case(option_or(table, "fields", ""));
  split_delimited(names, {}, [&](std::span<const FieldValue> values) {
    for (const FieldValue& value : values) {
      format.positions.emplace_back(trimmed({value.as.text, value.size}));
    }
  });
}

void check_positions(const TableDefinition& table, const MessageFormat& format) {
  for (const Field& field : format.fields) {
    if (!format.positions.empty() && std::ranges::count(format.positions, field.name) != 1) {
      throw mistake(table.options.at("fields"), "'fields' must name '{}' once.{}", field.name,
                    suggestion(field.name, format.positions));
    }
  }
}

}  // namespace

std::vector<ColumnDefinition> declared_columns(const TableDefinition& table) {
  return Options({.name = table.name, .declared = table.declared}).declared;
}

std::vector<ColumnDefinition> derived_time_columns() {
  std::vector<ColumnDefinition> columns;
  for (const std::string_view name : std::span(kFilledNames).first(std::size_t(With::kTimestamp))) {
    columns.push_back({std::string(name), With(columns.size()) < With::kDayStart ? "TIMESTAMP" : "DATE"});
  }
  return columns;
}

MessageFormat::MessageFormat(const TableDefinition& table, std::vector<ColumnDefinition> message_columns,
                             const std::map<std::string, std::string>& avro_schemas)
    : columns(std::move(message_columns)),
      parser(parser_of(table)),
      separator(option_or(table, "separator", "_")),
      plugin(option_or(table, "plugin", "")),
      config(option_or(table, "config", "")) {
  if (separator.empty()) {
    throw mistake(table.options.at("separator"), "'separator' must not be empty.");
  }
  if (parser == ParserKind::kDelimited) {
    read_delimiters(table, *this);
  } else if (parser == ParserKind::kAvro) {
    avro = parse_at(table.name, [&](const auto&) { return std::make_shared<AvroSchemas>(avro_schemas); });
  }
  check_named_columns(table, columns);
  add_columns(table, *this);
  add_time_field(table, *this);
  check_positions(table, *this);
}

std::unique_ptr<Parser> MessageFormat::make_parser() const {
  constexpr std::array kMakers = {make_json_parser, make_delimited_parser, make_avro_parser,
                                  make_plugin_parser};
  return kMakers[static_cast<std::size_t>(parser)](*this);
}

std::map<std::string, std::string> read_avro_schemas(const TableDefinition& table) {
  std::map<std::string, std::string> schemas;
  for (const auto& [key, value] : table.options) {
    if (key == "schema" || key.starts_with("schemas.")) {
      const std::string id = key == "schema" ? "" : key.substr(key.find('.') + 1);
      schemas[id] = !value.text.starts_with('/') ? value.text : parse_at(value, [](const std::string& path) {
        const auto file = local_file_system().map(path);
        return std::string(as_text(file->bytes()));
      });
    }
  }
  return schemas;
}

}  // namespace cubit::source
