#include <yaml-cpp/yaml.h>

#include "base/units.hpp"
#include "model/sources.hpp"
#include "model/yaml.hpp"

namespace cubit {
namespace {

/// Writes definitions, leaving out whatever has its default.
class Writer {
 public:
  std::string write(const ProjectDefinition& project) {
    out_ << YAML::BeginMap;
    entry("project", project.name);
    entry_if(project.dialect.has_value(), "dialect",
             Text{project.dialect == Dialect::kKylin ? "kylin" : "duckdb"});
    section("sources", project.sources);
    section("tables", project.tables);
    section("models", project.models);
    section("cubes", project.cubes);
    views(project.views);
    out_ << YAML::EndMap;
    return std::string(out_.c_str()) + '\n';
  }

 private:
  template <class Definition>
  void section(const char* key, const std::vector<Definition>& definitions) {
    if (definitions.empty()) {
      return;
    }
    out_ << key << YAML::BeginMap;
    for (const Definition& definition : definitions) {
      scalar(definition.name.text);
      out_ << YAML::BeginMap;
      entries(definition);
      out_ << YAML::EndMap;
    }
    out_ << YAML::EndMap;
  }

  void views(const std::vector<ViewDefinition>& definitions) {
    if (definitions.empty()) {
      return;
    }
    out_ << "views" << YAML::BeginMap;
    for (const ViewDefinition& view : definitions) {
      entry(view.name.text, view.select);
    }
    out_ << YAML::EndMap;
  }

  /// A list of maps, one a line.
  template <class Item>
  void items(const char* key, const std::vector<Item>& list) {
    if (list.empty()) {
      return;
    }
    out_ << key << YAML::BeginSeq;
    for (const Item& item : list) {
      value(item);
    }
    out_ << YAML::EndSeq;
  }

  /// The library would leave a lone carriage return bare, and then read it as the end of a line.
  void scalar(const std::string& text) {
    out_ << (text.find('\r') == std::string::npos ? YAML::Auto : YAML::DoubleQuoted) << text;
  }

  void value(const Text& text) { scalar(text.text); }
  void value(Duration duration) { out_ << format_duration(duration); }

  template <class Item>
  void value(const std::vector<Item>& list) {
    out_ << YAML::Flow << YAML::BeginSeq;
    for (const Item& item : list) {
      value(item);
    }
    out_ << YAML::EndSeq;
  }

  template <class Definition>
  void value(const Definition& definition) {
    out_ << YAML::Flow << YAML::BeginMap;
    entries(definition);
    out_ << YAML::EndMap;
  }

  template <class Value>
  void entry(const std::string& key, const Value& given) {
    scalar(key);
    value(given);
  }

  template <class Value>
  void entry(const std::string& key, const std::optional<Value>& given) {
    if (given) {
      entry(key, *given);
    }
  }

  template <class Value>
  void entry(const std::string& key, const std::vector<Value>& given) {
    entry_if(!given.empty(), key, given);
  }

  template <class Value>
  void entry_if(bool wanted, const std::string& key, const Value& given) {
    if (wanted) {
      scalar(key);
      value(given);
    }
  }

  void entries(const std::vector<ColumnDefinition>& columns) {
    for (const ColumnDefinition& column : columns) {
      entry(column.name, Text{column.type});
    }
  }

  void entries(const std::map<std::string, Text>& options) {
    for (const auto& [option, text] : options) {
      entry(option, text);
    }
  }

  void entries(const SourceDefinition& source) { entries(masked(source).options); }

  void entries(const TableDefinition& table) {
    entry(table.source ? "source" : "path", table.source.value_or(table.path));
    entries(table.options);
    if (!table.declared.empty()) {
      out_ << "columns" << YAML::BeginMap;
      entries(table.declared);
      out_ << YAML::EndMap;
    }
  }

  void entries(const JoinDefinition& join) {
    entry("table", join.table);
    entry_if(join.alias != join.table.text, "alias", Text{join.alias});
    entry("type", Text{join.inner ? "inner" : "left"});
    entry("condition", join.condition);
    entry_if(join.as_built, "history", Text{"as_built"});
    entry_if(join.one_to_many, "kind", Text{"fact"});
  }

  void entries(const PartitionDefinition& partition) {
    entry("column", partition.column);
    entry("format", partition.format);
    entry("time_column", partition.time_column);
    entry("time_format", partition.time_format);
  }

  void entries(const ModelDefinition& model) {
    entry("fact", model.fact);
    items("joins", model.joins);
    entry("partition", model.partition);
    entry("filter", model.filter);
  }

  void entries(const AggregationGroup& group) {
    entry("includes", group.includes);
    entry("mandatory", group.mandatory);
    entry("hierarchies", group.hierarchies);
    entry("joints", group.joints);
    entry_if(group.dimension_cap > 0, "dim_cap", Text{std::to_string(group.dimension_cap)});
  }

  void entries(const CubeDefinition& cube) {
    entry("model", cube.model);
    entry_if(true, "dimensions", cube.dimensions);
    entry("derived", cube.derived);
    if (!cube.extended.empty()) {
      out_ << "extended" << YAML::BeginMap;
      for (const auto& [column, hosts] : cube.extended) {
        entry(column.text, hosts);
      }
      out_ << YAML::EndMap;
    }
    entry("measures", cube.measures);
    items("aggregation_groups", cube.aggregation_groups);
    items("cuboids", cube.cuboids);
    items("exclude_cuboids", cube.exclude_cuboids);
    const auto& [mandatory_only, parent_forward] = cube.lattice;
    entry_if(mandatory_only, "mandatory_only", Text{"true"});
    entry_if(parent_forward.has_value(), "parent_forward", Text{std::to_string(parent_forward.value_or(0))});
    entry("auto_merge", cube.auto_merge);
    entry_if(cube.volatile_range != 0, "volatile", cube.volatile_range);
    entry("retention", cube.retention);
    entry_if(cube.start.has_value(), "start", Text{format_time(cube.start.value_or(0))});
    entry("interval", cube.interval);
    entry("freeze_after", cube.freeze_after);
    entry_if(cube.freshness == Freshness::kBuilt, "freshness", Text{"built"});
    entry("schedule", cube.schedule);
    if (cube.autopilot) {
      const std::string rounded = format_size(*cube.autopilot);
      entry("autopilot",
            Text{parse_size(rounded) == *cube.autopilot ? rounded : std::to_string(*cube.autopilot)});
    }
    entry_if(!cube.settings.empty(), "settings", cube.settings);
  }

  YAML::Emitter out_;
};

}  // namespace

std::string to_yaml(const ProjectDefinition& project) { return Writer().write(project); }

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter out;
  out << text;
  return out.c_str();
}

}  // namespace cubit
