#include "model/kylin/models.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "model/dialect.hpp"
#include "model/kylin/tables.hpp"

namespace cubit::kylin {
namespace {

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string quoted_if_needed(const std::string& name) {
  const bool is_plain = !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
                        std::ranges::all_of(name, is_name_letter);
  return is_plain ? name : quote_name(name);
}

/// The words that cannot start a column's name. After a dot, any word can stand.
bool is_reserved(const std::string& word) {
  constexpr std::string_view kWords =
      " ALL AND ANY ARRAY AS ASC ASYMMETRIC AT AUTHORIZATION BINARY BOTH BY CASE CAST CHECK COLLATE COLUMN "
      "CONSTRAINT CREATE CROSS DEFAULT DESC DESCRIBE DISTINCT ELSE END EXCEPT FALSE FETCH FOR FOREIGN "
      "FROM FULL GROUP HAVING IN INNER INTERSECT INTO IS JOIN LATERAL LEADING LEFT LIKE LIMIT NATURAL NOT "
      "NULL OFFSET ON ONLY OR ORDER OUTER OVERLAPS PRIMARY REFERENCES RIGHT SELECT SIMILAR SOME SYMMETRIC "
      "TABLE TABLESAMPLE THEN TO TRAILING TRUE UNION UNIQUE USING WHEN WHERE WINDOW WITH ";
  return kWords.find(' ' + word + ' ') != std::string_view::npos;
}

std::vector<Json> joins_of(const Json& model) {
  std::vector<Json> joins = model["lookups"].items();
  std::ranges::copy(model["join_tables"].items(), std::back_inserter(joins));
  return joins;
}

/// Kylin keeps names in upper case, but a table that was defined in YAML keeps its own spelling.
std::string alias_of(const TableDefinition& table, const Json& alias) {
  return table.name.text == with_database(table.name.text) ? alias.name() : alias.text();
}

Model::Node node_of(const TableDefinition& table, const Json& alias, bool is_fact) {
  return {alias.empty() ? std::string(without_schema(table.name.text)) : alias_of(table, alias),
          table.name.text, table.declared, is_fact};
}

/// The column of a primary key, which is the joined table's whatever comes before it.
std::string key_name(const std::string& key, const std::string& alias) {
  const bool has_alias = same_name(key.substr(0, alias.size() + 1), alias + '.');
  return key.substr(has_alias ? alias.size() + 1 : key.rfind('.') + 1);
}

/// Removes the string or quoted name that `text` starts with, and returns its contents, as Hive reads them.
std::string take_quoted(std::string_view& text) {
  std::string contents;
  const char quote = text.front();
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (text[at] == quote && next != quote) {
      text.remove_prefix(at + 1);
      return contents;
    }
    if (text[at] == '\\' && next != quote && next != '\\') {
      throw fault("Its filter_condition has the escape \\{}. Write the character itself.", next);
    }
    at += text[at] == quote || text[at] == '\\' ? 1 : 0;
    contents += text[at];
  }
  throw fault("Its filter_condition has a quote that is not closed.");
}

}  // namespace

Labels labels_of(const Json& entity) {
  return {.description = entity["description"].text(), .owner = entity["owner"].text()};
}

std::vector<std::string> tables_of(const Json& model) {
  std::vector<std::string> tables = {with_database(model["fact_table"].name())};
  for (const Json& join : joins_of(model)) {
    tables.push_back(with_database(join["table"].name()));
  }
  return tables;
}

Model::Model(const Json& model, const FindTable& find_table, const Notes& notes) {
  const std::vector<std::string> tables = tables_of(model);
  const std::vector<Json> joins = joins_of(model);
  nodes_.push_back(node_of(find_table(tables.front()), model["fact_table_alias"], true));
  nodes_.front().is_stream = find_table(tables.front()).options.contains("topic");
  for (const Json& join : joins) {
    nodes_.push_back(
        node_of(find_table(tables[nodes_.size()]), join["alias"], join["kind"].name() == "FACT"));
  }
  definition_ = {.name = {model["name"].text()}, .fact = {nodes_.front().table}};
  for (std::size_t node = 1; node < nodes_.size(); ++node) {
    definition_.joins.push_back(read_join(node, joins[node - 1]["join"]));
  }
  if (const std::string filter = model["filter_condition"].text();
      filter.find_first_not_of(" \t\r\n") != std::string::npos) {
    definition_.filter = Text{read_filter(filter)};
  }
  definition_.partition = read_partition(model["partition_desc"], notes);
}

std::size_t Model::find_node(const std::string& name) const {
  const auto has_alias = [&](const Node& node) { return same_name(node.alias, name); };
  if (const auto aliased = std::ranges::find_if(nodes_, has_alias); aliased != nodes_.end()) {
    return static_cast<std::size_t>(aliased - nodes_.begin());
  }
  const auto is_named = [&](const Node& node) {
    return same_name(with_database(node.table), name) || same_name(without_schema(node.table), name);
  };
  if (const auto uses = std::ranges::count_if(nodes_, is_named); uses != 1) {
    throw uses == 0 ? fault("Model {} has no table {}.", definition_.name.text, name)
                    : fault("Model {} uses {} twice. Name it by an alias.", definition_.name.text, name);
  }
  return static_cast<std::size_t>(std::ranges::find_if(nodes_, is_named) - nodes_.begin());
}

const ColumnDefinition* Model::column_of(std::size_t node, const std::string& name) const {
  const auto found = std::ranges::find_if(
      nodes_[node].columns, [&](const ColumnDefinition& column) { return same_name(column.name, name); });
  return found == nodes_[node].columns.end() ? nullptr : &*found;
}

ModelColumn Model::find_column(const std::string& reference, std::size_t first) const {
  std::size_t dot = reference.rfind('.');
  for (std::size_t node = 0; node < nodes_.size(); ++node) {  // The column's own name may have dots.
    const std::size_t length = nodes_[node].alias.size();
    if (same_name(reference.substr(0, length + 1), nodes_[node].alias + '.') &&
        column_of(node, reference.substr(length + 1)) != nullptr) {
      dot = length;
    }
  }
  if (column_of(first, reference) != nullptr) {
    dot = std::string::npos;
  }
  const std::string name = reference.substr(dot + 1);
  std::vector<std::size_t> searched = {dot == std::string::npos ? first
                                                                : find_node(reference.substr(0, dot))};
  for (const bool is_fact : {true, false}) {
    for (std::size_t node = 0; dot == std::string::npos && node < nodes_.size(); ++node) {
      if (nodes_[node].is_fact == is_fact) {
        searched.push_back(node);
      }
    }
  }
  std::vector<std::string> known;
  for (const std::size_t node : searched) {
    if (const ColumnDefinition* column = column_of(node, name)) {
      return {node, column->name};
    }
    std::ranges::transform(nodes_[node].columns, std::back_inserter(known), &ColumnDefinition::name);
  }
  throw fault("Model {} has no column '{}'.{}", definition_.name.text, reference, suggestion(name, known));
}

/// A model's fact table always goes by its own name.
std::string Model::alias_sql(std::size_t node) const {
  const std::string alias(node == 0 ? without_schema(nodes_[0].table) : nodes_[node].alias);
  return is_reserved(alias) ? quote_name(alias) : quoted_if_needed(alias);
}

std::string Model::sql(const ModelColumn& column) const {
  return column.is_sql ? column.name : alias_sql(column.node) + '.' + quoted_if_needed(column.name);
}

std::string Model::equalities(std::size_t node, const Json& join) {
  Node& joined = nodes_[node];
  const std::vector<Json> primary = join["primary_key"].items();
  const std::vector<Json> foreign = join["foreign_key"].items();
  if (primary.empty() || primary.size() != foreign.size()) {
    throw fault("The join of {} needs a primary_key and a foreign_key of equal length.", joined.alias);
  }
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < primary.size(); ++index) {
    const std::string key = primary[index].name();
    joined.primary_key.push_back(find_column(joined.alias + '.' + key_name(key, joined.alias), node));
    joined.foreign_key.push_back(find_column(foreign[index].name()));
    parts.push_back(sql(joined.foreign_key.back()) + " = " + sql(joined.primary_key.back()));
  }
  return cubit::join(parts, " AND ");
}

JoinDefinition Model::read_join(std::size_t node, const Json& join) {
  const Node& joined = nodes_[node];
  const std::string type = join["type"].name();
  if (type != "INNER" && type != "LEFT") {
    throw fault("The join of {} has the type '{}'; it must be inner or left.", joined.alias,
                join["type"].text());
  }
  return {.table = {joined.table},
          .alias = joined.alias,
          .inner = type == "INNER",
          .condition = {join["condition"].empty() ? equalities(node, join) : join["condition"].text()},
          .one_to_many = joined.is_fact};
}

std::optional<PartitionDefinition> Model::read_partition(const Json& partition, const Notes& notes) const {
  if (partition["partition_date_column"].empty()) {
    return std::nullopt;
  }
  const auto without = [&](std::string_view reason) {
    notes.add(Note::Kind::kIgnored, "Its partition, which {}. Its cubes are built whole.", reason);
    return std::nullopt;
  };
  if (const std::string builder = partition["partition_condition_builder"].text();
      !builder.empty() && !builder.ends_with("DefaultPartitionConditionBuilder")) {
    return without("has a condition builder of its own");
  }
  const bool has_time = !partition["partition_time_column"].empty();
  const ModelColumn date = find_column(partition["partition_date_column"].name());
  const ModelColumn time = has_time ? find_column(partition["partition_time_column"].name()) : date;
  if (date.node != 0 || time.node != 0) {
    return without("is not on the fact table");
  }
  const auto format_of = [&](const ModelColumn& column, const char* key, const char* usual) {
    const std::string& type = column_of(0, column.name)->type;
    const bool is_spelled = type == "VARCHAR" || type.find("INT") != std::string::npos;
    return is_spelled ? std::optional(Text{partition[key].empty() ? usual : partition[key].text()})
                      : std::nullopt;
  };
  PartitionDefinition read{{date.name}, format_of(date, "partition_date_format", "yyyy-MM-dd")};
  const std::string& type = column_of(0, date.name)->type;
  if (type != "VARCHAR" && read.format && !std::ranges::all_of(read.format->text, is_name_letter)) {
    if (type != "BIGINT") {
      return without("has an integer column, but a format that is not all digits");
    }
    read.format = Text{"epoch_millis"};
  } else if (time != date && type != "TIMESTAMP") {
    read.time_column = Text{time.name};
    read.time_format = format_of(time, "partition_time_format", "HH:mm:ss");
  }
  return read;
}

/// Kylin hands the filter to Hive, where double quotes make a string and a quotient keeps its fraction.
std::string Model::read_filter(std::string_view filter) const {
  if (filter.find("${") != std::string_view::npos) {
    throw fault(
        "Its filter_condition uses a segment's bounds, so its rows would depend on how it is built. "
        "Remove ${{START_DATE}} and ${{END_DATE}}; the partition column already selects the range.");
  }
  std::string sql;
  while (!filter.empty()) {
    const char first = filter.front();
    if (first == '\'' || first == '"') {
      sql += quote_text(take_quoted(filter));
    } else if (first == '`' || is_name_letter(first)) {
      const std::string_view word(filter.begin(), std::ranges::find_if_not(filter, is_name_letter));
      const std::string name = first == '`' ? take_quoted(filter) : std::string(word);
      filter.remove_prefix(word.size());
      const bool is_root = filter.starts_with('.') && same_name(name, nodes_[0].alias);
      sql += is_root ? alias_sql(0) : first == '`' ? quote_name(name) : name;
    } else {
      sql +=
          first == '/' && !filter.starts_with("/*") && !sql.ends_with('*') ? "* 1.0 /" : std::string{first};
      filter.remove_prefix(1);
    }
  }
  return sql;
}

}  // namespace cubit::kylin
