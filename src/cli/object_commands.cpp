#include <algorithm>

#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "engine/browse/overview.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/engine.hpp"

namespace cubit::cli {
namespace {

engine::Definitions definitions_of(engine::Engine& engine) { return {engine.core(), nullptr}; }

int drop_definition(engine::Engine& engine, const Arguments& arguments, const char* kind) {
  definitions_of(engine).drop(arguments.project, kind, arguments.name);
  return done("Dropped {} {}.", kind, arguments.name);
}

}  // namespace

int list_projects(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"name"},
                   {"tables", TypeId::kBigInt},
                   {"models", TypeId::kBigInt},
                   {"cubes", TypeId::kBigInt},
                   {"description"}});
  for (const std::string& name : definitions_of(engine).projects()) {
    const engine::Overview project(engine.core(), name, nullptr);
    listing.add({name, number(project.tables().size()), number(project.models().size()),
                 number(project.cubes().size()),
                 text_or_null(project.labels(engine::kProjectKind, "").description)});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int create_project(engine::Engine& engine, const Arguments& arguments) {
  definitions_of(engine).create_project(arguments.name, Dialect::kDuckDb, "");
  return done("Created project {}.", arguments.name);
}

int drop_project(engine::Engine& engine, const Arguments& arguments) {
  if (arguments.name.empty()) {  // It would stand for the only project.
    throw UserError(ErrorCode::kInvalidArgument, "Name the project to drop.");
  }
  definitions_of(engine).drop_project(arguments.name, arguments.force);
  return done("Dropped project {}.", arguments.name);
}

int list_tables(engine::Engine& engine, const Arguments& arguments) {
  const engine::Overview project(engine.core(), arguments.project, nullptr);
  Listing listing({{"name"}, {"kind"}, {"columns", TypeId::kBigInt}});
  for (const engine::Relation& table : project.relations()) {
    listing.add({table.name, table.kind, number(table.columns.size())});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int reload_tables(engine::Engine& engine, const Arguments& arguments) {
  std::vector<std::string> tables;
  if (!arguments.name.empty()) {
    tables.push_back(
        engine::Overview(engine.core(), arguments.project, nullptr).relation(arguments.name).name);
  }
  const engine::Reloaded reloaded = definitions_of(engine).reload(arguments.project, tables, arguments.force);
  std::ranges::for_each(reloaded.report.changes, say);
  std::ranges::for_each(reloaded.report.discards, say);
  if (reloaded.report.changes.empty()) {
    say(fmt::format("Project {} is unchanged.", reloaded.report.project));
  }
  for (const std::string& table : reloaded.missed) {
    warn(fmt::format("{} has no source that can be reached, so it keeps its columns.", table));
  }
  return 0;
}

int drop_source(engine::Engine& engine, const Arguments& arguments) {
  return drop_definition(engine, arguments, engine::kSourceKind);
}

int drop_table(engine::Engine& engine, const Arguments& arguments) {
  return drop_definition(engine, arguments, engine::kTableKind);
}

int drop_model(engine::Engine& engine, const Arguments& arguments) {
  return drop_definition(engine, arguments, engine::kModelKind);
}

int drop_view(engine::Engine& engine, const Arguments& arguments) {
  return drop_definition(engine, arguments, engine::kViewKind);
}

}  // namespace cubit::cli
