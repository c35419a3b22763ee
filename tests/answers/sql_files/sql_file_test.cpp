#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "answers/sql_files/test_file.hpp"
#include "base/text.hpp"
#include "model/yaml.hpp"
#include "support/reference_database.hpp"
#include "support/test_home.hpp"

namespace cubit::test {
namespace {

constexpr std::string_view kCases = "tests/answers/cases";

std::vector<std::string> test_files() {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kCases)) {
    if (entry.path().extension() == ".test") {
      paths.push_back(entry.path().string());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name =
      std::filesystem::path(info.param).lexically_relative(kCases).replace_extension().string();
  std::ranges::replace(name, '/', '_');
  return name;
}

class SqlFile : public testing::TestWithParam<std::string> {
 protected:
  /// Writes each table to a file, and returns the YAML that declares them.
  std::string write_tables() {
    std::string yaml = "tables:\n";
    for (const std::string& table : reference_.list("SHOW TABLES")) {
      const std::string path = home_.folder().file(table + '.' + file_.format);
      reference_.execute(fmt::format("COPY {} TO {}", quote_name(table), quote_text(path)));
      std::vector<std::string> columns;
      for (const ColumnDefinition& column :
           reference_.query("FROM " + quote_name(table) + " LIMIT 0").columns) {
        columns.push_back(quote_text(column.name) + ": " + quote_text(column.type));
      }
      const std::string declared =
          file_.format == "parquet" ? "" : ", columns: {" + join(columns, ", ") + '}';
      yaml += fmt::format("  {}: {{path: {}{}}}\n", quote_text(table), quote_text(path), declared);
    }
    return yaml;
  }

  void apply_and_build(const std::string& yaml) {
    home_.apply(yaml);
    for (const engine::CubeInfo& cube : home_.engine().cubes()) {
      home_.build({.cube = cube.name});
    }
  }

  void expect_refusal(const std::string& yaml, const Refusal& refusal) {
    try {
      apply_and_build(yaml);
      ADD_FAILURE() << "It was built.";
    } catch (const UserError& error) {
      EXPECT_EQ(name_of(error.code()), refusal.code) << error.what();
      for (const std::string& text : refusal.mentions) {
        EXPECT_THAT(error.what(), testing::HasSubstr(text));
      }
    }
  }

  /// The names of the cubes that were rebuilt: those whose model has a partition column.
  std::vector<std::string> rebuild_by_day(const ProjectDefinition& project) {
    std::vector<std::string> rebuilt;
    for (const CubeDefinition& cube : project.cubes) {
      const ModelDefinition& model = *std::ranges::find(project.models, cube.model.text,
                                                        [](const auto& each) { return each.name.text; });
      if (model.partition) {
        rebuild_by_day(cube.name.text, model.fact.text, model.partition->column.text);
        rebuilt.push_back(cube.name.text);
      }
    }
    return rebuilt;
  }

  void rebuild_by_day(const std::string& cube, const std::string& fact, const std::string& column) {
    const std::vector<std::string> ends =
        reference_.list(fmt::format("SELECT DISTINCT coalesce(TRY_CAST({0}::VARCHAR AS DATE), "
                                    "try_strptime({0}::VARCHAR, '%Y%m%d')::DATE) + 1 "
                                    "AS next_day FROM {1} WHERE next_day IS NOT NULL ORDER BY next_day",
                                    column, fact));
    home_.engine().purge_cube({.cube = cube});
    std::string start;
    for (const std::string& end : ends) {
      home_.build({.cube = cube, .from = start, .to = end});
      if (start.empty()) {
        built_in_part_ = true;
        check_queries("with only the first day built");
        built_in_part_ = false;
      }
      start = end;
    }
    EXPECT_EQ(segment_count(cube), ends.size());
  }

  std::size_t segment_count(const std::string& cube) {
    return home_.engine().segments({.cube = cube}).segments.size();
  }

  /// Runs each query on DuckDB, and checks the answers that the file gives against it.
  void take_reference_answers() {
    for (const QueryCase& query : file_.queries) {
      const testing::ScopedTrace trace(GetParam().c_str(), query.line, "on DuckDB");
      if (query.route.empty()) {
        EXPECT_THROW(reference_.query(query.sql), ReferenceError);
        expected_.emplace_back();
        continue;
      }
      expected_.push_back(query.own ? Answer() : reference_.query(query.sql));
      if (!query.own && query.rows) {
        expect_rows(expected_.back(), query);
      }
    }
  }

  static void expect_rows(const Answer& answer, const QueryCase& query) {
    if (query.order == RowOrder::kSame) {
      EXPECT_EQ(answer.lines(), query.rows.value());
    } else {
      EXPECT_THAT(answer.lines(), testing::UnorderedElementsAreArray(query.rows.value()));
    }
  }

  void check_query(const QueryCase& query, const Answer& expected, bool use_cubes) {
    try {
      const RoutedAnswer actual = home_.query(query.sql, {.use_cubes = use_cubes});
      ASSERT_FALSE(query.route.empty()) << "It did not fail.";
      if (query.own) {
        expect_rows(actual.answer, query);
      } else {
        EXPECT_EQ(difference(actual.answer, expected, query.order), "");
      }
      const std::string route = use_cubes || query.route == "lookup" ? query.route : "source";
      if (route != "any" && !built_in_part_) {
        EXPECT_EQ(actual.route, route) << home_.obstacles(query.sql);
      }
    } catch (const UserError& error) {
      EXPECT_THAT(query.errors, testing::Contains(std::string(name_of(error.code())))) << error.what();
    }
  }

  /// Does nothing after a failure, which every later mode would only repeat.
  void check_queries(const std::string& mode, bool use_cubes = true) {
    if (HasFailure()) {
      return;
    }
    for (std::size_t i = 0; i < file_.queries.size(); ++i) {
      const testing::ScopedTrace trace(GetParam().c_str(), file_.queries[i].line, mode);
      check_query(file_.queries[i], expected_[i], use_cubes);
    }
  }

  void check_before_and_after_restart(const std::string& mode) {
    check_queries(mode);
    home_.restart();
    check_queries(mode + ", after a restart");
  }

  const TestFile file_ = read_test_file(GetParam());
  ReferenceDatabase reference_;
  TestHome home_;
  std::vector<Answer> expected_;
  bool built_in_part_ = false;
};

TEST_P(SqlFile, GivesItsAnswersHoweverItIsBuilt) {
  reference_.execute(file_.setup);
  const std::string yaml = write_tables() + file_.yaml;
  take_reference_answers();
  if (file_.refusal) {
    expect_refusal(yaml, *file_.refusal);
  } else {
    apply_and_build(yaml);
  }
  check_before_and_after_restart("built at once");
  check_queries("on the raw rows", /*use_cubes=*/false);
  if (file_.refusal) {
    return;
  }

  const std::vector<std::string> daily_cubes = rebuild_by_day(parse_yaml(yaml, GetParam()));
  if (daily_cubes.empty()) {
    return;
  }
  check_before_and_after_restart("built by day");
  for (const std::string& cube : daily_cubes) {
    home_.merge({.cube = cube});
    EXPECT_EQ(segment_count(cube), 1);
  }
  check_before_and_after_restart("merged");
}

INSTANTIATE_TEST_SUITE_P(Cases, SqlFile, testing::ValuesIn(test_files()), test_name);

}  // namespace
}  // namespace cubit::test
