#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sql/statement.hpp"
#include "support/errors.hpp"

namespace cubit::sql {

/// Each row as its values' text, joined by '|'.
std::vector<std::string> lines_of(const Result& result);

/// A small snowflake with NULLs and unmatched keys: sales, shops, regions and days.
class ShopTest : public testing::Test {
 protected:
  ShopTest();

  static std::string raw_rows(const std::string& table);

  Result run(Statement& statement);
  Result run_on_raw_rows(const std::string& sql);

  /// Answers each aggregation that has no obstacle by running its flat form as SQL. If that has opaque
  /// relations, the rows of its first inner table are joined with all the others by the evaluator, as a
  /// cube's cells would be. Returns how many.
  int answer_all(Statement& statement);

  /// Answering the flat forms must give what the raw rows give, and leave only `still_read` to be read.
  void expect_answerable(const std::string& sql, int aggregations = 1,
                         const std::vector<std::string>& still_read = {});

  /// Whether to join base tables in that way too.
  bool joins_outside_ = false;

  Database database_{DatabaseOptions{}};
  Control control_;
};

}  // namespace cubit::sql
