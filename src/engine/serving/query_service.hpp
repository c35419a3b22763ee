#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "catalog/history.hpp"
#include "engine/reports.hpp"
#include "engine/requests.hpp"
#include "engine/serving/options.hpp"
#include "model/definition.hpp"
#include "sql/description.hpp"
#include "sql/result.hpp"

namespace cubit::engine {

class Core;

struct RunningQuery {
  std::uint64_t id = 0;
  std::string project;
  std::string user;
  std::string sql;
  Time began = 0;
};

/// Since the process began, but for the sizes.
struct ServingCounters {
  std::uint64_t running = 0;
  std::uint64_t waiting = 0;
  std::uint64_t cache_bytes = 0;
  std::uint64_t cache_hits = 0;  ///< Of whole results and of segments', in memory or in memcached.
  std::uint64_t cache_misses = 0;
  std::uint64_t memcached_hits = 0;
  std::uint64_t memcached_failures = 0;
};

/// Runs statements, and keeps what they share: caches, turns and the history. Any thread may call any method.
class QueryService {
 public:
  explicit QueryService(Core& core);
  ~QueryService();

  /// Switches on result caches, limits and polling in the background. Call it once, before any query.
  void serve(ServingOptions options);

  /// Ends any background work, after which the options' functions are not called, and sets the history
  /// aside for the next `save_history` of any process.
  void stop_serving();

  /// As the Engine's methods of the same names.
  QueryReport query(const Text& sql, const QueryOptions& options, sql::ResultSink& sink, Control& control);
  Explanation explain(const Text& sql, const QueryOptions& options, Control& control);
  sql::Description describe(const Text& sql, const QueryOptions& options);

  std::vector<RunningQuery> running() const;

  /// False if no query has that id. It fails with kCancelled.
  bool stop(std::uint64_t id);

  ServingCounters counters() const;

  /// Empties this process's caches. Nothing needs it: no entry is ever stale.
  void clear_caches();
  void forget_unused();

  /// It binds every caller, but not the home's owner.
  MissPolicy miss_policy(const std::string& project);
  void set_miss_policy(const std::string& project, MissPolicy policy);

  /// Brings the metastore's history (catalog/history.hpp) up to date, for those who are about to read it.
  void save_history();

  /// Only a project's admins find other users' queries. A null caller is the home's owner.
  std::vector<catalog::QueryRecord> history(catalog::QuerySearch search, const Caller* caller);
  std::vector<catalog::QueryTotals> totals(const std::string& project, TimeRange range);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::engine
