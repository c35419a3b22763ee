#pragma once

#include <span>

#include "engine/answer/candidate.hpp"
#include "source/databases/statement_views.hpp"

namespace cubit::engine {

/// Has databases compute those aggregations of `statement` that no cube answered, where the result is sure to
/// be the same. Each of `plans` says what became of it. `explaining` only asks the databases for their
/// catalogs.
void push_down(const QueryContext& context, source::databases::StatementViews& views,
               sql::Statement& statement, std::span<AggregationPlan> plans, bool explaining);

}  // namespace cubit::engine
