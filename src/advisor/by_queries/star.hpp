#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "advisor/design/design.hpp"
#include "advisor/design/profiler.hpp"
#include "query/match/joins.hpp"

namespace cubit::advisor {

/// A part of a cube, by its SQL, and what it is for.
using Parts = std::map<std::string, std::string>;

/// What a cube must have to answer one aggregation.
struct Requirement {
  void add(const Requirement& more);

  /// Whether, in one cube, the queries of `other` would read a timestamp where its day would do.
  bool spoils(const Requirement& other) const;

  std::set<std::string> lookups;  ///< By alias.
  Parts dimensions;
  Parts measures;
  std::set<std::string> by_day;  ///< The timestamps of which just the day is a dimension.

  friend bool operator==(const Requirement&, const Requirement&) = default;
  friend bool operator<(const Requirement& left, const Requirement& right) {
    return std::tie(left.lookups, left.dimensions, left.measures) <
           std::tie(right.lookups, right.dimensions, right.measures);
  }
};

/// One fact table, with all the lookups, dimensions and measures that queries were seen to use with it.
class Star {
 public:
  /// An aggregation as seen from the star.
  struct View {
    query::JoinMatch joins;
    std::vector<std::string> aliases;  ///< Of each relation; empty if it is outside.
  };

  Star(Profiler& profiler, const std::string& fact);

  const std::string& fact() const { return model_.fact.text; }
  bool looks_up(const std::string& table) const;

  /// Takes in the joins that lead from relation `fact` to unique keys.
  View absorb(const sql::Aggregation& aggregation, int fact);

  /// The SQL that means just what `expr` does, if a cube can store that.
  std::optional<std::string> dimension_for(const sql::Expr& expr, const View& view);
  std::optional<std::string> measure_for(const sql::AggregateCall& call, const View& view);

  /// Whether a test of `column` against constants may be a dimension, as few different ones have been.
  bool admits_test(const std::string& column, const std::string& test);

  /// With all the star's joins, and no cuboid. It is for matching alone.
  BoundCube cube_for(const Requirement& requirement) const;
  ModelDesign model_with(const std::set<std::string>& lookups) const;

 private:
  View view_of(const sql::Aggregation& aggregation, int fact) const;
  bool add_join(const sql::Aggregation& aggregation, const View& view, int parent, int lookup);

  Profiler& profiler_;
  ModelDesign model_;
  BoundModel bound_;
  std::vector<std::string> aliases_;
  std::set<std::string> tried_joins_;
  std::map<std::string, std::optional<std::string>> spellings_;  ///< By meaning.
  std::map<std::string, BoundExpr> dimensions_;                  ///< By SQL, as is the next.
  std::map<std::string, std::optional<Measure>> measures_;
  std::map<std::string, std::set<std::string>> tests_;
};

/// The largest relation that is not joined by a unique key of its own, else the largest; -1 if none can be a
/// fact table.
int fact_of(const sql::Aggregation& aggregation, Profiler& profiler);

/// The kColumn nodes of `expr`, each as often as it occurs.
std::vector<const sql::Expr*> columns_in(const sql::Expr& expr);

}  // namespace cubit::advisor
