#pragma once

#include <functional>
#include <span>

#include "sql/aggregation.hpp"
#include "sql/duck/flat/site.hpp"
#include "sql/duck/session.hpp"
#include "sql/statement.hpp"

namespace cubit::sql {

/// The statement whose relations are joined. Running a plan uses it up, so each relation is cut from a copy.
struct JoinedStatement {
  Session& session;
  duckdb::LogicalOperator& plan;
  const Answers& answers;
  const RawRows& raw_rows;

  /// Binds the statement again, with table indexes from the given one up.
  std::function<BoundSelect(duckdb::idx_t)> bind_copy;
};

/// The other arguments of Evaluator::join.
struct OutsideJoin {
  const Aggregation& aggregation;
  const Site& site;
  std::span<const Input> inputs;
  std::size_t rows;
  std::span<const int> outside;
  std::span<const Expr* const> filters;
  std::span<const Expr* const> outputs;
};

JoinedRows run_outside_join(const JoinedStatement& statement, const OutsideJoin& join, Control& control);

}  // namespace cubit::sql
