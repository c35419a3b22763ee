#include "engine/answer/router.hpp"

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "engine/answer/frozen_rows.hpp"
#include "engine/answer/partition_filter.hpp"
#include "engine/answer/pushdown.hpp"
#include "engine/home/wording.hpp"
#include "engine/streams/hooks.hpp"
#include "query/use.hpp"

namespace cubit::engine {
namespace {

bool reads(const sql::Aggregation& aggregation, const Table& table) {
  return std::ranges::any_of(aggregation.relations, [&](const sql::Relation& relation) {
    return same_name(relation.table, table.name());
  });
}

void append(std::vector<Obstacle>& all, const std::vector<Obstacle>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// Why `served` must not answer, if another cube has frozen rows that it would miss.
std::optional<Obstacle> missing_frozen_rows(const QueryContext& context, const sql::Aggregation& aggregation,
                                            const ServedCube& served) {
  for (const Cube& keeper : context.snapshot.project().cubes()) {
    if (&keeper == &served.cube() || !keeper.definition.freeze_after || !reads(aggregation, keeper.fact())) {
      continue;
    }
    const TimeSet missed =
        frozen_times_missed(context.snapshot, context.snapshot.served(keeper, context.control), served,
                            partition_filter(aggregation, *keeper.model), context.control);
    if (!missed.empty()) {
      return Obstacle{served.cube().name(),
                      fmt::format("It lacks rows of {} that only frozen segments of cube {} still have.",
                                  format_times(missed), keeper.name()),
                      {}};
    }
  }
  return std::nullopt;
}

}  // namespace

Router::Router(const QueryContext& context, const Text& sql, bool explaining)
    : context_(context),
      sql_(sql),
      explaining_(explaining),
      statement_(context.database, sql, context.options.parameters),
      signatures_(statement_.aggregations().size()) {
  statement_.join_with([this](const std::string& table) { return rows_to_join(table); });
  for (std::size_t index = 0; index < statement_.aggregations().size(); ++index) {
    plans_.push_back(route(index));
  }
  prepare_raw_rows();
}

Router::Candidates Router::candidates_for(const sql::Aggregation& aggregation) {
  Candidates candidates;
  for (const Cube& cube : context_.snapshot.project().cubes()) {
    if (reads(aggregation, cube.fact())) {
      candidates.push_back(std::make_unique<Candidate>(context_, aggregation, statement_.evaluator(), cube));
      for (auto& top : query::TopQuery::find(aggregation, cube.bound())) {
        candidates.push_back(
            std::make_unique<Candidate>(context_, aggregation, statement_.evaluator(), cube, std::move(top)));
      }
    }
  }
  return candidates;
}

AggregationPlan Router::route(std::size_t index) {
  const sql::Aggregation& aggregation = statement_.aggregations()[index];
  if (!context_.options.use_cubes) {
    return {.obstacles = {{.reason = "Cubes are switched off for this query."}}};
  }
  if (aggregation.obstacle) {
    return {.obstacles = {{.reason = "No cube can answer it, as " + *aggregation.obstacle}}};
  }
  const Candidates candidates = candidates_for(aggregation);
  if (candidates.empty()) {
    return {.obstacles = {{.reason = "No cube has one of its tables as the fact table."}}};
  }
  std::vector<Candidate*> viable;
  for (const auto& candidate : candidates) {
    if (candidate->viable()) {
      viable.push_back(candidate.get());
    }
  }
  // An answer that is whole and exact is worth any wait, and then the cheapest wins.
  std::ranges::sort(viable, {}, [&](const Candidate* each) {
    return std::tuple(cube_with_more_history(context_.snapshot, *each->served(), context_.control) != nullptr,
                      each->estimates(), each->cost());
  });
  AggregationPlan plan;
  for (Candidate* candidate : viable) {
    if (auto obstacle = missing_frozen_rows(context_, aggregation, *candidate->served())) {
      plan.obstacles.push_back(std::move(*obstacle));
      continue;
    }
    if (answer_with(*candidate, index, plan)) {
      return plan;
    }
    if (!candidate->reads_summaries()) {
      break;  // What failed on a value would fail in another cube too.
    }
  }
  for (const auto& candidate : candidates) {
    append(plan.obstacles, candidate->obstacles());
    if (plan.use.cube.empty()) {
      plan.use = candidate->use();
    }
    // Raw rows lack what a removed file held, and the user should know that the cube has it.
    if (const ServedCube* served = candidate->served()) {
      note(kOpenEnd, served->removal_warnings());
    }
  }
  return plan;
}

bool Router::answer_with(Candidate& candidate, std::size_t index, AggregationPlan& plan) {
  const Cube& cube = candidate.served()->cube();
  bool mixed = false;
  std::optional<std::vector<Column>> result;
  try {
    if (!explaining_) {
      candidate.check_frozen_rows();
    }
    mixed = candidate.needs_source();
    if (mixed && !explaining_) {
      before_reading_facts(cube.fact(), candidate.obstacles());
      candidate.add_source_rows();
    }
    result = candidate.run();
  } catch (const UserError& error) {
    if (!is_fault_of_the_rows(error)) {
      throw;
    }
    const bool over_a_value = error.code() == ErrorCode::kEvaluation || error.code() == ErrorCode::kOverflow;
    plan.obstacles.push_back({cube.name(), over_a_value ? kFailedOnAValue : error.what(), {}});
    return false;
  }
  if (!result) {
    plan.obstacles.push_back({cube.name(), "Its TOP_N summaries do not prove the answer.",
                              "raise the measure's number of rows, or make its ranked columns dimensions"});
    return false;
  }
  statement_.answer(index, std::move(*result));
  plan = candidate.plan();
  if (mixed) {
    plan.obstacles = candidate.obstacles();
  } else if (context_.store != nullptr) {
    signatures_[index] = candidate.signature();
  }
  used_cube_ |= !mixed || !plan.cuboids.empty();
  used_source_ |= mixed;
  note(context_.snapshot.as_of(cube, context_.control), candidate.warnings());
  return true;
}

/// Beside a cube's cells, any table that is no model's fact table serves as a lookup. Explaining joins the
/// table's empty stand-in.
std::string Router::rows_to_join(const std::string& name) {
  const Project& project = context_.snapshot.project();
  const Table& table = *project.find_table(name);
  if (std::ranges::count(joined_tables_, name) == 0) {
    joined_tables_.push_back(name);
  }
  prepare_raw_rows(table, std::ranges::any_of(project.models(), [&](const Model& model) {
                     return model.tables.front() == &table;
                   }));
  return explaining_ ? "FROM " + quote_name(name) : *raw_rows_.at(name);
}

void Router::prepare_raw_rows(const Table& table, bool has_facts) {
  used_source_ |= has_facts;
  if (explaining_) {
    return;
  }
  if (has_facts) {
    std::vector<Obstacle> obstacles;
    for (const AggregationPlan& plan : plans_) {
      append(obstacles, plan.obstacles);
    }
    before_reading_facts(table, obstacles);
  }
  if (table.is_stream()) {
    const StreamingRows rows = streaming_rows(context_.snapshot, table, context_.control);
    raw_rows_[table.name()] = streaming_rows_.emplace_back(rows.select).get();
    note(rows.as_of);
    return;
  }
  raw_rows_[table.name()] = &context_.snapshot.listings().select(table, context_.control);
  note(context_.snapshot.listings().check(table).time);
}

void Router::prepare_raw_rows() {
  const Project& project = context_.snapshot.project();
  for (const std::string& name : statement_.tables_to_read()) {
    const Table& table = *project.find_table(name);
    prepare_raw_rows(table, !table.lookup_only);
  }
  for (const Cube& cube : project.cubes()) {
    if (context_.options.use_cubes && cube.definition.freeze_after &&
        raw_rows_.contains(cube.fact().name())) {
      check_frozen_rows(cube);
    }
  }
}

void Router::check_frozen_rows(const Cube& cube) {
  const ServedCube& served = context_.snapshot.served(cube, context_.control);
  if (!cube.fact().is_live() && served.irreplaceable(context_.control).empty()) {
    return;
  }
  const auto check = [&](const std::string& filter) {
    refuse_to_miss_frozen_rows(context_.snapshot, served, TimeRange{}, filter, views_);
  };
  if (is_read_outside_aggregations(cube.fact())) {
    check({});
  }
  for (std::size_t index = 0; index < plans_.size(); ++index) {
    const sql::Aggregation& aggregation = statement_.aggregations()[index];
    if (plans_[index].cube.empty() && reads(aggregation, cube.fact())) {
      check(partition_filter(aggregation, *cube.model));
    }
  }
}

bool Router::is_read_outside_aggregations(const Table& table) const {
  sql::Statement copy(context_.database, sql_, context_.options.parameters);
  for (std::size_t index = 0; index < copy.aggregations().size(); ++index) {
    const sql::Aggregation& aggregation = copy.aggregations()[index];
    const bool hides_tables =
        plans_[index].cube.empty() && std::ranges::any_of(aggregation.relations, &sql::Relation::opaque);
    if (!aggregation.obstacle && !hides_tables) {
      copy.answer(index, query::no_rows_of(aggregation));
    }
  }
  const auto is_it = [&](const std::string& name) { return same_name(name, table.name()); };
  return std::ranges::any_of(copy.tables_to_read(), is_it) || std::ranges::any_of(joined_tables_, is_it);
}

void Router::before_reading_facts(const Table& table, const std::vector<Obstacle>& obstacles) const {
  if (!context_.options.pushdown) {
    throw UserError(ErrorCode::kNoCube, "{}The query needs raw rows of {}, which --no-pushdown forbids.{}",
                    sql_.where(), table.name(), describe_as_list(obstacles));
  }
  context_.gate.before_reading_facts(table.name(), obstacles);
}

void Router::note(Time as_of, const std::vector<std::string>& warnings) {
  as_of_ = std::min(as_of_, as_of);
  for (const std::string& warning : warnings) {
    if (std::ranges::count(warnings_, warning) == 0) {
      warnings_.push_back(warning);
    }
  }
}

QueryReport Router::report() {
  Route route = used_source_ ? Route::kSource : Route::kLookup;
  if (used_cube_) {
    route = used_source_ ? Route::kMixed : Route::kCube;
  }
  return {route, as_of_ == kOpenEnd ? context_.snapshot.home().now() : as_of_, std::move(warnings_),
          std::move(plans_)};
}

QueryReport Router::run(sql::ResultSink& sink) {
  push_down(context_, views_, statement_, plans_, /*explaining=*/false);
  statement_.run([&](const std::string& table) { return *raw_rows_.at(table); }, sink, views_);
  return report();
}

std::vector<std::string> Router::tables_read() const {
  std::vector<std::string> tables = statement_.tables_to_read();
  for (const std::string& joined : joined_tables_) {
    if (std::ranges::count(tables, joined) == 0) {
      tables.push_back(joined);
    }
  }
  return tables;
}

Explanation Router::explanation() {
  push_down(context_, views_, statement_, plans_, /*explaining=*/true);
  return {report(), tables_read()};
}

}  // namespace cubit::engine
