#include "server/pg/catalog/listing.hpp"

#include <map>

#include "base/text.hpp"
#include "engine/access/restricted.hpp"
#include "engine/answer/snapshot.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/serving/snapshots.hpp"

namespace cubit::pg {
namespace {

/// In Kylin's dialect, a table's name holds its schema.
Relation relation_named(const std::string& name, Dialect dialect) {
  const std::size_t dot = dialect == Dialect::kKylin ? name.find('.') : std::string::npos;
  return dot == std::string::npos ? Relation{kPublicSchema, name}
                                  : Relation{name.substr(0, dot), name.substr(dot + 1)};
}

/// A name alone finds the relation in DEFAULT, or else the one without a schema, or else the only one.
void mark_shadowed(std::vector<Relation>& relations) {
  std::map<std::string, std::vector<const Relation*>> by_name;
  for (const Relation& relation : relations) {
    by_name[lower_case(relation.name)].push_back(&relation);
  }
  const auto rank = [](const Relation* one) {
    return same_name(one->schema, "DEFAULT") ? 2 : one->schema == kPublicSchema ? 1 : 0;
  };
  for (Relation& relation : relations) {
    for (const Relation* other : by_name.at(lower_case(relation.name))) {
      relation.needs_schema = relation.needs_schema || (other != &relation && rank(other) >= rank(&relation));
    }
  }
}

}  // namespace

std::vector<std::string> projects_open_to(engine::Engine& engine, const engine::Caller& caller) {
  std::vector<std::string> projects = engine.core().snapshots().project_names();
  std::erase_if(projects,
                [&](const std::string& project) { return !caller.may(engine::Role::kQuery, project); });
  return projects;
}

Listing listing_for(engine::Engine& engine, const engine::CallerPtr& caller,
                    const std::string& project_name) {
  const std::shared_ptr<const engine::Snapshot> snapshot = engine.core().snapshot(project_name);
  const engine::Project& project = snapshot->project();
  const std::shared_ptr<sql::Database> database = engine::database_for(project, caller.get());
  Listing listing{caller->name(), project.name(), projects_open_to(engine, *caller), {}};
  const auto add = [&](const std::string& name, bool is_view) {
    if (engine::sees_relation(project, caller.get(), name)) {
      Relation& relation = listing.relations.emplace_back(relation_named(name, project.dialect()));
      relation.is_view = is_view;
      relation.columns = database->describe("FROM " + quote_name(name));
    }
  };
  for (const engine::Table& table : project.tables()) {
    add(table.name(), /*is_view=*/false);
  }
  for (const engine::Model& model : project.models()) {
    if (project.find_table(model.definition.name.text) == nullptr) {
      add(model.definition.name.text, /*is_view=*/true);
    }
  }
  for (const ViewDefinition& view : project.views()) {
    add(view.name.text, /*is_view=*/true);
  }
  mark_shadowed(listing.relations);
  return listing;
}

}  // namespace cubit::pg
