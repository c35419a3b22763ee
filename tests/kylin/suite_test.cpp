#include <gmock/gmock.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "base/text.hpp"
#include "kylin/reference_files.hpp"
#include "support/errors.hpp"
#include "support/reference_database.hpp"

/// The queries of Kylin's integration test, against their recorded hashes and against plain DuckDB.
namespace cubit::test {
namespace {

using nlohmann::json;

std::optional<double> number_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The text whose SHA-256 the suite records: the sorted rows as Python's JSON, numbers to six digits.
std::string hashed_text(const Answer& answer) {
  std::vector<std::vector<std::string>> rows;
  for (const Answer::Row& row : answer.rows) {
    auto& cells = rows.emplace_back();
    for (const auto& cell : row) {
      const std::optional<double> number = cell ? number_in(*cell) : std::nullopt;
      cells.push_back(number ? fmt::format("{:.6g}", *number) : cell.value_or(""));
    }
  }
  std::ranges::sort(rows);
  std::vector<std::string> lists;
  for (std::vector<std::string>& cells : rows) {
    for (std::string& cell : cells) {
      const bool is_plain = std::ranges::all_of(cell, [](char at) { return at > '"' && at < '\\'; });
      cell = is_plain ? '"' + cell + '"' : json(cell).dump(-1, ' ', /*ensure_ascii=*/true);
    }
    lists.push_back('[' + join(cells, ", ") + ']');
  }
  return '[' + join(lists, ", ") + ']';
}

/// Three standard errors of the coarsest estimate here, hllc(10), and one collision in a small count.
void expect_close(Answer actual, Answer expected) {
  ASSERT_EQ(actual.rows.size(), expected.rows.size());
  std::ranges::sort(actual.rows);
  std::ranges::sort(expected.rows);
  for (std::size_t row = 0; row < actual.rows.size(); ++row) {
    for (std::size_t column = 0; column < actual.columns.size(); ++column) {
      const auto& got = actual.rows[row][column];
      const auto& wanted = expected.rows[row][column];
      if (got != wanted) {
        const double exact = number_in(wanted.value()).value();
        ASSERT_NEAR(number_in(got.value()).value(), exact, (0.1 * std::abs(exact)) + 1) << "row " << row;
      }
    }
  }
}

double total_of_last_column(const Answer& answer) {
  double total = 0;
  for (const Answer::Row& row : answer.rows) {
    total += number_in(row.back().value()).value();
  }
  return total;
}

class KylinSuiteTest : public KylinFilesTest {
 protected:
  void SetUp() override {
    KylinFilesTest::SetUp();
    if (IsSkipped()) {
      return;
    }
    import("suite");
    load_reference();
    std::ifstream lines(path("suite/queries.jsonl"));
    for (std::string line; std::getline(lines, line);) {
      queries_.push_back(json::parse(line));
    }
    ASSERT_GE(queries_.size(), 250);
  }

  /// Checks the answer, and returns its route.
  std::string check(const json& query) {
    SCOPED_TRACE(query["name"].get<std::string>());
    engine::QueryOptions options;
    std::string reference_sql = query["duckdb"] == "same" ? query["sql"] : query["duckdb"];
    for (const std::string value : query.value("params", json::array())) {
      options.parameters.push_back({value});
      reference_sql.replace(reference_sql.find('?'), 1, quote_text(value));
    }
    const auto run = [&] { return home_.query(query["sql"], options); };
    if (query["rows"].is_null()) {
      EXPECT_THAT(run, fails_with(ErrorCode::kInvalidSql));
      return "refused";
    }
    try {
      RoutedAnswer routed = run();
      compare(query, std::move(routed.answer), reference_.query(reference_sql));
      return routed.route;
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
      return "failed";
    }
  }

  std::vector<json> queries_;

 private:
  void load_reference() {
    reference_.execute(
        R"(CREATE SCHEMA "DEFAULT"; CREATE SCHEMA EDW; SET search_path = '"DEFAULT"';
           SET default_null_order = 'nulls_last_on_asc_first_on_desc')");
    for (const auto& file : std::filesystem::directory_iterator(path("suite/data"))) {
      const std::string table = file.path().stem().string();
      const json described = json::parse(std::ifstream(path("suite/table/" + table + ".json")));
      std::vector<std::string> columns;
      for (const json& column : described["columns"]) {
        const std::string type = column["datatype"] == "decimal" ? "decimal(19,4)" : column["datatype"];
        columns.push_back(quote_text(column["name"].get<std::string>()) + ": " + quote_text(type));
      }
      reference_.execute(fmt::format(
          R"(CREATE TABLE "{}"{} AS FROM read_csv({}, auto_detect = false, header = false, delim = ',', quote = '',
             nullstr = ['', '\N'], columns = {{{}}}))",
          table.substr(0, table.find('.')), table.substr(table.find('.')), quote_text(file.path().string()),
          join(columns, ", ")));
    }
  }

  void compare(const json& query, Answer actual, Answer expected) {
    ASSERT_EQ(actual.columns.size(), expected.columns.size());
    if (query["compare"] == "approx" && query.contains("note")) {  // It picks rows at will.
      EXPECT_EQ(total_of_last_column(actual), total_of_last_column(expected));
      return;
    }
    EXPECT_EQ(actual.rows.size(), query["rows"]);
    if (query["compare"] == "approx") {
      expect_close(std::move(actual), std::move(expected));
    } else if (query["compare"] != "count") {
      EXPECT_EQ(reference_.list("SELECT sha256(" + quote_text(hashed_text(actual)) + ")").at(0),
                query["sha256"].get<std::string>());
      actual.columns = expected.columns;  // Labels and the names of types are the dialect's own.
      EXPECT_EQ(difference(std::move(actual), std::move(expected),
                           query["compare"] == "ordered" ? RowOrder::kSame : RowOrder::kAny),
                "");
    }
  }

  ReferenceDatabase reference_;
};

TEST_F(KylinSuiteTest, EveryAnswerIsRightOnTheRawRows) {
  for (const json& query : queries_) {
    EXPECT_NE(check(query), "cube") << query["name"];
  }
}

TEST_F(KylinSuiteTest, EveryAnswerIsRightWithCubesAndNineteenInTwentyComeFromThem) {
  home_.build({.cube = "ci_inner_join_cube"});
  home_.build({.cube = "ci_left_join_cube"});
  const std::regex aggregates(R"(group\s+by|distinct|(sum|count|min|max|avg)\s*\()", std::regex::icase);
  int wanted = 0;
  std::vector<std::string> misses;
  for (const json& query : queries_) {
    const std::string route = check(query);
    const std::string sql = query["sql"];
    if (query["kylin_route"] == "cube" && std::regex_search(sql, aggregates)) {
      ++wanted;
      if (route != "cube") {
        misses.push_back(fmt::format("{}: {}", query["name"].get<std::string>(), route));
      }
    }
  }
  const std::string summary =
      fmt::format("{} of {} did not come from a cube:\n{}\n", misses.size(), wanted, join(misses, "\n"));
  RecordProperty("misses", summary);
  EXPECT_LE(std::ssize(misses) * 20, wanted) << summary;
}

}  // namespace
}  // namespace cubit::test
