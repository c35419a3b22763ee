#pragma once

#include "build/builder.hpp"
#include "spark/cluster.hpp"
#include "spark/step.hpp"

namespace cubit::spark {

/// Builds segments of one cube as steps of tasks: first the new values of its global dictionaries, then a
/// segment of each split, then shares of their merge. The references must outlive it.
class DistributedBuild {
 public:
  /// `lookups` is what build::Lookups takes, for tasks to run.
  DistributedBuild(Cluster& cluster, const SparkSettings& settings, sql::Database& database,
                   const BoundCube& cube, std::vector<std::string> lookups);

  /// The same as build::build_segment of all the `splits`, of which there must be one. `resources` are this
  /// process's, and must have dictionaries, the same each time.
  build::Summary write(std::span<const std::string> splits, WritableFile& file,
                       const build::Resources& resources);

 private:
  std::vector<std::string> run(std::string_view name, Step::Kind kind, const BoundCube& cube,
                               std::vector<Step::Task> tasks, Control& control);
  void choose_windows(const std::string& split, const build::Resources& resources);
  void share_dictionaries(build::DictionaryStore& store);
  void extend_dictionaries(const std::vector<Step::Task>& splits, const build::Resources& resources);
  std::vector<std::string> merge(std::vector<std::string> partials, Control& control);
  void remove_step_folders();

  Cluster& cluster_;
  const SparkSettings& settings_;
  sql::Database& database_;
  const BoundCube& cube_;
  BoundCube counting_;  ///< The cube with nothing but its exact distinct counts.
  std::string chunk_folder_;
  Step common_;
  std::vector<std::string> step_folders_;
};

}  // namespace cubit::spark
