#include "sql/result.hpp"

namespace cubit::sql {

void Result::begin(std::span<const ResultColumn> described) {
  columns.assign(described.begin(), described.end());
  values.clear();
  for (const ResultColumn& column : columns) {
    values.emplace_back(column.type);
  }
}

void Result::add(std::vector<Column> rows) {
  if (row_count() == 0) {
    values = std::move(rows);
    return;
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    values[index].append(rows[index], Rows::range(0, rows[index].size()));
  }
}

}  // namespace cubit::sql
