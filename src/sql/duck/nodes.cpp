#include "sql/duck/nodes.hpp"

#include <algorithm>

#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

struct ScannedColumns final : duckdb::TableFunctionData {
  std::vector<const Column*> columns;
  std::size_t size() const { return columns.front()->size(); }
};

struct Cursor final : duckdb::GlobalTableFunctionState {
  std::size_t next_row = 0;
};

void read_columns(duckdb::ClientContext& context, duckdb::TableFunctionInput& input,
                  duckdb::DataChunk& output) {
  const auto& scanned = input.bind_data->Cast<ScannedColumns>();
  std::size_t& next_row = input.global_state->Cast<Cursor>().next_row;
  const Rows rows =
      Rows::range(next_row, std::min<std::size_t>(STANDARD_VECTOR_SIZE, scanned.size() - next_row));
  for (std::size_t index = 0; index < output.ColumnCount(); ++index) {
    fill_vector(context, *scanned.columns[index], rows, output.data[index]);
  }
  output.SetCardinality(rows.size());
  next_row += rows.size();
}

duckdb::TableFunction columns_scan_function() {
  duckdb::TableFunction function("cubit_columns", {}, read_columns);
  function.init_global = [](duckdb::ClientContext&, duckdb::TableFunctionInitInput&) {
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, Cursor>();
  };
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* scanned) {
    const std::size_t rows = scanned->Cast<ScannedColumns>().size();
    return duckdb::make_uniq<duckdb::NodeStatistics>(rows, rows);
  };
  // The optimizer copies a WITH clause by serializing it; on this exception it shares the clause instead.
  function.serialize = [](duckdb::Serializer&, const duckdb::optional_ptr<duckdb::FunctionData>,
                          const duckdb::TableFunction&) {
    throw duckdb::NotImplementedException("A scan of columns cannot be copied.");
  };
  return function;
}

}  // namespace

PlanPtr scan_of(std::vector<const Column*> columns, duckdb::idx_t table_index) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const Column* column : columns) {
    types.push_back(logical_type_of(column->type()));
  }
  auto scanned = duckdb::make_uniq<ScannedColumns>();
  scanned->columns = std::move(columns);
  auto scan =
      duckdb::make_uniq<duckdb::LogicalGet>(table_index, columns_scan_function(), std::move(scanned), types,
                                            duckdb::vector<std::string>(types.size(), "value"));
  for (std::size_t index = 0; index < types.size(); ++index) {
    scan->AddColumnId(index);
  }
  return scan;
}

ExpressionPtr reference_to(duckdb::ColumnBinding column, const duckdb::LogicalType& type) {
  return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(type, column);
}

PlanPtr projected(PlanPtr rows, duckdb::vector<ExpressionPtr> columns, duckdb::idx_t table_index) {
  auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(table_index, std::move(columns));
  projection->children.push_back(std::move(rows));
  return projection;
}

PlanPtr filtered(PlanPtr rows, duckdb::vector<ExpressionPtr> conjuncts) {
  if (conjuncts.empty()) {
    return rows;
  }
  auto filter = duckdb::make_uniq<duckdb::LogicalFilter>();
  filter->expressions = std::move(conjuncts);
  filter->children.push_back(std::move(rows));
  return filter;
}

duckdb::virtual_column_map_t column_for_counting(duckdb::ClientContext& /*context*/,
                                                 duckdb::optional_ptr<duckdb::FunctionData> /*data*/) {
  duckdb::virtual_column_map_t columns;
  columns.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN));
  return columns;
}

}  // namespace cubit::sql
