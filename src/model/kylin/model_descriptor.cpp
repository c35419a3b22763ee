#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/dialect.hpp"
#include "model/kylin/descriptors.hpp"
#include "model/kylin/tables.hpp"
#include "model/stored_form.hpp"
#include "model/text/value.hpp"

namespace cubit::kylin {
namespace {

const JoinDefinition* find_join(const ModelDefinition& model, std::string_view alias) {
  const auto found = std::ranges::find_if(model.joins, [&](const JoinDefinition& join) {
    return same_name(join.alias, alias) || same_name(without_schema(join.alias), alias);
  });
  return found == model.joins.end() ? nullptr : &*found;
}

/// Whether a side of a join is a column, which the binder may have cast to the other side's type.
bool is_plain_key(const BoundModel& model, const BoundExpr& key, const Text& condition) {
  constexpr std::string_view kCast = "CAST(";
  std::string_view sql = key.sql;
  if (sql.starts_with(kCast) && condition.text.find_first_of("(:") == std::string::npos) {
    sql = sql.substr(kCast.size(), sql.rfind(" AS ") - kCast.size());
  }
  return plain_column(model, key, sql) != nullptr;
}

Descriptor describe_join(const ModelParts& model, const ModelNode& node) {
  const Text& condition = find_join(model.definition, node.alias)->condition;
  Descriptor join = {{"type", node.inner ? "inner" : "left"},
                     {"primary_key", Descriptor::array()},
                     {"foreign_key", Descriptor::array()}};
  for (const JoinKey& key : node.keys) {
    join["primary_key"].push_back(reference_to(model.bound, key.primary.columns.at(0)));
    join["foreign_key"].push_back(reference_to(model.bound, key.foreign.columns.at(0)));
    if (!is_plain_key(model.bound, key.primary, condition) ||
        !is_plain_key(model.bound, key.foreign, condition)) {
      join["condition"] = condition.text;
    }
  }
  return {{"table", with_database(node.table)},
          {"kind", node.one_to_many ? "FACT" : "LOOKUP"},
          {"alias", node.alias},
          {"join", std::move(join)}};
}

/// The reverse of Model::read_filter.
std::string hive_filter(std::string_view sql) {
  constexpr std::string_view kExactDivision = "* 1.0 /";
  std::string filter;
  char quote = 0;
  for (; !sql.empty(); sql.remove_prefix(1)) {
    if (quote == 0 && sql.starts_with(kExactDivision)) {
      sql.remove_prefix(kExactDivision.size() - 1);
    }
    const char letter = sql.front();
    if (quote == '"' && sql.starts_with("\"\"")) {
      sql.remove_prefix(1);
      filter += letter;
    } else if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
      quote = quote == 0 ? letter : '\0';
      filter += letter == '"' ? '`' : letter;
    } else {
      filter.append((quote != 0 && letter == '\\') || (quote == '"' && letter == '`') ? 2 : 1, letter);
    }
  }
  return filter;
}

Descriptor describe_partition(const ModelParts& model) {
  Descriptor described = {{"partition_date_column", nullptr},    {"partition_time_column", nullptr},
                          {"partition_date_start", 0},           {"partition_date_format", "yyyy-MM-dd"},
                          {"partition_time_format", "HH:mm:ss"}, {"partition_type", "APPEND"}};
  const auto describe = [&](const std::string& part, const Text& written, const std::optional<Text>& format,
                            const char* of_integers) {
    for (const ColumnDefinition& column : model.columns.front()) {
      const BoundExpr expr{.columns = {{0, column.name}}};
      if (plain_column(model.bound, expr, written.text) == nullptr) {
        continue;
      }
      described["partition_" + part + "_column"] = reference_to(model.bound, expr.columns.front());
      // With its usual format, Kylin takes a BIGINT for milliseconds.
      if (format ? format->text != "epoch_millis" : column.type.find("INT") != std::string::npos) {
        described["partition_" + part + "_format"] = format ? format->text : of_integers;
      }
    }
  };
  if (const auto& partition = model.definition.partition) {
    describe("date", partition->column, partition->format, "yyyyMMdd");
    if (partition->time_column) {
      describe("time", *partition->time_column, partition->time_format, "HHmmss");
    }
  }
  return described;
}

bool is_number(std::string_view datatype) {
  return datatype.find("int") != std::string_view::npos || datatype.starts_with("decimal") ||
         datatype == "float" || datatype == "double";
}

ModelDefinition read(const Json& descriptor, const Model::FindTable& find_table) {
  std::vector<Note> notes;
  ModelDefinition model = Model(descriptor, find_table, {notes, {}}).definition();
  if (!notes.empty()) {
    throw fault("cubit cannot use a part of the model: {} Remove it, or change it.", notes.front().text);
  }
  return model;
}

/// `was` is what the descriptor of `kept` reads as.
ModelDefinition changed(ModelDefinition kept, const ModelDefinition& was, ModelDefinition now) {
  if (!same_definition(ModelDefinition{.filter = was.filter}, ModelDefinition{.filter = now.filter})) {
    kept.filter = now.filter;
  }
  if (!same_definition(ModelDefinition{.partition = was.partition},
                       ModelDefinition{.partition = now.partition})) {
    kept.partition = now.partition;
  }
  for (JoinDefinition& join : now.joins) {
    const JoinDefinition* before = find_join(was, join.alias);
    const JoinDefinition* written = find_join(kept, join.alias);
    if (before == nullptr || written == nullptr) {
      continue;
    }
    if (same_definition(ModelDefinition{.joins = {*before}}, ModelDefinition{.joins = {join}})) {
      join = *written;
    }
    join.as_built = written->as_built;
  }
  kept.fact = now.fact;
  kept.joins = std::move(now.joins);
  return kept;
}

}  // namespace

std::string datatype_of(std::string_view sql_type) {
  static const std::map<std::string_view, std::string_view> kOthers = {
      {"UTINYINT", "smallint"},      {"USMALLINT", "integer"},
      {"UINTEGER", "bigint"},        {"UBIGINT", "decimal(20,0)"},
      {"HUGEINT", "decimal(38,0)"},  {"TIMESTAMP_S", "timestamp"},
      {"TIMESTAMP_MS", "timestamp"}, {"TIMESTAMP_NS", "timestamp"},
      {"TIMESTAMPTZ", "timestamp"},  {"TIMESTAMP WITH TIME ZONE", "timestamp"}};
  constexpr auto kShared = std::to_array<std::string_view>(
      {"BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DATE", "TIMESTAMP"});
  if (std::ranges::count(kShared, sql_type) > 0 ||
      (sql_type.starts_with("DECIMAL(") && sql_type.ends_with(')'))) {
    return lower_case(sql_type);
  }
  const auto found = kOthers.find(sql_type);
  return std::string(found == kOthers.end() ? "varchar(256)" : found->second);
}

std::string reference_to(const BoundModel& model, const BoundColumn& column) {
  return model.nodes[column.node].alias + '.' + column.name;
}

const BoundColumn* plain_column(const BoundModel& model, const BoundExpr& expr, std::string_view sql) {
  if (expr.columns.size() != 1) {
    return nullptr;
  }
  const BoundColumn& column = expr.columns.front();
  std::string name(trimmed(sql));
  std::erase(name, '"');
  const bool is_named = same_name(name, column.name) || same_name(name, reference_to(model, column)) ||
                        same_name(name, model.nodes[column.node].table + '.' + column.name);
  return is_named ? &column : nullptr;
}

Descriptor describe_model(const ModelParts& model, const Labels& labels) {
  Descriptor lookups = Descriptor::array();
  Descriptor dimensions = Descriptor::array();
  Descriptor metrics = Descriptor::array();
  for (std::size_t index = 0; index < model.bound.nodes.size(); ++index) {
    const ModelNode& node = model.bound.nodes[index];
    if (index > 0) {
      lookups.push_back(describe_join(model, node));
    }
    Descriptor columns = Descriptor::array();
    for (const ColumnDefinition& column : model.columns[index]) {
      columns.push_back(column.name);
      if ((index == 0 || node.one_to_many) && is_number(datatype_of(column.type))) {
        metrics.push_back(node.alias + '.' + column.name);
      }
    }
    dimensions.push_back({{"table", node.alias}, {"columns", std::move(columns)}});
  }
  return {{"name", model.definition.name.text},
          {"owner", labels.owner},
          {"description", labels.description},
          {"is_draft", false},
          {"fact_table", with_database(model.bound.nodes.front().table)},
          {"lookups", std::move(lookups)},
          {"dimensions", std::move(dimensions)},
          {"metrics", std::move(metrics)},
          {"filter_condition", model.definition.filter ? hive_filter(model.definition.filter->text) : ""},
          {"partition_desc", describe_partition(model)},
          {"capacity", "MEDIUM"}};
}

Described<ModelDefinition> read_model_descriptor(const Json& descriptor, const Model::FindTable& find_table,
                                                 const ModelParts* replaced) {
  ModelDefinition model = read(descriptor, find_table);
  if (replaced != nullptr) {
    const ModelDefinition was = read(Json::parse(describe_model(*replaced, {}).dump()), find_table);
    model = changed(replaced->definition, was, std::move(model));
  }
  return {std::move(model), labels_of(descriptor)};
}

}  // namespace cubit::kylin
