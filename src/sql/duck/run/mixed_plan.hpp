#pragma once

#include "sql/duck/flat/site.hpp"
#include "sql/duck/plan.hpp"
#include "sql/duck/session.hpp"
#include "sql/statement.hpp"

namespace cubit::sql {

/// The plan of `bound`, ready to run: each answered aggregation is a scan of its answer, each stand-in that
/// is still read is its raw rows, and WITH clauses that nothing reads any more are gone.
PlanPtr mixed_plan(Session& session, BoundSelect& bound, const Answers& answers, const RawRows& raw_rows);

}  // namespace cubit::sql
