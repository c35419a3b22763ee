#include <filesystem>
#include <type_traits>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "engine/engine.hpp"
#include "engine/planning/advising.hpp"
#include "model/stored_form.hpp"
#include "model/yaml.hpp"

namespace cubit::cli {
namespace {

/// Never overwrites: the user may have edited an earlier proposal.
void save_proposal(const std::string& path, const std::string& yaml) {
  FileSystem& files = local_file_system();
  if (!std::filesystem::exists(path)) {
    files.create(path)->write_at(0, std::as_bytes(std::span(yaml)));
  } else if (as_text(files.map(path)->bytes()) != yaml) {
    throw UserError(
        ErrorCode::kConflict,
        "{0} exists, and quickstart would write something else there. To use it, run 'cubit apply {0}' and "
        "'cubit build --all'; to start afresh, move it away.",
        path);
  }
}

/// The project that is named, else the only one. It is empty if it is still to be made.
ProjectDefinition existing_project(engine::Engine& engine, const std::string& name) {
  try {
    return parse_yaml(engine.export_yaml(name), "export");
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
    return {.name = Text{name.empty() ? "default" : name}};
  }
}

template <class Existing, class Proposed>
void refuse_to_replace(const std::vector<Existing>& existing, const Proposed& proposed,
                       std::string_view kind) {
  for (const Existing& other : existing) {
    bool differs = true;
    if constexpr (std::is_same_v<Existing, Proposed>) {
      differs = !same_definition(other, proposed);
    }
    if (differs && same_name(other.name.text, proposed.name.text)) {
      throw UserError(ErrorCode::kConflict,
                      "The project already has a {} '{}', which quickstart would replace. Rename the data, "
                      "or try it in a new home with --home.",
                      kind, other.name.text);
    }
  }
}

/// The proposal's YAML, as part of the existing project, of which it must change nothing.
std::string fit_into(const ProjectDefinition& existing, const std::string& yaml, const std::string& path) {
  const ProjectDefinition proposed = parse_yaml(yaml, std::filesystem::absolute(path));
  refuse_to_replace(existing.tables, proposed.tables.front(), "table");
  refuse_to_replace(existing.models, proposed.tables.front(), "model");
  refuse_to_replace(existing.models, proposed.models.front(), "model");
  refuse_to_replace(existing.cubes, proposed.cubes.front(), "cube");
  const std::string& project = existing.name.value().text;
  return same_name(project, "default") ? yaml : fmt::format("project: {}\n{}", yaml_scalar(project), yaml);
}

}  // namespace

int quickstart(engine::Engine& engine, const Arguments& arguments) {
  const advisor::Advice proposal = with_progress([&](Control& control) {
    return engine::advise(
        engine.core(),
        {.tables = {arguments.path}, .yaml_folder = std::filesystem::current_path(), .afresh = true}, nullptr,
        control);
  });
  const std::string path = parse_yaml(proposal.yaml, "advice").tables.front().name.text + ".yaml";
  save_proposal(path, fit_into(existing_project(engine, arguments.project), proposal.yaml, path));
  tell(fmt::format("Wrote {}.", path));

  Arguments next = arguments;
  next.project = engine.apply({.path = path, .project = arguments.project}).project;
  next.cube = proposal.cubes.front();
  next.path.clear();
  with_progress(
      [&](Control& control) { engine.build({.cube = next.cube, .project = next.project}, control); });
  tell(fmt::format("Built cube {}. It answers queries such as:\n\n{}\n", next.cube, proposal.example));
  next.sql = proposal.example;
  const int status = run_sql(engine, next);
  tell(
      fmt::format("\nAsk your own with 'cubit sql'. To change the cube, edit {0}, then run 'cubit apply {0}' "
                  "and 'cubit build {1}'.",
                  path, next.cube));
  return status;
}

void print_applied(const engine::ApplyReport& report, const Arguments& arguments) {
  std::vector<std::string> lines = report.changes;
  lines.insert(lines.end(), report.discards.begin(), report.discards.end());
  if (arguments.format != Format::kTable) {
    Listing listing({{"project"}, {"change"}, {"needs_force", TypeId::kBoolean}});
    for (std::size_t index = 0; index < lines.size(); ++index) {
      listing.add({report.project, lines[index], flag(index >= report.changes.size())});
    }
    std::move(listing).print(arguments.format);
    return;
  }
  for (const std::string& line : lines) {
    say(line);
  }
  if (lines.empty()) {
    say(fmt::format("Project {} is unchanged.", report.project));
  } else if (arguments.dry_run) {
    say(fmt::format("This was a dry run, so nothing has changed.{}",
                    report.discards.empty() ? "" : " Applying it needs --force."));
  } else {
    say(fmt::format("Applied to project {}.", report.project));
  }
}

int apply(engine::Engine& engine, const Arguments& arguments) {
  if (std::error_code ignored; std::filesystem::is_directory(arguments.path, ignored)) {
    return import_kylin(engine, arguments);
  }
  if (!arguments.data.empty() || !arguments.encodings.empty() || !arguments.source.empty()) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "--data, --source and --encoding go with a folder of Kylin's JSON, which {} is not. In YAML, set a "
        "table's 'path' and 'encoding'.",
        arguments.path);
  }
  const engine::ApplyReport report =
      engine.apply({arguments.path, arguments.dry_run, arguments.force, arguments.project});
  print_applied(report, arguments);
  return 0;
}

int export_yaml(engine::Engine& engine, const Arguments& arguments) {
  write_output(engine.export_yaml(arguments.project));
  return 0;
}

}  // namespace cubit::cli
