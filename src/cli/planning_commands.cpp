#include <algorithm>
#include <bit>
#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/counted.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "cli/statements.hpp"
#include "engine/engine.hpp"
#include "engine/planning/advising.hpp"
#include "engine/planning/planning.hpp"
#include "server/results/planning.hpp"

namespace cubit::cli {
namespace {

using engine::CuboidStatistics;

constexpr std::size_t kDecisionsShown = 5;

std::string key_text(const CuboidStatistics& cuboid) { return '[' + join(cuboid.dimensions, ", ") + ']'; }

std::string percent(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string milliseconds(double seconds) { return fmt::format("{:.3f} ms", seconds * 1000); }

/// A table would cut long keys short, so the key comes last, on lines of our own.
void say_cuboids(std::span<const CuboidStatistics> cuboids, bool as_tree) {
  say(fmt::format("{:>15} {:>10} {:>7} {:>9}  cuboid", "rows", "size", "shrink", "hits"));
  for (const CuboidStatistics& cuboid : cuboids) {
    say(fmt::format("{:>15} {:>10} {:>7} {:>9}  {:{}}{}{}",
                    (cuboid.basis == "exact" ? "" : "~") + with_commas(cuboid.rows),
                    format_size(cuboid.bytes), cuboid.shrink ? percent(*cuboid.shrink, 1) : "",
                    with_commas(cuboid.hits), "", as_tree ? 2 * cuboid.depth : 0, key_text(cuboid),
                    cuboid.pinned ? " pinned" : ""));
  }
}

void print_cuboids_as_csv(std::span<const CuboidStatistics> cuboids) {
  Listing listing({{"cuboid"},
                   {"parent"},
                   {"rows", TypeId::kBigInt},
                   {"bytes", TypeId::kBigInt},
                   {"shrink", TypeId::kDouble},
                   {"hits", TypeId::kBigInt},
                   {"basis"},
                   {"built", TypeId::kBoolean},
                   {"pinned", TypeId::kBoolean}});
  for (const CuboidStatistics& cuboid : cuboids) {
    listing.add({key_text(cuboid), cuboid.parent ? Value(key_text(cuboids[*cuboid.parent])) : Value(),
                 number(cuboid.rows), number(cuboid.bytes), cuboid.shrink ? Value(*cuboid.shrink) : Value(),
                 number(cuboid.hits), cuboid.basis, flag(cuboid.built), flag(cuboid.pinned)});
  }
  std::move(listing).print(Format::kCsv);
}

void say_outline(const engine::CubeStatistics& statistics) {
  std::uint64_t rows = 0;
  for (const CuboidStatistics& cuboid : statistics.cuboids) {
    rows += cuboid.rows;
  }
  say(statistics.estimate
          ? fmt::format("Cube {} is not built. Estimates for its first build:", statistics.cube)
          : fmt::format("Cube {}", statistics.cube));
  say(fmt::format("  Source:         {}, {} uncompressed", counted(statistics.source_rows, "row"),
                  format_size(statistics.source_bytes)));
  say(fmt::format("  Cuboids:        {} with {}, chosen by the {}", with_commas(statistics.cuboids.size()),
                  counted(rows, "row"), statistics.chosen_by));
  say(fmt::format("  Size:           {} in {}", format_size(statistics.bytes),
                  counted(statistics.segments, "segment")));
  say(fmt::format("  Expansion rate: {}", percent(statistics.expansion_rate(), 1)));
  if (statistics.estimate) {
    say(fmt::format("  Build time:     {}", format_seconds(statistics.estimate->build_seconds)));
    say(fmt::format("  Precision:      {}", statistics.estimate->precision));
  } else {
    say(fmt::format("  Queries:        {} in the history", with_commas(statistics.queries)));
  }
}

void say_never_hit(const engine::CubeStatistics& statistics) {
  std::vector<CuboidStatistics> unused;
  std::ranges::copy_if(statistics.cuboids, std::back_inserter(unused),
                       [](const CuboidStatistics& cuboid) { return cuboid.hits == 0; });
  std::uint64_t bytes = 0;
  for (const CuboidStatistics& cuboid : unused) {
    bytes += cuboid.bytes;
  }
  if (statistics.queries > 0 && !unused.empty()) {
    say(fmt::format("\nNever hit: {} of {}, the largest being {}.", counted(unused.size(), "cuboid"),
                    format_size(bytes),
                    key_text(*std::ranges::max_element(unused, {}, &CuboidStatistics::bytes))));
  }
}

void say_parts(const engine::CubeStatistics& statistics) {
  const auto share = [&](std::uint64_t bytes) {
    return percent(static_cast<double>(bytes), static_cast<double>(statistics.bytes));
  };
  say(fmt::format("\n{:>10} {:>7}  measure", "size", "share"));
  say(fmt::format("{:>10} {:>7}  (keys)", format_size(statistics.key_bytes), share(statistics.key_bytes)));
  for (const engine::MeasureStatistics& measure : statistics.measures) {
    say(fmt::format("{:>10} {:>7}  {}", format_size(measure.bytes), share(measure.bytes), measure.name));
  }
  say(fmt::format("\n{:>10} {:>13} {:>4}  dictionary", "size", "values", "bits"));
  for (const engine::DictionaryStatistics& dictionary : statistics.dictionaries) {
    say(fmt::format("{:>10} {:>13} {:>4}  {}", format_size(dictionary.bytes), with_commas(dictionary.values),
                    std::bit_width(std::max<std::uint64_t>(dictionary.values, 1) - 1), dictionary.name));
  }
}

void say_forecast(const engine::Forecast& forecast) {
  say(fmt::format("Cube {}, planned within {} for {}", forecast.cube, format_size(forecast.budget),
                  forecast.queries == 0 ? "any queries, as it has no history"
                                        : fmt::format("a history of {} {}", with_commas(forecast.queries),
                                                      forecast.queries == 1 ? "query" : "queries")));
  const auto row = [](std::string_view label, const std::string& before, const std::string& after) {
    say(fmt::format("  {:<12}{:>15}{:>15}", label, before, after));
  };
  row("", "now", "forecast");
  row("Cuboids", with_commas(forecast.before.cuboids), with_commas(forecast.after.cuboids));
  row("Rows", with_commas(forecast.before.rows), with_commas(forecast.after.rows));
  row("Size", format_size(forecast.before.bytes), format_size(forecast.after.bytes));
  row("Query cost", milliseconds(forecast.before.query_seconds), milliseconds(forecast.after.query_seconds));
  row("Build time", "", format_seconds(forecast.build_seconds));
  std::vector<CuboidStatistics> added;
  std::ranges::transform(forecast.added, std::back_inserter(added),
                         [&](std::size_t index) { return forecast.cuboids[index]; });
  for (const auto& [verb, cuboids] :
       {std::pair{"Add", std::span<const CuboidStatistics>(added)}, {"Drop", forecast.dropped}}) {
    if (!cuboids.empty()) {
      say(fmt::format("\n{} {}:", verb, counted(cuboids.size(), "cuboid")));
      say_cuboids(cuboids, /*as_tree=*/false);
    }
  }
}

void print_json(const server::Json& json) { write_output(server::to_text(json) + '\n'); }

void warn_of(const std::vector<engine::Finding>& warnings) {
  std::ranges::for_each(warnings, warn, &engine::Finding::message);
}

void run_optimize(engine::Planning& planning, const engine::OptimizeRequest& request, Format format) {
  const auto start = std::chrono::steady_clock::now();
  const engine::JobReport report =
      with_progress([&](Control& control) { return planning.optimize(request, control); });
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::ranges::for_each(report.warnings, warn);
  (format == Format::kTable ? say : tell)(
      report.job ? fmt::format("{}: job {} rewrote {}, in {}.", request.cube.cube, *report.job,
                               counted(report.segments_written, "segment"), format_seconds(taken.count()))
                 : fmt::format("{}: nothing to do.", request.cube.cube));
}

}  // namespace

int show_statistics(engine::Engine& engine, const Arguments& arguments) {
  engine::Planning planning(engine.core(), nullptr);
  const engine::CubeName cube{arguments.cube, arguments.project};
  const engine::CubeStatistics statistics =
      with_progress([&](Control& control) { return planning.statistics(cube, arguments.name, control); });
  const std::vector<engine::AutopilotDecision> decisions = planning.autopilot_log(cube);
  if (arguments.format == Format::kJson) {
    server::Json json = results::json_of(statistics);
    json["autopilot"] = results::json_of(decisions);
    print_json(json);
  } else if (arguments.format == Format::kCsv) {
    print_cuboids_as_csv(statistics.cuboids);
  } else {
    say_outline(statistics);
    say("");
    say_cuboids(statistics.cuboids, /*as_tree=*/true);
    say_never_hit(statistics);
    say_parts(statistics);
    for (std::size_t index = 0; index < std::min(decisions.size(), kDecisionsShown); ++index) {
      say(fmt::format("{}  {}  {}: {}", index == 0 ? "\nAutopilot:\n" : "",
                      format_time(decisions[index].time), decisions[index].action, decisions[index].reason));
    }
  }
  warn_of(statistics.warnings);
  return 0;
}

int advise(engine::Engine& engine, const Arguments& arguments) {
  engine::AdviceRequest request{
      .project = arguments.project,
      .tables = arguments.tables,
      .history = arguments.history,
      .budget = arguments.budget.empty() ? 0 : engine::parse_budget(arguments.budget)};
  for (const std::string& path : arguments.query_logs) {
    if (std::error_code unsized;
        std::filesystem::file_size(path, unsized) > advisor::kMaxLogBytes && !unsized) {
      throw UserError(ErrorCode::kLimitExceeded, "{} is over the limit of {}. Give a part of it.", path,
                      format_size(advisor::kMaxLogBytes));
    }
    request.logs.push_back({path, read_script(path)});
  }
  const advisor::Advice advice = with_progress(
      [&](Control& control) { return engine::advise(engine.core(), request, nullptr, control); });
  arguments.format == Format::kJson ? print_json(results::json_of(advice)) : write_output(advice.yaml);
  return 0;
}

int optimize(engine::Engine& engine, const Arguments& arguments) {
  engine::Planning planning(engine.core(), nullptr);
  engine::OptimizeRequest request{
      .cube = {arguments.cube, arguments.project},
      .budget = arguments.budget.empty() ? 0 : engine::parse_budget(arguments.budget),
      .reset = arguments.reset};
  if (!request.reset) {
    const engine::Forecast forecast = with_progress(
        [&](Control& control) { return planning.forecast(request.cube, request.budget, control); });
    if (arguments.format == Format::kJson) {
      print_json(results::json_of(forecast));
    } else if (arguments.format == Format::kCsv) {
      print_cuboids_as_csv(forecast.cuboids);
    } else {
      say_forecast(forecast);
      say("");
    }
    warn_of(forecast.warnings);
    request.cuboids = forecast.keys();
  }
  if (!arguments.dry_run) {
    run_optimize(planning, request, arguments.format);
  }
  return 0;
}

}  // namespace cubit::cli
