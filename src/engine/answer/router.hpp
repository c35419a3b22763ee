#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/answer/candidate.hpp"
#include "source/databases/statement_views.hpp"

namespace cubit::engine {

/// Takes one statement from text to rows. Each aggregation goes to the cheapest cube that can answer it, and
/// the rest runs on the raw rows. The arguments must outlive it.
class Router {
 public:
  /// Binds the statement and answers what cubes can. Only this throws Outdated.
  Router(const QueryContext& context, const Text& sql, bool explaining);

  /// These two are for before `run`. The tables are those whose raw rows it reads.
  sql::Variation variation() const { return statement_.variation(); }
  std::vector<std::string> tables_read() const;

  /// For each aggregation, the signature of the Candidate that answered it alone; only if results are shared.
  std::vector<std::string>& signatures() { return signatures_; }

  /// Call one of these, once.
  QueryReport run(sql::ResultSink& sink);
  Explanation explanation();

 private:
  using Candidates = std::vector<std::unique_ptr<Candidate>>;

  Candidates candidates_for(const sql::Aggregation& aggregation);
  AggregationPlan route(std::size_t index);
  bool answer_with(Candidate& candidate, std::size_t index, AggregationPlan& plan);
  std::string rows_to_join(const std::string& name);
  void prepare_raw_rows(const Table& table, bool has_facts);
  void prepare_raw_rows();
  void check_frozen_rows(const Cube& cube);
  bool is_read_outside_aggregations(const Table& table) const;
  void before_reading_facts(const Table& table, const std::vector<Obstacle>& obstacles) const;
  void note(Time as_of, const std::vector<std::string>& warnings = {});
  QueryReport report();

  const QueryContext& context_;
  const Text& sql_;
  bool explaining_;
  GatedWork work_{context_.control, context_.gate};
  source::databases::StatementViews views_{work_};
  sql::Statement statement_;
  std::vector<AggregationPlan> plans_;
  std::vector<std::string> signatures_;
  std::vector<std::shared_ptr<const std::string>> streaming_rows_;
  std::map<std::string, const std::string*> raw_rows_;  ///< By table.
  std::vector<std::string> joined_tables_;              ///< Those that were joined with a cube's cells.
  bool used_cube_ = false;
  bool used_source_ = false;
  Time as_of_ = kOpenEnd;
  std::vector<std::string> warnings_;
};

}  // namespace cubit::engine
