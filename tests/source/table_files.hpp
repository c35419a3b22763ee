#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/yaml.hpp"
#include "source/source.hpp"
#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::test {

/// A table whose files lie in the folder "t" of a temporary one.
class TableFiles : public testing::Test {
 protected:
  std::string write(const std::string& name, std::string_view contents) {
    return folder_.write("t/" + name, contents);
  }

  /// Has DuckDB write the rows of `select`.
  std::string copy(const std::string& name, const std::string& select,
                   const std::string& options = "FORMAT parquet") {
    std::string path = folder_.file("t/" + name);
    database_.query(fmt::format("COPY ({}) TO {} ({})", select, quote_text(path), options), control_);
    return path;
  }

  /// Inspects the table, as `apply` does, and gives its columns as "a BIGINT, b DATE". `keys` are YAML.
  std::string apply(const std::string& keys = "", const std::string& path = "t") {
    const TableDefinition table =
        parse_yaml(fmt::format("tables: {{t: {{path: '{}', {}}}}}", path, keys), folder_.file("p.yaml"))
            .tables[0];
    schema_ = source::inspect_table(database_, table, control_);
    source_ = source::open_source(database_, table, schema_);
    std::vector<std::string> columns;
    for (const ColumnDefinition& column : schema_.columns) {
      columns.push_back(column.name + ' ' + column.type);
    }
    return join(columns, ", ");
  }

  std::string select(const std::string& predicate = "") {
    return source_->select(source_->list().parts, predicate, control_);
  }

  /// Each row as "a|b", sorted, with "; " between them.
  std::string query(const std::string& sql) {
    const sql::Result result = database_.query(sql, control_);
    std::vector<std::string> lines(result.row_count());
    for (const Column& column : result.values) {
      const Column texts = sql::to_text(column);
      for (std::size_t row = 0; row < lines.size(); ++row) {
        lines[row]
            .append(&column == result.values.data() ? "" : "|")
            .append(texts.is_null(row) ? "NULL" : texts.values<std::string_view>()[row]);
      }
    }
    std::ranges::sort(lines);
    return join(lines, "; ");
  }

  std::string rows(const std::string& predicate = "") {
    EXPECT_EQ(database_.describe(select(predicate)), schema_.columns);
    return query(select(predicate));
  }

  void expect_apply_fails(const std::string& words, const std::string& keys = "") {
    EXPECT_THAT([&] { apply(keys); }, fails_with(ErrorCode::kBadSource, words));
  }

  void expect_reading_fails(const std::string& words) {
    EXPECT_THAT([&] { rows(); }, fails_with(ErrorCode::kBadSource, words));
  }

  TemporaryFolder folder_;
  sql::Database database_{sql::DatabaseOptions{}};
  Control control_;
  TableSchema schema_;
  std::unique_ptr<source::Source> source_;
};

}  // namespace cubit::test
