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

  /// Answers each aggregation that has no obstacle by running its flat form as SQL. Returns how many.
  int answer_all(Statement& statement);

  Database database_{{}};
  Control control_;
};

}  // namespace cubit::sql
