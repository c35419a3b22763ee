#include "engine/answer/pushdown.hpp"

#include <algorithm>
#include <map>

#include "engine/access/caller.hpp"
#include "source/databases/pushdown.hpp"

namespace cubit::engine {
namespace {

namespace databases = source::databases;

/// The table of each relation, if all are of one database and still to be read.
std::vector<databases::DatabaseTable> tables_of(const Project& project, const sql::Statement& statement,
                                                const sql::Aggregation& aggregation) {
  std::vector<databases::DatabaseTable> tables;
  for (const sql::Relation& relation : aggregation.relations) {
    const Table* table = project.find_table(relation.table);
    if (table == nullptr || !table->is_live() ||
        std::ranges::count(statement.tables_to_read(), relation.table) == 0 ||
        (!tables.empty() && tables.front().origin.name.text != table->origin->name.text)) {
      return {};
    }
    tables.push_back({*table->origin, table->definition, table->schema});
  }
  return tables;
}

class Pusher {
 public:
  Pusher(const QueryContext& context, databases::StatementViews& views, sql::Statement& statement,
         bool explaining)
      : views_(views),
        statement_(statement),
        explaining_(explaining),
        // The SQL and the reasons would show a caller's row rules.
        gives_details_(!context.options.caller ||
                       !context.options.caller->has_rules(context.snapshot.project().name())) {}

  void push(std::size_t index, const std::vector<databases::DatabaseTable>& tables) {
    Outcome outcome{tables.front().origin.name.text};
    try {
      outcome.sentence = try_to_push(index, tables, outcome.result);
    } catch (const UserError& error) {
      if (!explaining_ || error.code() != ErrorCode::kBadSource) {
        throw;
      }
      outcome.sentence = error.what();
    }
    outcomes_[index] = std::move(outcome);
  }

  void finish(std::span<AggregationPlan> plans) {
    for (auto& [index, outcome] : outcomes_) {
      if (outcome.result) {
        statement_.answer(index, *std::move(outcome.result));
      }
      plans[index].obstacles.push_back({.reason = std::move(outcome.sentence)});
    }
  }

 private:
  struct Outcome {
    std::string source;
    std::string sentence;
    std::optional<std::vector<Column>> result;
  };

  std::string fetched(const std::string& source, const std::string& reason) const {
    return fmt::format("Its rows are fetched from source {}{}.", source,
                       gives_details_ ? ", as " + reason : "");
  }

  /// Returns a sentence on what happened.
  std::string try_to_push(std::size_t index, const std::vector<databases::DatabaseTable>& tables,
                          std::optional<std::vector<Column>>& result) {
    const SourceDefinition& origin = tables.front().origin;
    const databases::Pushdown pushdown(databases::view_under(views_, origin),
                                       statement_.aggregations()[index], tables, views_);
    if (!pushdown.obstacle().empty()) {
      return fetched(origin.name.text, pushdown.obstacle());
    }
    if (explaining_) {
      return fmt::format("It is pushed down to source {}{}", origin.name.text,
                         gives_details_ ? ": " + pushdown.text() : ".");
    }
    try {
      result = pushdown.run(views_);
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kBadSource && error.code() != ErrorCode::kLimitExceeded) {
        throw;
      }
      start_anew(origin);
      return fetched(origin.name.text, "the database could not compute it");
    }
    return result ? fmt::format("It is pushed down to source {}.", origin.name.text)
                  : fetched(origin.name.text, "the database would compute some row differently");
  }

  /// A failure may have ended the transaction. What was computed in it would not agree with later reads.
  void start_anew(const SourceDefinition& origin) {
    views_.release(origin);
    for (auto& [index, outcome] : outcomes_) {
      if (outcome.result && outcome.source == origin.name.text) {
        outcome = {outcome.source, fetched(outcome.source, "the database failed on another aggregation")};
      }
    }
  }

  databases::StatementViews& views_;
  sql::Statement& statement_;
  bool explaining_;
  bool gives_details_;
  std::map<std::size_t, Outcome> outcomes_;  ///< By aggregation.
};

}  // namespace

void push_down(const QueryContext& context, databases::StatementViews& views, sql::Statement& statement,
               std::span<AggregationPlan> plans, bool explaining) {
  const Project& project = context.snapshot.project();
  if (project.sources().empty() || !context.options.use_cubes) {
    return;
  }
  Pusher pusher(context, views, statement, explaining);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const sql::Aggregation& aggregation = statement.aggregations()[index];
    if (!plans[index].cube.empty() || aggregation.obstacle) {
      continue;
    }
    if (const auto tables = tables_of(project, statement, aggregation); !tables.empty()) {
      pusher.push(index, tables);
    }
  }
  pusher.finish(plans);
  if (statement.tables_to_read().empty()) {
    views.release();  // The client may be slow to take the rows.
  }
}

}  // namespace cubit::engine
