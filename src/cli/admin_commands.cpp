#include <algorithm>

#include "base/counted.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/home/metastore.hpp"
#include "engine/home/storage.hpp"

namespace cubit::cli {
namespace {

engine::CubeName cube_of(const Arguments& arguments) { return {arguments.cube, arguments.project}; }

}  // namespace

int list_segments(engine::Engine& engine, const Arguments& arguments) {
  const engine::SegmentListing found = engine.segments(cube_of(arguments));
  Listing listing({{"name"},
                   {"start"},
                   {"end"},
                   {"status"},
                   {"rows", TypeId::kBigInt},
                   {"cells", TypeId::kBigInt},
                   {"bytes", TypeId::kBigInt},
                   {"frozen", TypeId::kBoolean},
                   {"stale"}});
  for (const engine::SegmentInfo& segment : found.segments) {
    listing.add({segment.name, text_or_null(segment.start.value_or("")),
                 text_or_null(segment.end.value_or("")), std::string(name_of(segment.status)),
                 number(segment.rows), number(segment.cells), number(segment.bytes), flag(segment.frozen),
                 text_or_null(segment.stale)});
  }
  std::move(listing).print(arguments.format);
  for (const std::string& gap : found.gaps) {
    (arguments.format == Format::kTable ? say : tell)(fmt::format("Gap: {} is not built.", gap));
  }
  std::ranges::for_each(found.warnings, warn);
  return 0;
}

int verify(engine::Engine& engine, const Arguments& arguments) {
  const engine::VerifyReport report =
      with_progress([&](Control& control) { return engine.verify(cube_of(arguments), control); });
  std::ranges::for_each(report.warnings, warn);
  for (const std::string& problem : report.problems) {
    tell("Error: " + problem);
  }
  if (arguments.format == Format::kTable) {
    say(fmt::format("{}: checked {}, compared {} with the source, and found {}.", arguments.cube,
                    counted(report.segments, "segment"), with_commas(report.compared),
                    report.problems.empty() ? "no problem" : counted(report.problems.size(), "problem")));
  } else {
    Listing listing({{"cube"},
                     {"segments", TypeId::kBigInt},
                     {"compared", TypeId::kBigInt},
                     {"problems", TypeId::kBigInt}});
    listing.add(
        {arguments.cube, number(report.segments), number(report.compared), number(report.problems.size())});
    std::move(listing).print(arguments.format);
  }
  return report.problems.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int list_cubes(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"name"},
                   {"model"},
                   {"enabled", TypeId::kBoolean},
                   {"cuboids", TypeId::kBigInt},
                   {"segments", TypeId::kBigInt},
                   {"rows", TypeId::kBigInt},
                   {"bytes", TypeId::kBigInt}});
  for (const engine::CubeInfo& cube : engine.cubes(arguments.project)) {
    listing.add({cube.name, cube.model, flag(cube.enabled), number(cube.cuboids), number(cube.segments),
                 number(cube.rows), number(cube.bytes)});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int enable_cube(engine::Engine& engine, const Arguments& arguments) {
  engine.set_enabled(cube_of(arguments), true);
  return done("Enabled cube {}.", arguments.cube);
}

int disable_cube(engine::Engine& engine, const Arguments& arguments) {
  engine.set_enabled(cube_of(arguments), false);
  return done("Disabled cube {}.", arguments.cube);
}

int delete_segment(engine::Engine& engine, const Arguments& arguments) {
  engine.delete_segment(cube_of(arguments), arguments.name);
  return done("Deleted segment {} of cube {}.", arguments.name, arguments.cube);
}

int purge_cube(engine::Engine& engine, const Arguments& arguments) {
  engine.purge_cube(cube_of(arguments));
  return done("Deleted every segment of cube {}.", arguments.cube);
}

int clone_cube(engine::Engine& engine, const Arguments& arguments) {
  engine.clone_cube(cube_of(arguments), arguments.name);
  return done("Created cube {0}. Build it with 'cubit build {0}'.", arguments.name);
}

int drop_cube(engine::Engine& engine, const Arguments& arguments) {
  engine.drop_cube(cube_of(arguments));
  return done("Dropped cube {}.", arguments.cube);
}

int backup(engine::Engine& engine, const Arguments& arguments) {
  with_progress([&](Control& control) { engine.backup(arguments.path, control); });
  return done("Backed up {} into {}.", arguments.home, arguments.path);
}

int restore(engine::Engine& engine, const Arguments& arguments) {
  with_progress([&](Control& control) { engine.restore(arguments.path, arguments.force, control); });
  return done("Restored {} from {}.", arguments.home, arguments.path);
}

int move_metastore(engine::Engine& engine, const Arguments& arguments) {
  engine::move_metastore(engine.core().home(), arguments.path, arguments.force);
  return done("Moved the metastore of {} to {}.", arguments.home, arguments.path);
}

int move_storage(engine::Engine& engine, const Arguments& arguments) {
  with_progress(
      [&](Control& control) { engine::move_storage(engine.core().home(), arguments.path, control); });
  return done("Moved the segments of {} to {}.", arguments.home, arguments.path);
}

int clean(engine::Engine& engine, const Arguments& /*arguments*/) {
  return done("Removed {}.", counted(engine.clean(), "file"));
}

}  // namespace cubit::cli
