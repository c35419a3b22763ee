#include "engine/definitions/apply.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "build/builder.hpp"
#include "engine/definitions/meaning.hpp"
#include "engine/definitions/resolve.hpp"
#include "engine/definitions/sealing.hpp"
#include "engine/freshness/ledger.hpp"
#include "engine/freshness/records.hpp"
#include "engine/home/drafts.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/schedule.hpp"
#include "model/stored_form.hpp"

namespace cubit::engine {
namespace {

/// What people call each thing, by its meaning.
using Names = std::map<std::string, std::string>;

Names columns_of(const Table& table) {
  Names names;
  for (const auto& [name, type] : table.schema.columns) {
    names[name + ' ' + type] = fmt::format("column {} {}", name, type);
  }
  return names;
}

Names columns_of(const Cube& cube) {
  Names names;
  for (const Dimension& dimension : cube.bound().dimensions) {
    names[dimension.expr.meaning] = "dimension " + dimension.name;
  }
  for (const Measure& measure : cube.bound().measures) {
    names[measure_meaning(measure)] = "measure " + measure.name;
  }
  return names;
}

/// Its columns and its settings.
Names parts_of(const Cube& cube) {
  Names names = columns_of(cube);
  const auto add = [&](const std::string& setting) { names[setting] = setting; };
  const CubeDefinition& definition = cube.definition;
  for (const Duration tier : definition.auto_merge) {
    add("auto_merge " + format_duration(tier));
  }
  if (definition.volatile_range != 0) {
    add("volatile " + format_duration(definition.volatile_range));
  }
  if (definition.retention) {
    add("retention " + format_duration(*definition.retention));
  }
  if (definition.start) {
    add("start " + format_time(*definition.start));
  }
  if (definition.interval) {
    add("interval " + format_duration(*definition.interval));
  }
  if (definition.freeze_after) {
    add("freeze_after " + format_duration(*definition.freeze_after));
  }
  if (definition.autopilot) {
    add("autopilot " + format_size(*definition.autopilot));
  }
  if (definition.schedule) {
    add("schedule " + definition.schedule->text);
  }
  for (const auto& [key, value] : definition.settings) {
    add(fmt::format("{} {}", key, value.text));
  }
  if (definition.freshness == Freshness::kBuilt) {
    add("freshness built");
  }
  return names;
}

std::vector<std::string> only_in(const Names& these, const Names& others) {
  std::vector<std::string> names;
  for (const auto& [meaning, name] : these) {
    if (!others.contains(meaning)) {
      names.push_back(name);
    }
  }
  return names;
}

/// ": add a, b; remove c", or nothing.
std::string difference(const Names& before, const Names& after) {
  std::vector<std::string> parts;
  for (const auto& [verb, names] :
       {std::pair{"add ", only_in(after, before)}, {"remove ", only_in(before, after)}}) {
    if (!names.empty()) {
      parts.push_back(verb + join(names, ", "));
    }
  }
  return parts.empty() ? "" : ": " + join(parts, "; ");
}

std::vector<std::string> describe_changes(const Project& old, const Project& next) {
  std::vector<std::string> lines;
  if (old.dialect() != next.dialect()) {
    lines.push_back(
        fmt::format("Use {} SQL dialect", next.dialect() == Dialect::kKylin ? "Kylin's" : "DuckDB's"));
  }
  for (const SourceDefinition& source : next.sources()) {
    if (const SourceDefinition* was = find_source(old.sources(), source.name.text);
        was == nullptr || !same_definition(*was, source)) {
      lines.push_back((was == nullptr ? "Create source " : "Change source ") + source.name.text);
    }
  }
  for (const Table& table : next.tables()) {
    const Table* was = old.find_table(table.name());
    if (was == nullptr) {
      lines.push_back(
          fmt::format("Create table {} ({})", table.name(), counted(table.schema.columns.size(), "column")));
    } else if (!same_definition(was->definition, table.definition) || was->schema != table.schema) {
      lines.push_back("Change table " + table.name() + difference(columns_of(*was), columns_of(table)));
    } else {
      continue;
    }
    for (const std::string& doubt : source::doubts_about(table.schema)) {
      lines.push_back("  " + doubt);
    }
  }
  for (const Model& model : next.models()) {
    const std::string& name = model.definition.name.text;
    if (const Model* was = old.find_model(name); was == nullptr) {
      lines.push_back("Create model " + name +
                      (next.find_table(name) == nullptr ? "" : " (in SQL, that name is the table's)"));
    } else if (!same_definition(was->definition, model.definition)) {
      lines.push_back("Change model " + name);
    }
  }
  for (const Cube& cube : next.cubes()) {
    const std::string cuboids = counted(cube.bound().cuboids.size(), "cuboid");
    if (const Cube* was = old.find_cube(cube.name()); was == nullptr) {
      lines.push_back(fmt::format("Create cube {} ({})", cube.name(), cuboids));
    } else if (!same_definition(was->definition, cube.definition) || version_of(*was) != version_of(cube)) {
      lines.push_back(fmt::format("Change cube {} ({}, was {}){}", cube.name(), cuboids,
                                  with_commas(was->bound().cuboids.size()),
                                  difference(parts_of(*was), parts_of(cube))));
    }
  }
  for (const ViewDefinition& view : next.views()) {
    const auto was = std::ranges::find_if(
        old.views(), [&](const ViewDefinition& other) { return same_name(other.name.text, view.name.text); });
    if (was == old.views().end() || !same_definition(*was, view)) {
      lines.push_back((was == old.views().end() ? "Create view " : "Change view ") + view.name.text);
    }
  }
  return lines;
}

bool is_as_built(const Cube& cube, const std::string& node_meaning) {
  return std::ranges::any_of(cube.model->bound.nodes, [&](const ModelNode& node) {
    return node.as_built && node.meaning == node_meaning;
  });
}

/// Whether the next build would join the segment's rows anew, although `was` keeps lookup values as built.
bool loses_history(Home& home, const Cube& was, const Cube& cube, const catalog::SegmentRecord& segment) {
  const auto& nodes = was.model->bound.nodes;
  if (std::ranges::none_of(nodes, &ModelNode::as_built)) {
    return false;
  }
  if (std::ranges::any_of(
          nodes, [&](const ModelNode& node) { return node.as_built && !is_as_built(cube, node.meaning); })) {
    return true;
  }
  try {
    return contents_meaning(was) != contents_meaning(cube) &&
           build::coverage(cube.bound(), *Segment::open(home.files(), home.segment_path(segment.file))) ==
               build::Coverage::kLacksData;
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
    return false;  // Its file is lost already.
  }
}

/// Adds a line for each thing that changing `was` into `cube` would lose.
void add_losses(Home& home, std::span<const catalog::SegmentRecord> segments, const Cube& was,
                const Cube& cube, std::vector<std::string>& lines) {
  if (segments.empty()) {
    return;
  }
  if (rows_meaning(was) != rows_meaning(cube)) {
    lines.push_back(fmt::format(
        "Discard {} of cube {}, as its fact table, the way that is read, its filter or its partition changes",
        counted(segments.size(), "segment"), cube.name()));
    return;
  }
  const std::vector<std::string> removed = only_in(columns_of(was), columns_of(cube));
  if (was.definition.freeze_after && !removed.empty()) {
    lines.push_back(
        fmt::format("Discard {} from the frozen segments of cube {}", join(removed, ", "), cube.name()));
  }
  const Time newest = newest_end(segments, home.now());
  const auto expires = [&](const Cube& under, const catalog::SegmentRecord& segment) {
    return under.definition.retention && segment.range.end <= shifted(newest, -*under.definition.retention);
  };
  std::size_t dropped = 0;
  std::size_t thawed = 0;
  std::size_t rejoined = 0;
  for (const catalog::SegmentRecord& segment : segments) {
    const bool was_frozen = is_frozen(segment, frozen_until(home, was));
    const bool frozen = is_frozen(segment, frozen_until(home, cube));
    if ((was_frozen || frozen) && expires(cube, segment) && !expires(was, segment)) {
      ++dropped;
    } else if (was_frozen && !frozen) {
      ++thawed;
    } else if (!frozen && segment.rows > 0 && loses_history(home, was, cube, segment)) {
      ++rejoined;
    }
  }
  if (dropped > 0) {
    lines.push_back(fmt::format("Drop {} of cube {} at the next build, by its retention",
                                counted(dropped, "frozen segment"), cube.name()));
  }
  if (thawed > 0) {
    lines.push_back(fmt::format("Make {} of cube {} follow the source again, which may lack those rows",
                                counted(thawed, "frozen segment"), cube.name()));
  }
  if (rejoined > 0) {
    lines.push_back(
        fmt::format("Replace the 'history: as_built' values in {} of cube {} with today's, at the next build",
                    counted(rejoined, "segment"), cube.name()));
  }
}

std::vector<std::string> describe_discards(Home& home, catalog::Reader& reader, const Project& old,
                                           const Project& next) {
  std::vector<std::string> lines;
  for (const Cube& was : old.cubes()) {
    add_losses(home, reader.segments(was.key), was, next.cube(was.name()), lines);
  }
  return lines;
}

void store(const Home& home, catalog::Writer& writer, const Project& old, const Project& next) {
  for (const Cube& was : old.cubes()) {
    const Cube& cube = next.cube(was.name());
    if (rows_meaning(was) != rows_meaning(cube)) {
      writer.clear_cube(cube.key);
    } else if (was.definition.retention != cube.definition.retention) {
      writer.put_settings(cube.key, {.enabled = writer.settings(cube.key).enabled});
    }
  }
  write_definitions(home, writer, next.name(), next.stored());
}

std::string project_name(const ProjectDefinition& written, const ApplyRequest& request) {
  if (!written.name) {
    return request.project.empty() ? "default" : request.project;
  }
  if (!request.project.empty() && !same_name(request.project, written.name->text)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "{}The file is of project '{}', but --project says '{}'. Leave one out.",
                    written.name->where(), written.name->text, request.project);
  }
  return written.name->text;
}

}  // namespace

Project current_project(Home& home, std::string name) {
  std::vector<catalog::Definition> stored;
  if (home.exists()) {
    home.catalog().read([&](catalog::Reader& reader) {
      const std::vector<std::string> projects = reader.projects();
      const auto found =
          std::ranges::find_if(projects, [&](const std::string& other) { return same_name(other, name); });
      if (found != projects.end()) {
        name = *found;
        stored = read_definitions(home, reader, name);
      }
    });
  }
  return {std::move(name), std::move(stored), {}};
}

ApplyReport apply_definitions(Home& home, const ProjectDefinition& written, const ApplyRequest& request,
                              const Schemas& inspected, const Authorship& authorship) {
  const Project old = current_project(home, project_name(written, request));
  return replace_project(home, old, *resolve(old, written, inspected, home), request, authorship);
}

ApplyReport replace_project(Home& home, const Project& old, const Project& next, const ApplyRequest& request,
                            const Authorship& authorship) {
  ApplyReport report{.project = old.name(), .changes = describe_changes(old, next)};
  if (request.dry_run || (next.stored() == old.stored() && authorship.labels.empty())) {
    if (home.exists()) {
      report.discards = home.catalog().read(
          [&](catalog::Reader& reader) { return describe_discards(home, reader, old, next); });
    }
    return report;
  }
  home.create();
  home.catalog().write([&](catalog::Writer& writer) {
    if (read_definitions(home, writer, old.name()) != old.stored()) {
      throw Outdated();
    }
    report.discards = describe_discards(home, writer, old, next);
    if (!report.discards.empty() && !request.force) {
      throw UserError(
          ErrorCode::kNeedsForce,
          "Nothing was changed, because built data would be lost:\n  {}\nTo go ahead, apply with --force.",
          join(report.discards, "\n  "));
    }
    store(home, writer, old, next);
    update_labels(writer, old, next, authorship, home.now());
  });
  if (!report.discards.empty()) {
    try_to_remove_unused_files(home);
  }
  return report;
}

}  // namespace cubit::engine
