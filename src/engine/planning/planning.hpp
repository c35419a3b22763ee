#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "base/units.hpp"
#include "engine/planning/reports.hpp"
#include "engine/reports.hpp"
#include "engine/requests.hpp"

namespace cubit::engine {

class Caller;
class Core;

struct OptimizeRequest {
  CubeName cube;

  /// In bytes. If 0: the cube's `autopilot`, else the last one given, else a default; but none for `cuboids`.
  std::uint64_t budget = 0;

  /// The cuboids to have beside the pinned, each as the names of its dimensions. If unset, the job plans.
  std::optional<std::vector<std::vector<std::string>>> cuboids;
  bool keeps_key_orders = true;  ///< Of `cuboids`. If not, the planner orders the keys of the new ones.

  /// Forgets what the planner chose, and goes back to the cuboids of the definition.
  bool reset = false;
};

/// As `parse_size`, but refuses 0.
std::uint64_t parse_budget(std::string_view text);

/// A definition that is being edited.
struct EstimateRequest {
  std::string project;

  /// Its models and cubes replace or join the project's. Its tables and all else are ignored.
  std::string yaml;
  std::string cube;  ///< May be empty if the YAML has just one.

  /// Whether to read all the rows a second time, to count with sketches.
  bool thorough = false;
};

/// Statistics, forecasts and the optimizing of cubes. Any thread may call any method.
///
/// Counts of rows and values can tell what rules hide, so a caller with a rule on any table of the cube's
/// model gets kForbidden. A null caller may do all.
class Planning {
 public:
  Planning(Core& core, const Caller* caller) : core_(core), caller_(caller) {}

  /// Of all segments, or of the one named; or, if there is none, estimated from the source. Needs the query
  /// role, and to estimate the operation role.
  CubeStatistics statistics(const CubeName& name, const std::string& segment, Control& control);

  /// The same, but it never estimates: a cube that is not built has no cuboids.
  CubeStatistics built_statistics(const CubeName& name, Control& control);

  /// Changes nothing. Needs the management role.
  CubeStatistics estimate(const EstimateRequest& request, Control& control);

  /// Changes nothing, and reads no source. This and the next two need the operation role, and throw
  /// kNotFound if the cube has no rows built. See OptimizeRequest for `budget`.
  Forecast forecast(const CubeName& name, std::uint64_t budget, Control& control);

  /// Makes the new cuboids from those that are built, and drops the others, a segment at a time, while
  /// queries go on. It first waits for the cube's running jobs. Throws kInvalidArgument for `cuboids` that
  /// leave out one that no other covers, or that have one which is excluded or needs the source.
  JobReport optimize(const OptimizeRequest& request, Control& control);

  /// The same, through the queue.
  catalog::Job submit(const OptimizeRequest& request);

  /// Newest first. Needs the query role.
  std::vector<AutopilotDecision> autopilot_log(const CubeName& name);

 private:
  Core& core_;
  const Caller* caller_;
};

}  // namespace cubit::engine
