#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time_range.hpp"
#include "model/dialect.hpp"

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

/// A database, a catalog or a Kafka cluster that tables come from.
struct SourceDefinition {
  Text name;
  std::map<std::string, Text> options;  ///< url, user, kafka, ...; only source/ knows the keys.
};

struct TableDefinition {
  Text name;
  Text path;                               ///< Absolute: a file, a glob or a folder.
  std::map<std::string, Text> options;     ///< For the reader: format, delimiter, encoding, ...
  std::vector<ColumnDefinition> declared;  ///< The `columns` that the user gave, if any.
  std::optional<Text> source;              ///< Names a SourceDefinition, in place of `path`.
};

/// What `apply` found out about a table's source. It stays fixed until the next `apply`.
struct TableSchema {
  std::vector<ColumnDefinition> columns;
  std::map<std::string, std::string> reading;  ///< How to read it; only source/ knows the keys.

  friend bool operator==(const TableSchema&, const TableSchema&) = default;
};

struct JoinDefinition {
  Text table;
  std::string alias;  ///< The table's name, unless the user gave one.
  bool inner = true;
  Text condition;
  bool as_built = false;     ///< `history: as_built`.
  bool one_to_many = false;  ///< `kind: fact`: a key may occur in several rows.
};

struct PartitionDefinition {
  Text column;
  std::optional<Text> format;
  std::optional<Text> time_column;
  std::optional<Text> time_format;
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

/// Kylin's finer controls over the cuboids of aggregation groups.
struct LatticeOptions {
  bool mandatory_only = false;  ///< Whether a group's mandatory dimensions alone make a cuboid.

  /// If set, cuboids are added until each has an ancestor at most this many steps, plus one, above it.
  std::optional<int> parent_forward;
};

enum class Freshness {
  kSource,  ///< What the segments do not cover is read from the source.
  kBuilt,   ///< Answers come from ready segments alone.
};

/// A column that its host dimensions decide, so that it adds no cells to the cuboids that have them.
struct ExtendedColumn {
  Text column;
  std::vector<Text> hosts;
};

struct CubeDefinition {
  Text name;
  Text model;
  std::vector<Text> dimensions;
  std::vector<Text> derived;
  std::vector<ExtendedColumn> extended;
  std::vector<Text> measures;
  std::vector<AggregationGroup> aggregation_groups;
  std::vector<std::vector<Text>> cuboids;
  std::vector<std::vector<Text>> exclude_cuboids;
  LatticeOptions lattice;

  std::vector<Duration> auto_merge;  ///< Positive, ascending, each once.
  Duration volatile_range = 0;       ///< `volatile`: the newest stretch, which is not merged automatically.
  std::optional<Duration> retention;
  std::optional<Time> start;
  std::optional<Duration> freeze_after;
  Freshness freshness = Freshness::kSource;

  std::optional<Text> schedule;            ///< When the server builds it by itself.
  std::optional<Duration> interval;        ///< Between the server's builds from a topic.
  std::optional<std::uint64_t> autopilot;  ///< The bytes within which the server re-plans it by itself.
  std::map<std::string, Text> settings;    ///< For its jobs: memory, threads, engine, spark.*.
};

struct ViewDefinition {
  Text name;
  Text select;
};

/// What one YAML file defines.
struct ProjectDefinition {
  std::optional<Text> name;
  std::vector<TableDefinition> tables;
  std::vector<ModelDefinition> models;
  std::vector<CubeDefinition> cubes;
  std::optional<Dialect> dialect;  ///< If unset, the project keeps the one that it has.
  std::vector<ViewDefinition> views;
  std::vector<SourceDefinition> sources;
};

}  // namespace cubit
