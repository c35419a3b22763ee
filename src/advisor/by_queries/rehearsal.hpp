#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "advisor/design/profiler.hpp"
#include "advisor/workload.hpp"
#include "query/match.hpp"
#include "sql/statement.hpp"

namespace cubit::advisor {

/// A logged query in a form that binds.
struct ReadableQuery {
  std::string sql;
  std::vector<sql::Parameter> parameters;  ///< Made up, as logs leave them out.
  bool translated = false;
};

/// The query as it is, or else translated from another engine's SQL. Throws UserError if neither binds.
ReadableQuery make_readable(const Setting& setting, const std::string& sql);

/// Routes a statement as a run would, but without any rows, to learn what it would read.
class Rehearsal {
 public:
  Rehearsal(const Setting& setting, const ReadableQuery& query);

  std::span<const sql::Aggregation> aggregations() const { return statement_.aggregations(); }

  /// Takes an aggregation as answered if the matcher accepts `cube`, whatever its cuboids; else says why not.
  /// Go through the aggregations in order.
  std::optional<std::string> serve(std::size_t index, const BoundCube& cube);

  /// The same with the cube, of those that have a cuboid for it, whose cells are joined with the fewest raw
  /// rows. Null if there is none, or if those are as many as its own fact rows.
  const BoundCube* serve_from(std::size_t index, std::span<const BoundCube* const> cubes, Profiler& profiler);

  /// The tables that are joined to cubes' cells, and those that the rest of the statement reads.
  const std::set<std::string>& joined_tables() const { return joined_; }
  std::vector<std::string> tables_to_read() const { return statement_.tables_to_read(); }

 private:
  void note_joined_tables(const query::Match& match);

  Control& control_;
  sql::Statement statement_;
  std::set<std::string> joined_;
};

/// Nothing if the matcher refuses `cube`.
std::optional<Demand> demand_on(const BoundCube& cube, const sql::Aggregation& aggregation);

}  // namespace cubit::advisor
