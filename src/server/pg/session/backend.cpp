#include "server/pg/session/backend.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "engine/access/access.hpp"
#include "engine/engine.hpp"
#include "server/pg/catalog/listing.hpp"
#include "server/pg/wire/error.hpp"
#include "server/results/reports.hpp"

namespace cubit::pg {
namespace {

using Kind = Command::Kind;
using Clock = std::chrono::steady_clock;

constexpr const char* kPlanColumn = "QUERY PLAN";
constexpr std::chrono::milliseconds kCatalogTimeout = std::chrono::seconds(30);

/// The engine's limits do not reach queries of the catalog.
class TimeLimit final : public Control {
 public:
  TimeLimit(Control& outer, std::chrono::milliseconds time) : outer_(outer), time_(time) {}

  void check() override {
    outer_.check();
    if (Clock::now() > start_ + time_) {
      throw UserError(ErrorCode::kTimeout, "A query of the catalog may take at most {} ms.", time_.count());
    }
  }

 private:
  Control& outer_;
  std::chrono::milliseconds time_;
  Clock::time_point start_ = Clock::now();
};

sql::Result table_of_texts(std::initializer_list<std::string> names) {
  std::vector<sql::ResultColumn> columns;
  for (const std::string& name : names) {
    columns.push_back({name, {TypeId::kVarchar}, "VARCHAR"});
  }
  sql::Result table;
  table.begin(columns);
  return table;
}

void send(sql::Result table, sql::ResultSink& sink) {
  sink.begin(table.columns);
  sink.add(std::move(table.values));
}

}  // namespace

void Backend::refresh_caller() {
  caller_ = services_.access->refresh(caller_);
  caller_->require(engine::Role::kQuery, settings_.database());
}

engine::QueryOptions Backend::options_with(std::vector<sql::Parameter> parameters) const {
  return {.project = settings_.database(),
          .parameters = std::move(parameters),
          .caller = caller_,
          .timeout = settings_.statement_timeout()};
}

Listing Backend::listing() const { return listing_for(services_.engine, caller_, settings_.database()); }

sql::Result Backend::shown(const std::string& name) const {
  if (!name.empty()) {
    const Setting setting = settings_.get(name);
    sql::Result table = table_of_texts({setting.name});
    table.values.front().push_back(setting.value);
    return table;
  }
  sql::Result table = table_of_texts({"name", "setting"});
  for (const Setting& setting : settings_.all()) {
    table.values[0].push_back(setting.name);
    table.values[1].push_back(setting.value);
  }
  return table;
}

sql::Description Backend::describe(const Prepared& statement, std::vector<sql::Parameter> parameters) const {
  if (statement.command.kind == Kind::kShow) {
    return {shown(statement.command.name).columns, {}};
  }
  const Translation& query = *statement.query;
  sql::Description description =
      query.reads_catalog ? catalogs_.of(listing())->describe(query.sql, parameters)
                          : services_.engine.describe(query.sql, options_with(std::move(parameters)));
  if (statement.command.kind == Kind::kExplain) {
    description.columns = table_of_texts({kPlanColumn}).columns;
  }
  return description;
}

Producer Backend::producer(const Prepared& statement, std::vector<sql::Parameter> parameters) const {
  if (statement.command.kind == Kind::kShow) {
    return [table = std::make_shared<sql::Result>(shown(statement.command.name))](sql::ResultSink& sink,
                                                                                  Control&) {
      send(std::move(*table), sink);
      return std::vector<std::string>();
    };
  }
  engine::QueryOptions options = options_with(std::move(parameters));
  if (statement.command.kind == Kind::kExplain) {
    if (statement.query->reads_catalog) {
      throw Error(state::kUnsupported, "A query of the catalog has no route to explain.");
    }
    return [&engine = services_.engine, query = statement.query, options = std::move(options)](
               sql::ResultSink& sink, Control& control) {
      const engine::Explanation explanation = engine.explain(query->sql, options, control);
      sql::Result table = table_of_texts({kPlanColumn});
      for (const std::string& line : results::lines_of(explanation)) {
        table.values.front().push_back(line);
      }
      send(std::move(table), sink);
      return explanation.report.warnings;
    };
  }
  if (statement.query->reads_catalog) {
    return [catalog = catalogs_.of(listing()), query = statement.query, options = std::move(options)](
               sql::ResultSink& sink, Control& control) {
      TimeLimit limited(control, options.timeout.count() == 0 ? kCatalogTimeout
                                                              : std::min(options.timeout, kCatalogTimeout));
      catalog->query(query->sql, options.parameters, sink, limited);
      return std::vector<std::string>();
    };
  }
  return [&engine = services_.engine, query = statement.query, options = std::move(options)](
             sql::ResultSink& sink, Control& control) {
    return engine.query(query->sql, options, sink, control).warnings;
  };
}

void Backend::check_search_path(std::string_view search_path) const {
  const std::vector<std::string> schemas = Settings::schemas_in(search_path);
  if (schemas.empty() || schemas == std::vector<std::string>{kPublicSchema}) {
    return;
  }
  const std::vector<Relation> relations = listing().relations;
  std::set<std::string> found;
  for (const std::string& schema : schemas) {
    for (const Relation& relation : relations) {
      if (same_name(relation.schema, schema) && found.insert(lower_case(relation.name)).second &&
          relation.needs_schema) {
        throw Error(state::kUnsupported,
                    "search_path cannot make {0} mean {1}.{0}, as another schema has that name too. "
                    "Leave it as it is, and write the schema in queries.",
                    relation.name, relation.schema);
      }
    }
  }
}

}  // namespace cubit::pg
