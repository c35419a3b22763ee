#include "sql/duck/confinement.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "sql/duck/plan.hpp"

namespace cubit::sql {
namespace {

/// Those that make rows from their arguments, and those behind SHOW, DESCRIBE and information_schema.
constexpr auto kAllowedTableFunctions = std::to_array<std::string_view>(
    {"range", "generate_series", "unnest", "json_each", "json_tree", "pragma_show", "pragma_table_info",
     "duckdb_columns", "duckdb_constraints", "duckdb_databases", "duckdb_dependencies", "duckdb_functions",
     "duckdb_indexes", "duckdb_keywords", "duckdb_schemas", "duckdb_sequences", "duckdb_tables",
     "duckdb_types", "duckdb_views"});

/// Those that bind SQL of their own, show settings or a file's statistics, which no row rule filters, or
/// leave a trace for the connection's next user; and those that cast to VARIANT.
constexpr auto kRefusedFunctions =
    std::to_array<std::string_view>({"json_serialize_plan", "current_setting", "getvariable", "stats",
                                     "write_log", "setseed", "variant_typeof", "variant_extract"});

void find_row_ids(duckdb::LogicalOperator& node, std::vector<duckdb::ColumnBinding>& row_ids) {
  if (table_of(node) != nullptr) {
    const auto& get = node.Cast<duckdb::LogicalGet>();
    for (std::size_t index = 0; index < get.GetColumnIds().size(); ++index) {
      if (get.GetColumnIds()[index].IsVirtualColumn()) {
        row_ids.emplace_back(get.table_index, index);
      }
    }
  }
  for (const PlanPtr& child : node.children) {
    find_row_ids(*child, row_ids);
  }
}

/// The planner itself gives a table whose columns nobody reads a `rowid`, which nobody reads either.
class RowIdReferences final : public duckdb::LogicalOperatorVisitor {
 public:
  std::vector<duckdb::ColumnBinding> row_ids;

 protected:
  ExpressionPtr VisitReplace(duckdb::BoundColumnRefExpression& column, ExpressionPtr* /*slot*/) override {
    if (std::find(row_ids.begin(), row_ids.end(), column.binding) != row_ids.end()) {
      throw duckdb::BinderException(column, "There is no column 'rowid'. Use row_number() to number rows.");
    }
    return nullptr;
  }
};

}  // namespace

void refuse_unless_harmless(duckdb::CatalogEntry& entry) {
  const auto is_in = [&](const auto& names) { return std::ranges::find(names, entry.name) != names.end(); };
  const bool refused =
      entry.type == duckdb::CatalogType::TABLE_FUNCTION_ENTRY
          ? !is_in(kAllowedTableFunctions)
          : entry.type == duckdb::CatalogType::SCALAR_FUNCTION_ENTRY && is_in(kRefusedFunctions);
  if (refused) {
    throw duckdb::PermissionException(
        entry.name +
        "() is not available: SQL can read only the project's tables. To query a file, declare it "
        "under `tables`.");
  }
}

void refuse_row_ids(duckdb::LogicalOperator& plan) {
  RowIdReferences references;
  find_row_ids(plan, references.row_ids);
  if (!references.row_ids.empty()) {
    references.VisitOperator(plan);
  }
}

}  // namespace cubit::sql
