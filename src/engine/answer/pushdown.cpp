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
  Pusher(const QueryContext& context, sql::Statement& statement, bool explaining)
      : control_(context.control),
        statement_(statement),
        explaining_(explaining),
        // The SQL and the reasons would show a caller's row rules.
        gives_details_(!context.options.caller ||
                       !context.options.caller->has_rules(context.snapshot.project().name())) {}

  /// Returns a sentence on what happened.
  std::string push(std::size_t index, const std::vector<databases::DatabaseTable>& tables) {
    const SourceDefinition& origin = tables.front().origin;
    const auto fetched = [&](const std::string& reason) {
      return fmt::format("Its rows are fetched from source {}{}.", origin.name.text,
                         gives_details_ ? ", as " + reason : "");
    };
    std::shared_ptr<databases::View>& view = views_[origin.name.text];
    if (!view) {
      view = databases::open_view(origin, control_);
    }
    const databases::Pushdown pushdown(view, statement_.aggregations()[index], tables, control_);
    if (!pushdown.obstacle().empty()) {
      return fetched(pushdown.obstacle());
    }
    if (explaining_) {
      return fmt::format("It is pushed down to source {}{}", origin.name.text,
                         gives_details_ ? ": " + pushdown.text() : ".");
    }
    std::optional<std::vector<Column>> result;
    try {
      result = pushdown.run(control_);
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kBadSource && error.code() != ErrorCode::kLimitExceeded) {
        throw;
      }
      view.reset();
      return fetched("the database could not compute it");
    }
    if (!result) {
      return fetched("the database would compute some row differently");
    }
    statement_.answer(index, *std::move(result));
    return fmt::format("It is pushed down to source {}.", origin.name.text);
  }

 private:
  Control& control_;
  sql::Statement& statement_;
  bool explaining_;
  bool gives_details_;
  std::map<std::string, std::shared_ptr<databases::View>> views_;
};

}  // namespace

void push_down(const QueryContext& context, sql::Statement& statement, std::span<AggregationPlan> plans,
               bool explaining) {
  const Project& project = context.snapshot.project();
  if (project.sources().empty() || !context.options.use_cubes) {
    return;
  }
  Pusher pusher(context, statement, explaining);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const sql::Aggregation& aggregation = statement.aggregations()[index];
    if (!plans[index].cube.empty() || aggregation.obstacle) {
      continue;
    }
    try {
      if (const auto tables = tables_of(project, statement, aggregation); !tables.empty()) {
        plans[index].obstacles.push_back({.reason = pusher.push(index, tables)});
      }
    } catch (const UserError& error) {
      if (!explaining || error.code() != ErrorCode::kBadSource) {
        throw;
      }
      plans[index].obstacles.push_back({.reason = error.what()});
    }
  }
}

}  // namespace cubit::engine
