#pragma once

#include <vector>

#include "sql/aggregation.hpp"
#include "sql/duck/flat/site.hpp"
#include "sql/duck/flat/translator.hpp"
#include "sql/duck/plan.hpp"

namespace cubit::sql {

/// Each Aggregation of a plan, and at the same index its site.
struct Aggregations {
  std::vector<Aggregation> flat;
  std::vector<Site> sites;
};

/// As Statement::aggregations promises them.
Aggregations find_aggregations(duckdb::LogicalOperator& plan, Translator& translator,
                               const CommonTables& common_tables);

}  // namespace cubit::sql
