#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "engine/engine.hpp"
#include "engine/sources/sources.hpp"

namespace cubit::cli {
namespace {

/// Returns what `action(sources, name, control)` does.
template <class Action>
auto with_source(engine::Engine& engine, const Arguments& arguments, Action&& action) {
  return with_progress([&](Control& control) {
    return action(engine::Sources(engine.core(), nullptr),
                  engine::SourceName{arguments.project, arguments.source}, control);
  });
}

}  // namespace

int list_sources(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"name"}, {"kind"}, {"address"}, {"tables"}});
  for (engine::SourceInfo& info : engine::Sources(engine.core(), nullptr).list(arguments.project)) {
    listing.add({info.name, info.kind, info.settings[info.kind == "database" ? "url" : info.kind],
                 join(info.tables, ", ")});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int test_source(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"connected_to"}});
  listing.add({with_source(engine, arguments, [](auto sources, auto name, Control& control) {
    return sources.test(name, {}, control);
  })});
  std::move(listing).print(arguments.format);
  return 0;
}

int list_source_schemas(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"schema"}});
  for (const std::string& schema : with_source(
           engine, arguments,
           [](auto sources, auto name, Control& control) { return sources.schemas(name, control); })) {
    listing.add({schema});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int list_source_tables(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"schema"}, {"table"}, {"kind"}, {"loaded_as"}});
  for (const engine::SourceTable& table :
       with_source(engine, arguments, [&](auto sources, auto name, Control& control) {
         return sources.tables(name, arguments.name, control);
       })) {
    listing.add({table.schema, table.name, std::string(table.is_view ? "view" : "table"),
                 text_or_null(table.loaded_as)});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int sync_source(engine::Engine& engine, const Arguments& arguments) {
  const engine::SyncReport report =
      with_source(engine, arguments, [&](auto sources, auto name, Control& control) {
        return sources.sync(name, arguments.tables, {arguments.dry_run, arguments.force}, control);
      });
  print_applied(report.applied, arguments);
  return 0;
}

int conform_source(engine::Engine& engine, const Arguments& arguments) {
  const auto findings = with_source(engine, arguments, [](auto sources, auto name, Control& control) {
    return sources.conform(name, control);
  });
  const auto failed = static_cast<std::uint64_t>(
      std::ranges::count_if(findings, [](const auto& one) { return !one.problem.empty(); }));
  if (arguments.format == Format::kTable) {
    for (const auto& [check, problem] : findings) {
      if (!problem.empty()) {
        say(fmt::format("Failed: {}\n  {}", check, problem));
      }
    }
    say(fmt::format("{} passed, and {} failed.", counted(findings.size() - failed, "check"),
                    with_commas(failed)));
  } else {
    Listing listing({{"check"}, {"problem"}});
    for (const auto& [check, problem] : findings) {
      listing.add({check, text_or_null(problem)});
    }
    std::move(listing).print(arguments.format);
  }
  return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int print_dialect(engine::Engine& /*engine*/, const Arguments& arguments) {
  write_output(engine::shipped_dialect(arguments.name));
  return 0;
}

}  // namespace cubit::cli
