#include "sql/duck/nodes.hpp"

#include <algorithm>
#include <atomic>

#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

struct ScannedColumns final : duckdb::TableFunctionData {
  std::vector<const Column*> columns;
  std::size_t size() const { return columns.front()->size(); }
};

constexpr std::size_t kPieceRows = 32 * STANDARD_VECTOR_SIZE;

struct Pieces final : duckdb::GlobalTableFunctionState {
  explicit Pieces(const duckdb::TableFunctionInitInput& input)
      : wanted(input.column_ids), rows(input.bind_data->Cast<ScannedColumns>().size()) {}

  duckdb::idx_t MaxThreads() const override { return std::max<std::size_t>(rows / kPieceRows, 1); }

  duckdb::vector<duckdb::column_t> wanted;
  std::size_t rows;
  std::atomic<std::size_t> next = 0;
};

struct Cursor final : duckdb::LocalTableFunctionState {
  std::size_t piece = 0;
  std::size_t next_row = 0;
  std::size_t end_row = 0;
};

void read_columns(duckdb::ClientContext& context, duckdb::TableFunctionInput& input,
                  duckdb::DataChunk& output) {
  auto& pieces = input.global_state->Cast<Pieces>();
  auto& cursor = input.local_state->Cast<Cursor>();
  if (cursor.next_row == cursor.end_row) {
    cursor.piece = pieces.next++;
    cursor.next_row = std::min(cursor.piece * kPieceRows, pieces.rows);
    cursor.end_row = std::min(cursor.next_row + kPieceRows, pieces.rows);
  }
  const Rows rows = Rows::range(
      cursor.next_row, std::min<std::size_t>(STANDARD_VECTOR_SIZE, cursor.end_row - cursor.next_row));
  for (std::size_t index = 0; index < output.ColumnCount(); ++index) {
    fill_vector(context, *input.bind_data->Cast<ScannedColumns>().columns[pieces.wanted[index]], rows,
                output.data[index]);
  }
  output.SetCardinality(rows.size());
  cursor.next_row += rows.size();
}

duckdb::TableFunction columns_scan_function() {
  duckdb::TableFunction function("cubit_columns", {}, read_columns);
  function.init_global = [](duckdb::ClientContext&, duckdb::TableFunctionInitInput& input) {
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, Pieces>(input);
  };
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                           duckdb::GlobalTableFunctionState*) {
    return duckdb::make_uniq_base<duckdb::LocalTableFunctionState, Cursor>();
  };
  function.get_partition_data = [](duckdb::ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<Cursor>().piece);
  };
  function.projection_pushdown = true;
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
