#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/answer.hpp"

/// The files in tests/answers/cases. CONTRIBUTING.md describes their format.
namespace cubit::test {

struct QueryCase {
  int line = 0;
  std::string sql;
  std::string route;                ///< Empty if the query must fail.
  std::vector<std::string> errors;  ///< The names of the codes with which it may fail.
  RowOrder order = RowOrder::kAny;
  bool own = false;  ///< Whether it uses what only cubit has, so that `rows` alone decides.

  /// As Answer::lines has them. If absent, DuckDB's answer alone decides.
  std::optional<std::vector<std::string>> rows;
};

/// How applying and building must end.
struct Refusal {
  std::string code;
  std::vector<std::string> mentions;
};

struct TestFile {
  std::string setup;
  std::string format = "parquet";  ///< Of the files that the setup's tables are written to.
  std::string yaml;
  std::optional<Refusal> refusal;
  std::vector<QueryCase> queries;
};

TestFile read_test_file(const std::string& path);

}  // namespace cubit::test
