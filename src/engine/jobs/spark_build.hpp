#pragma once

#include <map>
#include <optional>

#include "engine/freshness/listings.hpp"
#include "engine/jobs/plan.hpp"
#include "spark/distributed_build.hpp"
#include "spark/exports.hpp"

namespace cubit::engine {

/// What catalog::Job::request says of a build or a refresh that was given an engine: "local" or "spark".
std::string engine_request(const std::string& engine);

/// Whether the job is to aggregate on Spark. Throws if its cube cannot be built by the engine that it has.
bool builds_on_spark(const catalog::Job& job, const Cube& cube);

/// Aggregates the targets of one attempt in one Spark application. The arguments must outlive it.
class SparkBuild {
 public:
  /// From now on, `listings` has Spark read the cube's tables that only it can.
  SparkBuild(const Home& home, Listings& listings, const Cube& cube);

  build::Summary aggregate(const Target& target, WritableFile& file, const build::Resources& resources);

 private:
  std::vector<std::string> export_lookups(Control& control);
  std::vector<spark::FileRows> rows_of(const Target& target, Control& control) const;

  const Listings& listings_;
  const Cube& cube_;
  SparkSettings settings_;
  std::unique_ptr<spark::Cluster> cluster_;
  std::map<const Table*, spark::ExportedTable> exported_;
  std::optional<spark::DistributedBuild> build_;
};

}  // namespace cubit::engine
