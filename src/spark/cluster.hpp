#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "model/job_settings.hpp"
#include "source/hive/spark_table.hpp"

/// Builds on many machines. Spark schedules tasks and reads what only it can; each task is this program.
/// All that passes between them is files in a folder that they share.
namespace cubit::spark {

/// For one thread at a time.
class Cluster {
 public:
  virtual ~Cluster() = default;

  /// A new, empty folder that every task can reach. It lasts at most as long as the cluster.
  virtual std::string new_folder() = 0;

  /// How many tasks run at once.
  virtual std::size_t slots(Control& control) = 0;

  /// Runs the tasks of the step in `folder` (spark/step.hpp), each any number of times, and gives the name of
  /// the file that one successful attempt of each wrote there.
  virtual std::vector<std::string> run_step(const std::string& folder, std::size_t tasks,
                                            Control& control) = 0;

  /// Writes `columns` of the selected rows as Parquet files in `folder`.
  virtual void export_rows(const source::hive::SparkSelection& rows, const std::vector<std::string>& columns,
                           const std::string& folder, Control& control) = 0;
};

/// A Spark application, which `spark-submit` starts when it is first needed. `folder` must not exist.
/// Its end stops the application and removes the folder.
std::unique_ptr<Cluster> make_spark_cluster(const SparkSettings& settings, const std::string& folder);

}  // namespace cubit::spark
