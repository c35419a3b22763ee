#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

/// Tables, models and cubes as users write them. Their SQL is still text; model/bound.hpp has it resolved.
namespace cubit {

/// Something that a user wrote, and where, for error messages.
struct Text {
  std::string text;
  std::string file;
  int line = 0;  ///< From 1; 0 if it came from no file.

  /// "shop.yaml:12: ", or nothing if it came from no file.
  std::string where() const { return line == 0 ? "" : file + ':' + std::to_string(line) + ": "; }
};

struct ColumnDefinition {
  std::string name;
  std::string type;  ///< As SQL spells it.

  friend bool operator==(const ColumnDefinition&, const ColumnDefinition&) = default;
};

struct TableDefinition {
  Text name;
  Text path;                               ///< Absolute: a file, a glob or a folder.
  std::map<std::string, Text> options;     ///< For the reader: format, delimiter, encoding, ...
  std::vector<ColumnDefinition> declared;  ///< The `columns` that the user gave, if any.
};

struct JoinDefinition {
  Text table;
  std::string alias;  ///< The table's name, unless the user gave one.
  bool inner = true;
  Text condition;
  bool as_built = false;  ///< `history: as_built`.
};

struct PartitionDefinition {
  Text column;
  std::optional<Text> format;
  std::optional<Text> time_column;
};

struct ModelDefinition {
  Text name;
  Text fact;
  std::vector<JoinDefinition> joins;
  std::optional<Text> filter;
  std::optional<PartitionDefinition> partition;
};

struct AggregationGroup {
  std::vector<Text> includes;
  std::vector<Text> mandatory;
  std::vector<std::vector<Text>> hierarchies;
  std::vector<std::vector<Text>> joints;
  int dimension_cap = 0;  ///< 0 for none.
};

struct CubeDefinition {
  Text name;
  Text model;
  std::vector<Text> dimensions;
  std::vector<Text> measures;
  std::vector<AggregationGroup> aggregation_groups;
  std::vector<std::vector<Text>> cuboids;
  std::vector<std::vector<Text>> exclude_cuboids;
};

/// What one YAML file defines.
struct ProjectDefinition {
  std::optional<Text> name;
  std::vector<TableDefinition> tables;
  std::vector<ModelDefinition> models;
  std::vector<CubeDefinition> cubes;
};

}  // namespace cubit
