#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/type.hpp"

/// Models and cubes with their SQL resolved against the tables' schemas. The metastore keeps them in this
/// form, so that answering a query binds no definition.
///
/// A *meaning* is canonical text that is equal only for things that compute the same values, whatever they
/// are called. Segments name their contents by meaning: a renamed dimension keeps its data, and a changed
/// one never finds old data.
namespace cubit {

/// A column of the table at index `node` of BoundModel::nodes.
struct BoundColumn {
  int node = 0;
  std::string name;

  friend auto operator<=>(const BoundColumn&, const BoundColumn&) = default;
};

/// A deterministic, scalar expression over a model's columns.
struct BoundExpr {
  /// Gives a value of `type` when selected from the tables of `columns`, each under its node's alias.
  std::string sql;
  std::string meaning;
  Type type;
  std::vector<BoundColumn> columns;  ///< Those that it reads: sorted, each once.
};

/// One equality of a join. Both sides have the same type.
struct JoinKey {
  BoundExpr foreign;  ///< Over the parent's table.
  BoundExpr primary;  ///< Over the joined table.
};

/// One use of a table in a model: the fact table, or a lookup joined to its parent.
struct ModelNode {
  std::string table;
  std::string alias;
  std::string meaning;  ///< Short. Stands for the table and the chain of join keys that leads to it.
  int parent = -1;      ///< -1 for the fact table.
  bool inner = true;
  bool as_built = false;
  std::vector<JoinKey> keys;
  bool one_to_many = false;
};

struct BoundModel {
  std::string name;
  std::vector<ModelNode> nodes;   ///< The fact table first; a parent before its children.
  std::vector<BoundExpr> filter;  ///< Conjuncts that a row must pass.
};

struct Dimension {
  std::string name;  ///< For people.
  BoundExpr expr;
};

struct Measure {
  std::string name;      ///< For people: the aggregate as written.
  std::string function;  ///< As sql::AggregateCall has it.
  bool distinct = false;
  std::vector<BoundExpr> arguments;
  std::vector<double> parameters;  ///< As sql::AggregateCall has them.
};

/// Columns of one lookup that no cuboid stores: a query finds them by the join's key, in a copy of the
/// lookup.
struct DerivedTable {
  int node = 0;
  std::vector<std::uint16_t> hosts;  ///< The dimension that holds each part of the key.
  std::vector<Dimension> columns;
};

/// Indexes into BoundCube::dimensions, in key order.
using Cuboid = std::vector<std::uint16_t>;

inline constexpr std::size_t kMaxDimensions = 64;

/// Says that the planner chose a cube's cuboids, in place of those that its definition yields.
struct PlannerChoice {
  std::uint64_t pinned = 0;  ///< How many of the first cuboids are the user's.
  std::uint64_t budget = 0;  ///< In bytes, if the user gave one.
  std::int64_t time = 0;     ///< When it chose, as a Time.

  /// Set if a build chose, and no user asked: the fact rows of the largest segment then.
  std::optional<std::uint64_t> rows_at_build;
};

struct BoundCube {
  std::string name;
  BoundModel model;
  std::vector<Dimension> dimensions;
  std::vector<Measure> measures;  ///< COUNT(*) is kept whether or not it is here.

  /// At least one. Two may have the same dimensions in different orders; one may have none.
  std::vector<Cuboid> cuboids;
  std::vector<DerivedTable> derived;
  std::optional<PlannerChoice> choice;
};

}  // namespace cubit
