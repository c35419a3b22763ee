#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace cubit::catalog {
struct QueryRecord;
}

namespace cubit::engine {

/// How a server answers many callers.
struct ServingOptions {
  /// If not, as on a node that only runs jobs, every query fails with kUnavailable.
  bool answers_queries = true;

  /// For whole results and for those of single segments; 0 switches both off.
  std::uint64_t cache_bytes = std::uint64_t{256} << 20;

  /// "host:port" of each memcached server that shares those with other processes.
  std::vector<std::string> memcached;

  /// Queries that read raw rows or very many cells take turns. 0 is one for each core.
  std::size_t max_heavy_queries = 0;

  /// Past this many waiting for a turn, a query fails with kBusy.
  std::size_t max_waiting_queries = 500;

  std::chrono::milliseconds timeout = std::chrono::minutes(5);

  /// For one query. 0 leaves only the bound on all together: a quarter more than the engine's budget.
  std::uint64_t query_memory_bytes = 0;

  /// Between two looks at the source files. The metastore is looked at four times a second.
  std::chrono::milliseconds poll_interval = std::chrono::seconds(2);

  /// Called for each query soon after it ends, from one background thread: for metrics and logs.
  std::function<void(const catalog::QueryRecord&)> on_query;

  /// Told of background work that failed, which costs only speed, freshness or history.
  std::function<void(const std::string&)> on_trouble = [](const std::string&) {};
};

/// What a project's callers may do where no cube has the fact rows.
struct MissPolicy {
  bool allowed = true;
  std::uint64_t max_bytes = 0;  ///< That one query may read from sources; 0 for any.
};

}  // namespace cubit::engine
