#include "sql/duck/functions/functions.hpp"

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "measure/functions.hpp"

namespace cubit::sql {
namespace {

/// DuckDB has no call that extends or replaces one of its own aggregates.
duckdb::vector<duckdb::AggregateFunction>& overloads_of(duckdb::DatabaseInstance& database,
                                                        std::string_view name) {
  const auto transaction = duckdb::CatalogTransaction::GetSystemTransaction(database);
  return duckdb::Catalog::GetSystemCatalog(database)
      .GetSchema(transaction, DEFAULT_SCHEMA)
      .GetEntry(transaction, duckdb::CatalogType::AGGREGATE_FUNCTION_ENTRY, std::string(name))
      ->Cast<duckdb::AggregateFunctionCatalogEntry>()
      .functions.functions;
}

}  // namespace

void register_aggregates(duckdb::DatabaseInstance& database) {
  overloads_of(database, "count").push_back(count_of_several());
  // DuckDB's own has 64 registers, and is often a quarter off.
  overloads_of(database, kApproxCountDistinct) = {hyperloglog_count(kApproxCountDistinct)};

  duckdb::ExtensionLoader loader(database, "cubit");
  for (const duckdb::AggregateFunction& function :
       {hyperloglog_count(kCountDistinctHll), percentile_approx(), intersect_count(), top_n()}) {
    loader.RegisterFunction(function);
  }
}

}  // namespace cubit::sql
