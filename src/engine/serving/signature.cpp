#include "engine/serving/signature.hpp"

#include <algorithm>

namespace cubit::engine {
namespace {

bool answered(const QueryReport& report, const Cube& cube) {
  return std::ranges::count(report.aggregations, cube.name(), &AggregationPlan::cube) > 0;
}

/// Such a cube takes over if it comes to hold more of the topic than the one that answered.
bool shares_a_topic_that_was_read(const Project& project, const QueryReport& report, const Cube& cube) {
  return cube.fact().is_stream() && std::ranges::any_of(project.cubes(), [&](const Cube& other) {
           return &other.fact() == &cube.fact() && answered(report, other);
         });
}

/// Whether each aggregation would be answered from the same segments again. It binds, but scans nothing.
bool reads_the_same_segments(const QueryContext& context, const Text& sql, const Signature& signature,
                             const QueryReport& report) {
  const Project& project = context.snapshot.project();
  sql::Statement statement(context.database, sql, context.options.parameters);
  for (std::size_t index = 0; index < report.aggregations.size(); ++index) {
    if (report.aggregations[index].cube.empty()) {
      continue;
    }
    Candidate candidate(context, statement.aggregations()[index], statement.evaluator(),
                        project.cube(report.aggregations[index].cube));
    if (signature.segments[index].empty() || !candidate.viable() || candidate.needs_source() ||
        candidate.signature() != signature.segments[index]) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::uint64_t current_day() {
  return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()).time_since_epoch().count();
}

std::optional<Signature> sign(const QueryContext& context, const QueryReport& report,
                              std::span<const std::string> tables_read, std::vector<std::string> segments) {
  const Snapshot& snapshot = context.snapshot;
  std::vector<const Table*> tables;
  for (const std::string& name : tables_read) {
    tables.push_back(snapshot.project().find_table(name));
  }
  Signature signature{.segments = std::move(segments)};
  for (const Cube& cube : snapshot.project().cubes()) {
    const bool has_answered = answered(report, cube);
    if (has_answered && report.route == Route::kMixed) {
      tables.insert(tables.end(), cube.model->tables.begin(), cube.model->tables.end());
    }
    if (has_answered || cube.definition.freeze_after || std::ranges::count(tables, &cube.fact()) > 0 ||
        shares_a_topic_that_was_read(snapshot.project(), report, cube)) {
      signature.cubes.push_back({cube.name(), snapshot.signature(cube, context.control)});
    }
  }
  for (const Table* table : tables) {
    if (table->is_live() || table->is_stream()) {
      return std::nullopt;
    }
    signature.tables.push_back({table->name(), snapshot.signature(*table)});
  }
  return signature;
}

Validity check_signature(const QueryContext& context, const Text& sql, Signature& signature,
                         QueryReport& report) {
  const Snapshot& snapshot = context.snapshot;
  if (signature.day != 0 && signature.day != current_day()) {
    return Validity::kOutdated;
  }
  Time as_of = kOpenEnd;
  for (const Signature::Input& input : signature.tables) {
    const Table& table = *snapshot.project().find_table(input.name);
    if (snapshot.signature(table) != input.state) {
      return Validity::kOutdated;
    }
    as_of = std::min(as_of, snapshot.listings().check(table).time);
  }
  Validity validity = Validity::kCurrent;
  for (Signature::Input& input : signature.cubes) {
    const Cube& cube = snapshot.project().cube(input.name);
    if (const std::string& state = snapshot.signature(cube, context.control); state != input.state) {
      if (report.route != Route::kCube || !answered(report, cube)) {
        return Validity::kOutdated;
      }
      input.state = state;
      validity = Validity::kRenewed;
    }
    as_of = answered(report, cube) ? std::min(as_of, snapshot.as_of(cube, context.control)) : as_of;
  }
  if (validity == Validity::kRenewed && !reads_the_same_segments(context, sql, signature, report)) {
    return Validity::kOutdated;
  }
  report.as_of = as_of == kOpenEnd ? snapshot.home().now() : as_of;
  return validity;
}

}  // namespace cubit::engine
