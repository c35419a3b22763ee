#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "advisor/estimate/survey.hpp"
#include "advisor/logs/query_log.hpp"

#include "model/bound.hpp"
#include "sql/database.hpp"

/// Proposes models and cubes, from tables or from queries; docs/advise.md tells how.
namespace cubit::advisor {

struct TableRows {
  std::string select;
  std::uint64_t bytes = 0;  ///< Of its files, if it has any.
  std::string first_file;
  bool is_one_file = false;
};

/// The project that advice is for. No proposal replaces anything in it.
struct Setting {
  sql::Database& database;  ///< With a stand-in for each table.
  std::function<TableRows(const std::string& table)> rows_of;

  /// `survey_source` of a cube that is not applied, with the segments of its first build.
  std::function<Survey(const ModelDefinition&, const CubeDefinition&)> survey;
  Control& control;

  std::string project;                      ///< For the YAML to name, unless it is empty.
  std::vector<TableDefinition> new_tables;  ///< For the YAML to define, with their paths as they are.
  std::vector<std::string> tables;          ///< All, the new ones included.
  std::vector<std::string> taken_names;
  std::vector<const BoundCube*> cubes;
  std::uint64_t budget = 0;  ///< In bytes, for all the proposed cubes; 0 if the user gave none.
};

struct Verdict {
  LoggedQuery query;
  std::vector<std::string> cubes;  ///< Those that answer all or part of it.
  std::string reason;              ///< Why it would read raw rows; empty if it is served.
};

struct Advice {
  std::string yaml;
  std::vector<std::string> cubes;
  std::string example;  ///< From tables: a query that the first cube answers.

  // From queries:
  std::vector<Verdict> verdicts;  ///< One for each different query.
  double coverage = 0;            ///< The share of all runs that is served.
  std::uint64_t bytes = 0;        ///< Of the cubes, as estimated.
};

Advice advise_from_tables(const Setting& setting, std::span<const std::string> tables);
Advice advise_from_queries(const Setting& setting, std::vector<LoggedQuery> queries);

}  // namespace cubit::advisor
