#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "catalog/history.hpp"
#include "engine/definitions/project.hpp"
#include "engine/reports.hpp"

namespace cubit::engine {

struct FinishedQuery {
  std::shared_ptr<const Project> project;
  std::string user;
  std::string sql;
  Time began = 0;
  QueryReport report;
  std::string error;  ///< Empty if it was answered.
};

/// Turns finished queries into the history. A query itself only joins a list. Any thread may call any method.
class Recorder {
 public:
  explicit Recorder(Home& home) : home_(home) {}

  void add(FinishedQuery query);

  /// Sums up what was added, in memory, and shows each query to `observer` if there is one.
  void digest(const std::function<void(const catalog::QueryRecord&)>& observer);

  /// Writes the sums, and whatever commands have left in the spool, to the metastore.
  void save();

  /// Appends the sums to the spool, which takes a command no lock on the metastore and no sync.
  void spool();

 private:
  void add_shape(const FinishedQuery& query, const AggregationPlan& plan);
  catalog::History take();

  Home& home_;
  std::mutex list_mutex_;
  std::vector<FinishedQuery> finished_;

  std::mutex sums_mutex_;  ///< Guards the rest.
  std::unordered_map<std::string, catalog::QueryRecord> queries_;
  std::map<std::pair<Time, std::string>, catalog::QueryTotals> totals_;
  std::unordered_map<std::string, catalog::QueryShape> shapes_;
};

}  // namespace cubit::engine
