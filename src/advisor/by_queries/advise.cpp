#include <algorithm>
#include <cmath>
#include <deque>

#include "advisor/by_queries/drafts.hpp"
#include "advisor/by_queries/requirements.hpp"
#include "base/counted.hpp"
#include "base/units.hpp"
#include "model/yaml.hpp"
#include "sql/cube_binder.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::advisor {
namespace {

constexpr std::size_t kMostQueriesAnalysed = 20'000;

/// A lookup gets no cube of its own if the fact table that joins it has this many times its rows.
constexpr double kSmallLookupRatio = 20;

constexpr double kLeastUsualBudget = 16 << 20;
constexpr double kBytesOfARowInADatabase = 32;

/// What is known of one query.
struct QueryCase {
  Verdict verdict;
  std::optional<ReadableQuery> readable;
  std::vector<const Need*> needs;
  std::string refusal;  ///< The first reason why a part of it has no need.
};

/// Runs `action`, and gives the message if it fails over a query.
template <class Action>
std::string mistake_of(Action&& action) {
  try {
    action();
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kInvalidSql && error.code() != ErrorCode::kEvaluation &&
        error.code() != ErrorCode::kUnsupported && error.code() != ErrorCode::kLimitExceeded &&
        error.code() != ErrorCode::kInvalidArgument) {
      throw;
    }
    return error.what();
  }
  return {};
}

class QueryAdvisor {
 public:
  explicit QueryAdvisor(const Setting& setting) : setting_(setting), profiler_(setting) {}

  void add(LoggedQuery query) {
    QueryCase& added = cases_.emplace_back(QueryCase{{std::move(query)}});
    if (cases_.size() > kMostQueriesAnalysed) {
      added.verdict.reason =
          fmt::format("Only the {} queries that ran most are analysed.", with_commas(kMostQueriesAnalysed));
      return;
    }
    added.verdict.reason = mistake_of([&] {
      added.readable = make_readable(setting_, added.verdict.query.sql);
      analyse(added);
    });
  }

  Advice finish() && {
    std::vector<Need*> wanted;
    for (auto& [key, need] : needs_) {
      if (need.weight > 0 && !is_small_lookup(need.star->fact())) {
        wanted.push_back(&need);
      }
    }
    std::ranges::stable_sort(wanted, std::greater(), &Need::weight);
    const double budget = setting_.budget > 0 ? static_cast<double>(setting_.budget) : usual_budget();
    Design design;
    Advice advice{.bytes = static_cast<std::uint64_t>(design_cubes(profiler_, wanted, budget, design))};
    judge_all(write_design(setting_, design));
    for (const CubeDesign& cube : design.cubes) {
      advice.cubes.push_back(cube.name.text);
    }
    summarize(advice, budget, design);
    advice.yaml = write_design(setting_, design);
    return advice;
  }

 private:
  struct Found {
    Star* star;
    Requirement requirement;
    std::size_t aggregation;
  };

  /// Adds what the aggregation requires to `found`, or says why no cube can serve it.
  std::optional<std::string> find(Rehearsal& rehearsal, std::size_t index, bool constants_are_real,
                                  std::vector<Found>& found) {
    const sql::Aggregation& aggregation = rehearsal.aggregations()[index];
    const int fact = fact_of(aggregation, profiler_);
    if (aggregation.obstacle || fact < 0) {
      return aggregation.obstacle.value_or("it starts from the rows of a subquery");
    }
    const std::string& table = aggregation.relations[fact].table;
    Star& star = stars_.try_emplace(table, profiler_, table).first->second;
    Requirement requirement = requirement_of(aggregation, fact, constants_are_real, star, profiler_);
    if (requirement.dimensions.size() > kMaxDimensions) {
      return fmt::format("it needs more than {} dimensions", kMaxDimensions);
    }
    std::optional<std::string> miss = rehearsal.serve(index, star.cube_for(requirement));
    if (!miss) {
      found.push_back({&star, std::move(requirement), index});
    }
    return miss;
  }

  void analyse(QueryCase& query) {
    const ReadableQuery& readable = query.readable.value();
    Rehearsal rehearsal(setting_, readable);
    std::vector<Found> found;
    for (std::size_t index = 0; index < rehearsal.aggregations().size(); ++index) {
      if (rehearsal.serve_from(index, setting_.cubes, profiler_) == nullptr) {
        const std::optional<std::string> miss = find(rehearsal, index, readable.parameters.empty(), found);
        query.refusal = query.refusal.empty() ? miss.value_or("") : query.refusal;
      }
    }
    std::vector<std::string> raw = rehearsal.tables_to_read();
    raw.insert(raw.end(), rehearsal.joined_tables().begin(), rehearsal.joined_tables().end());
    double raw_rows = 0;
    for (const std::string& table : raw) {
      raw_rows = std::max(raw_rows, profiler_.rows(table));
    }
    for (Found& one : found) {
      // A cube gains little for a query that reads as many rows anyway.
      if (raw_rows == 0 || raw_rows < profiler_.rows(one.star->fact())) {
        Need& need = needs_
                         .try_emplace({one.star->fact(), one.requirement},
                                      Need{one.star, one.requirement, &readable, one.aggregation})
                         .first->second;
        need.weight += static_cast<double>(query.verdict.query.runs) / static_cast<double>(found.size());
        query.needs.push_back(&need);
      }
    }
  }

  bool is_small_lookup(const std::string& table) {
    return std::ranges::any_of(stars_, [&](const auto& entry) {
      return entry.second.looks_up(table) &&
             kSmallLookupRatio * profiler_.rows(table) < profiler_.rows(entry.first);
    });
  }

  /// As much as the fact tables take.
  double usual_budget() {
    double bytes = 0;
    for (const auto& [fact, star] : stars_) {
      const auto stored = static_cast<double>(profiler_.source(fact).bytes);
      bytes += stored > 0 ? stored : kBytesOfARowInADatabase * profiler_.rows(fact);
    }
    return std::max(bytes, kLeastUsualBudget);
  }

  /// Judges by the cubes as `apply` will read them from `yaml`, beside those that the project has.
  void judge_all(const std::string& yaml) {
    const ProjectDefinition written = parse_yaml(yaml, "advice");
    std::deque<BoundCube> proposed;
    std::vector<const BoundCube*> cubes = setting_.cubes;
    for (const CubeDefinition& cube : written.cubes) {
      const ModelDefinition& model = *std::ranges::find(
          written.models, cube.model.text, [](const ModelDefinition& one) { return one.name.text; });
      cubes.push_back(&proposed.emplace_back(
          sql::bind_cube(setting_.database, sql::bind_model(setting_.database, model), cube)));
    }
    for (const BoundCube* cube : cubes) {
      for (const ModelNode& node : cube->model.nodes) {
        (node.parent < 0 ? facts_ : lookups_).insert(node.table);
      }
    }
    for (QueryCase& query : cases_) {
      setting_.control.check();
      if (query.verdict.reason.empty()) {
        const std::string mistake = mistake_of([&] { judge(query, cubes); });
        query.verdict.reason = mistake.empty() ? query.verdict.reason : mistake;
      }
    }
  }

  /// The first table whose raw rows keep the route from being `cube`, by the router's rule.
  std::optional<std::string> raw_table(const Rehearsal& rehearsal) const {
    for (const std::string& table : rehearsal.joined_tables()) {
      if (facts_.contains(table)) {
        return table;
      }
    }
    for (const std::string& table : rehearsal.tables_to_read()) {
      if (facts_.contains(table) || !lookups_.contains(table)) {
        return table;
      }
    }
    return std::nullopt;
  }

  void judge(QueryCase& query, std::span<const BoundCube* const> cubes) {
    Rehearsal rehearsal(setting_, query.readable.value());
    Verdict& verdict = query.verdict;
    for (std::size_t index = 0; index < rehearsal.aggregations().size(); ++index) {
      if (const BoundCube* cube = rehearsal.serve_from(index, cubes, profiler_);
          cube != nullptr && std::ranges::count(verdict.cubes, cube->name) == 0) {
        verdict.cubes.push_back(cube->name);
      }
    }
    const std::optional<std::string> raw = raw_table(rehearsal);
    std::string cause = query.refusal;
    for (const Need* need : query.needs) {
      cause = cause.empty() ? need->refusal : cause;
    }
    if (raw) {
      verdict.reason =
          fmt::format("It reads the rows of {}, as {}.", *raw,
                      !cause.empty() ? cause : "it needs them one by one, outside any aggregation");
    } else if (verdict.cubes.empty()) {
      verdict.reason = cause.empty() ? "It reads no fact table, so it gets no cube."
                                     : "No cube serves it, as " + cause + '.';
    }
  }

  void summarize(Advice& advice, double budget, Design& design) {
    constexpr std::size_t kLongestQuoted = 160;
    std::uint64_t runs = 0;
    std::uint64_t served_runs = 0;
    std::size_t served = 0;
    std::size_t translated = 0;
    for (QueryCase& query : cases_) {
      const Verdict& verdict = advice.verdicts.emplace_back(std::move(query.verdict));
      runs += verdict.query.runs;
      translated += query.readable && query.readable->translated ? 1 : 0;
      if (verdict.reason.empty()) {
        served_runs += verdict.query.runs;
        ++served;
      } else if (advice.verdicts.size() <= kMostQueriesAnalysed) {
        design.postscript.push_back(fmt::format("{} ({}): {}", verdict.query.origin,
                                                counted(verdict.query.runs, "run"),
                                                one_line(verdict.query.sql, kLongestQuoted)));
        design.postscript.push_back(' ' + verdict.reason);
      }
    }
    advice.coverage =
        static_cast<double>(served_runs) / static_cast<double>(std::max<std::uint64_t>(runs, 1));
    design.preface = {fmt::format("Serves {} of {} different queries from cubes: {:g}% of {}.",
                                  with_commas(served), with_commas(cases_.size()),
                                  std::floor(1000 * advice.coverage) / 10, counted(runs, "run")),
                      design.cubes.empty() ? "There is no new cube to propose."
                                           : fmt::format("It takes about {} of a budget of {}. Run 'cubit "
                                                         "apply' on this file, and then 'cubit build --all'.",
                                                         format_size(advice.bytes),
                                                         format_size(static_cast<std::uint64_t>(budget)))};
    if (translated > 0) {
      design.preface.push_back(fmt::format(
          "Queries in another engine's SQL, which cubit must get in its own: {}.", with_commas(translated)));
    }
    if (cases_.size() > kMostQueriesAnalysed) {
      design.preface.push_back(advice.verdicts.back().reason);
    }
    if (!design.postscript.empty()) {
      design.postscript.insert(design.postscript.begin(), {"", "Not served:"});
    }
  }

  const Setting& setting_;
  Profiler profiler_;
  std::deque<QueryCase> cases_;
  std::map<std::string, Star> stars_;  ///< By fact table.
  std::map<std::pair<std::string, Requirement>, Need> needs_;
  std::set<std::string> facts_;
  std::set<std::string> lookups_;
};

}  // namespace

Advice advise_from_queries(const Setting& setting, std::vector<LoggedQuery> queries) {
  Control& control = setting.control;
  control.begin_step("Read the queries", queries.size(), "queries");
  QueryAdvisor advisor(setting);
  for (LoggedQuery& query : queries) {
    control.check();
    advisor.add(std::move(query));
    control.advance(1);
  }
  return std::move(advisor).finish();
}

}  // namespace cubit::advisor
