#include "source/databases/remote_table.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "source/browser.hpp"
#include "sql/files.hpp"

namespace cubit::source::databases {
namespace {

constexpr std::uint8_t kMostDigits = 38;

const Text& remote_name(const TableDefinition& table) {
  const auto name = table.options.find("name");
  return name == table.options.end() ? table.name : name->second;
}

/// How well `written` names `entry`; 0 if it does not. Kylin calls the default schema DEFAULT.
int fitness(const std::string& written, const CatalogEntry& entry) {
  const std::string qualified = entry.schema + '.' + entry.name;
  if (same_name(written, qualified)) {
    return written == qualified ? 6 : 5;
  }
  if (same_name(written, entry.name)) {
    return (entry.is_default ? 3 : 1) + (written == entry.name ? 1 : 0);
  }
  return entry.is_default && same_name(written, "default." + entry.name) ? 1 : 0;
}

CatalogEntry find_table(View& view, const Text& written, Control& control) {
  std::vector<CatalogEntry> entries = list_tables(view, control);
  const auto fit = [&](const CatalogEntry& entry) { return fitness(written.text, entry); };
  std::ranges::stable_sort(entries, std::greater(), fit);
  if (entries.empty() || fit(entries[0]) == 0) {
    std::vector<std::string> names;
    std::ranges::transform(entries, std::back_inserter(names), [](const CatalogEntry& entry) {
      return entry.is_default ? entry.name : entry.schema + '.' + entry.name;
    });
    throw UserError(ErrorCode::kBadSource, "{}Source '{}' has no table '{}' that its user may read.{}",
                    written.where(), view.endpoint().name(), written.text, suggestion(written.text, names));
  }
  if (entries.size() > 1 && fit(entries[1]) == fit(entries[0])) {
    throw mistake(written,
                  "In source '{}', '{}' may be {}.{} or {}.{}. Give one of those as the table's 'name'.",
                  view.endpoint().name(), written.text, entries[0].schema, entries[0].name, entries[1].schema,
                  entries[1].name);
  }
  return entries[0];
}

RemoteTable describe(View& view, const std::string& schema, const std::string& name, Control& control) {
  const DatabaseDialect& dialect = view.dialect();
  const std::vector<Column> rows = view.ask(dialect.columns_query, {{"schema", schema}, {"table", name}},
                                            {{"column_name", TypeId::kVarchar},
                                             {"type_name", TypeId::kVarchar},
                                             {"ordinal", TypeId::kInteger},
                                             {"is_key", TypeId::kInteger}},
                                            control);
  std::vector<std::size_t> order(rows.front().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) { return rows[2].values<std::int64_t>()[row]; });
  RemoteTable table{schema, name, dialect.quoted(schema) + '.' + dialect.quoted(name)};
  for (const std::size_t row : order) {
    const std::string type = text_at(rows[1], row);
    const std::optional<TypeRule> rule = dialect.rule_for(type);
    if (!rule) {
      throw view.failure(fmt::format("The {} dialect has no rule for {}, the type of column '{}' of {}.",
                                     dialect.name, type, text_at(rows[0], row), name));
    }
    table.columns.push_back({.name = text_at(rows[0], row),
                             .database_type = type,
                             .rule = *rule,
                             .type = sql::parse_type(rule->type).type,
                             .is_key = rows[3].values<std::int64_t>()[row] != 0});
  }
  if (table.columns.empty()) {
    throw view.failure(fmt::format("Table {}.{} is gone, or its user may no longer read it.", schema, name));
  }
  return table;
}

const ColumnDefinition* find_declared(const TableDefinition& table, const std::string& column) {
  const auto found =
      std::ranges::find_if(table.declared, [&](const auto& one) { return same_name(one.name, column); });
  return found == table.declared.end() ? nullptr : &*found;
}

/// A decimal without a scale of its own takes the greatest that its values have now.
Type natural_type(View& view, const RemoteTable& table, const RemoteColumn& column, Control& control) {
  if (column.rule.scale.empty()) {
    return column.type;
  }
  const Output greatest{fmt::format("MAX({})", fill(column.rule.scale, view.dialect().quoted(column.name))),
                        {TypeId::kInteger}};
  const Column scale = std::move(view.ask({{greatest}, table.sql}, control).front());
  if (scale.is_null(0)) {
    return column.type;
  }
  return {
      TypeId::kDecimal, kMostDigits,
      static_cast<std::uint8_t>(std::min<std::int64_t>(scale.values<std::int64_t>().front(), kMostDigits))};
}

std::string declared_type(const TableDefinition& table, const ColumnDefinition& column) {
  const sql::NamedType named = parse_at({column.type, table.name.file, table.name.line}, sql::parse_type);
  if (named.type.id == TypeId::kOther) {
    throw mistake(table.name, "Column '{}' of a database cannot be read as {}. Declare it as VARCHAR.",
                  column.name, column.type);
  }
  return named.name;
}

void check_names(const TableDefinition& table, const RemoteTable& remote) {
  std::vector<std::string> names;
  std::ranges::transform(remote.columns, std::back_inserter(names), &RemoteColumn::name);
  for (const ColumnDefinition& column : table.declared) {
    if (remote.find(column.name) == nullptr) {
      throw mistake(table.name, "'columns' names '{}', but {}.{} has no such column.{}", column.name,
                    remote.schema, remote.name, suggestion(column.name, names));
    }
  }
  if (const auto split = table.options.find("split_by"); split != table.options.end()) {
    const RemoteColumn* column = remote.find(split->second.text);
    if (column == nullptr || !column->type.is_integer()) {
      throw mistake(split->second, "'split_by' needs an integer column of {}.{}.{}", remote.schema,
                    remote.name, column == nullptr ? suggestion(split->second.text, names) : "");
    }
  }
}

}  // namespace

const RemoteColumn* RemoteTable::find(std::string_view column) const {
  auto found = std::ranges::find(columns, column, &RemoteColumn::name);
  if (found == columns.end()) {
    found =
        std::ranges::find_if(columns, [&](const RemoteColumn& one) { return same_name(one.name, column); });
  }
  return found == columns.end() ? nullptr : &*found;
}

Output RemoteTable::output(const RemoteColumn& column, const DatabaseDialect& dialect) const {
  Output output{fill(column.rule.read, dialect.quoted(column.name)), column.type,
                fmt::format("'{}' of {}.{}", column.name, schema, name), column.declared};
  const std::string& longest = column.rule.longest;
  std::from_chars(longest.data(), longest.data() + longest.size(), output.longest);
  return output;
}

std::vector<CatalogEntry> list_tables(View& view, Control& control) {
  const std::vector<Column> rows = view.ask(view.dialect().tables_query, {},
                                            {{"schema_name", TypeId::kVarchar},
                                             {"table_name", TypeId::kVarchar},
                                             {"is_view", TypeId::kInteger},
                                             {"is_default", TypeId::kInteger}},
                                            control);
  std::vector<CatalogEntry> entries;
  entries.reserve(rows.front().size());
  for (std::size_t row = 0; row < rows.front().size(); ++row) {
    entries.push_back({text_at(rows[0], row), text_at(rows[1], row), rows[2].values<std::int64_t>()[row] != 0,
                       rows[3].values<std::int64_t>()[row] != 0});
  }
  std::ranges::sort(entries, {},
                    [](const CatalogEntry& entry) { return std::tie(entry.schema, entry.name); });
  return entries;
}

TableSchema inspect(View& view, const TableDefinition& table, Control& control) {
  const CatalogEntry entry = find_table(view, remote_name(table), control);
  const RemoteTable remote = describe(view, entry.schema, entry.name, control);
  check_names(table, remote);
  TableSchema schema{.reading = {{kSchemaKey, entry.schema}, {kTableKey, entry.name}}};
  for (const RemoteColumn& column : remote.columns) {
    const ColumnDefinition* declared = find_declared(table, column.name);
    schema.columns.push_back({column.name, declared != nullptr
                                               ? declared_type(table, *declared)
                                               : natural_type(view, remote, column, control).name()});
  }
  return schema;
}

RemoteTable open_table(View& view, const TableDefinition& table, const TableSchema& schema,
                       Control& control) {
  RemoteTable remote = describe(view, schema.reading.at(kSchemaKey), schema.reading.at(kTableKey), control);
  std::vector<std::string> changes;
  for (const ColumnDefinition& stored : schema.columns) {
    const RemoteColumn* found = remote.find(stored.name);
    if (found == nullptr) {
      changes.push_back(fmt::format("column '{}' is gone", stored.name));
      continue;
    }
    RemoteColumn& column = remote.columns[static_cast<std::size_t>(found - remote.columns.data())];
    const Type type = sql::parse_type(stored.type).type;
    const bool is_declared = find_declared(table, stored.name) != nullptr;
    if (!column.rule.scale.empty() && type.id == TypeId::kDecimal && type.precision == kMostDigits) {
      column.type = type;
    } else if (type != column.type && is_declared) {
      column.declared = type;
    } else if (type != column.type) {
      changes.push_back(fmt::format("column '{}' was {} and is now {} ({})", stored.name, stored.type,
                                    column.type.name(), column.database_type));
    }
  }
  if (!changes.empty()) {
    throw view.failure(
        fmt::format("Table {}.{} has changed: {}. Run 'cubit source sync {}' to take that over.",
                    remote.schema, remote.name, join(changes, "; "), view.endpoint().name()));
  }
  return remote;
}

}  // namespace cubit::source::databases
