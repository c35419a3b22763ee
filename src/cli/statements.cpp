#include "cli/statements.hpp"

#include <cctype>
#include <chrono>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/output/json.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "engine/engine.hpp"
#include "server/results/reports.hpp"

namespace cubit::cli {
namespace {

/// Keeps a result's batches, so that printing them is no part of the statement's time.
class Batches final : public sql::ResultSink {
 public:
  void begin(std::span<const sql::ResultColumn> columns) override {
    columns_.assign(columns.begin(), columns.end());
  }
  void add(std::vector<Column> rows) override { batches_.push_back(std::move(rows)); }

  void pass_to(sql::ResultSink& sink) {
    sink.begin(columns_);
    for (std::vector<Column>& batch : batches_) {
      sink.add(std::move(batch));
    }
  }

 private:
  std::vector<sql::ResultColumn> columns_;
  std::vector<std::vector<Column>> batches_;
};

engine::QueryOptions options_of(const Arguments& arguments) {
  engine::QueryOptions options{!arguments.no_cube, !arguments.no_pushdown, !arguments.no_cache,
                               arguments.project};
  for (const std::string& text : arguments.parameters) {
    options.parameters.push_back({text});
  }
  return options;
}

}  // namespace

void run_statement(engine::Engine& engine, const Arguments& arguments, const Text& statement) {
  constexpr std::string_view kExplain = "explain";
  if (const std::string_view text = statement.text;
      text.size() > kExplain.size() && same_name(text.substr(0, kExplain.size()), kExplain) &&
      std::isspace(static_cast<unsigned char>(text[kExplain.size()])) != 0) {
    explain_statement(engine, arguments,
                      {statement.text.substr(kExplain.size()), statement.file, statement.line});
    return;
  }
  Control control;
  const CancelOnSignal interruptible(control);
  const std::unique_ptr<Printer> printer = make_printer(arguments.format);
  const engine::QueryOptions options = options_of(arguments);
  Batches batches;
  const auto start = std::chrono::steady_clock::now();
  const engine::QueryReport report = engine.query(
      statement, options, arguments.timer ? static_cast<sql::ResultSink&>(batches) : *printer, control);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (arguments.timer) {
    batches.pass_to(*printer);
  }
  if (arguments.format == Format::kJson) {
    Json more = results::json_of(report);
    if (arguments.timer) {
      more["elapsed_us"] = std::round(elapsed.count() * 1e7) / 10;
    }
    printer->finish(results::as_more_members(more));
  } else {
    printer->finish({});
    std::ranges::for_each(report.warnings, warn);
    if (arguments.timer) {
      tell(fmt::format("Time: {} (route: {})", format_seconds(elapsed.count()), name_of(report.route)));
    }
  }
}

void explain_statement(engine::Engine& engine, const Arguments& arguments, const Text& statement) {
  Control control;
  const CancelOnSignal interruptible(control);
  const engine::Explanation explanation = engine.explain(statement, options_of(arguments), control);
  if (arguments.format == Format::kJson) {
    write_output(to_text(results::json_of(explanation)) + '\n');
    return;
  }
  if (arguments.format == Format::kTable) {
    say(join(results::lines_of(explanation), "\n"));
  } else {
    Listing listing(std::vector<Listing::Heading>{{"explanation"}});
    for (const std::string& line : results::lines_of(explanation)) {
      listing.add({line});
    }
    std::move(listing).print(arguments.format);
  }
  std::ranges::for_each(explanation.report.warnings, warn);
}

}  // namespace cubit::cli
