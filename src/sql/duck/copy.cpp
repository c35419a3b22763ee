#include "sql/duck/copy.hpp"

namespace cubit::sql {

PlanPtr copy_into(duckdb::CopyFunction format, duckdb::unique_ptr<duckdb::FunctionData> handle,
                  PlanPtr rows) {
  format.copy_to_initialize_global = [](duckdb::ClientContext&, duckdb::FunctionData&, const std::string&) {
    return duckdb::make_uniq<duckdb::GlobalFunctionData>();
  };
  auto copy = duckdb::make_uniq<duckdb::LogicalCopyToFile>(std::move(format), std::move(handle),
                                                           duckdb::make_uniq<duckdb::CopyInfo>());
  copy->use_tmp_file = false;
  copy->overwrite_mode = duckdb::CopyOverwriteMode::COPY_OVERWRITE_OR_IGNORE;
  copy->per_thread_output = false;
  copy->rotate = false;
  copy->return_type = duckdb::CopyFunctionReturnType::CHANGED_ROWS;
  copy->partition_output = false;
  copy->write_partition_columns = false;
  copy->children.push_back(std::move(rows));
  return copy;
}

}  // namespace cubit::sql
