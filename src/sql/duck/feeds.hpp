#pragma once

#include "base/control.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Adds the table function behind sql/feed.hpp to an instance.
void register_feeds(duckdb::DatabaseInstance& instance);

/// While it lives, a plan that runs in `context` can read feeds. It must outlive the plan's tasks.
class RunningFeeds {
 public:
  RunningFeeds(duckdb::ClientContext& context, Control& control);
  RunningFeeds(const RunningFeeds&) = delete;
  RunningFeeds& operator=(const RunningFeeds&) = delete;
  ~RunningFeeds();

  /// Throws the first exception of a feed, if any. DuckDB keeps only its text.
  void rethrow_failure() const;

 private:
  duckdb::ClientContext& context_;
};

}  // namespace cubit::sql
