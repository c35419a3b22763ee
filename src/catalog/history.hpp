#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"

/// What the metastore keeps of past queries. Each of its three parts is bounded, and forgets its oldest.
namespace cubit::catalog {

/// One statement, run `count` times within a few seconds by one user with the same outcome.
struct QueryRecord {
  Time time = 0;  ///< When it last began.
  std::string project;
  std::string user;  ///< Empty for the command line.
  std::string sql;
  std::uint64_t count = 1;

  /// Of its slowest run.
  std::uint64_t microseconds = 0;
  std::uint64_t rows = 0;
  std::uint64_t cells_read = 0;

  std::string route;    ///< Empty if it failed.
  std::string cubes;    ///< Those that answered, separated by commas.
  std::string cuboids;  ///< Each as "[a, b]".
  bool cached = false;
  std::string reason;  ///< Why it read the source, or why it failed.
};

/// All the queries of one project in one minute.
struct QueryTotals {
  /// Bucket `i` counts those that took under 2^(i/2) microseconds, and are in no earlier bucket.
  static constexpr std::size_t kBuckets = 64;

  void count_time(std::uint64_t microseconds_taken);
  void add(const QueryTotals& more);

  /// In microseconds, within a fifth. `fraction` is from 0 to 1.
  double percentile(double fraction) const;

  Time minute = 0;
  std::string project;
  std::uint64_t queries = 0;
  std::uint64_t from_cubes = 0;   ///< By the route `cube`.
  std::uint64_t from_source = 0;  ///< By `source` or `mixed`.
  std::uint64_t cached = 0;
  std::uint64_t failed = 0;
  std::uint64_t microseconds = 0;
  std::array<std::uint64_t, kBuckets> buckets{};
};

/// How the aggregations of one day used one cube. Dimensions are given by their meanings.
struct QueryShape {
  CubeKey cube;
  Time day = 0;
  std::vector<std::string> grouped;  ///< Needed in the cuboid, and not only as a filter to seek by.
  std::vector<std::string> equal;    ///< Filtered by =, IN or IS NULL.
  std::vector<std::string> ranged;   ///< Filtered in any other way.

  /// The cuboid of which most was read, in key order; unless `missed`, as no built cuboid could answer.
  std::vector<std::string> cuboid;
  bool missed = false;

  std::uint64_t queries = 0;
  std::uint64_t cells_read = 0;
};

struct History {
  std::vector<QueryRecord> queries;
  std::vector<QueryTotals> totals;
  std::vector<QueryShape> shapes;
};

struct QuerySearch {
  enum class Order : std::uint8_t {
    kNewest,
    kSlowest,    ///< Each text once, with its count over the whole period.
    kMostMissed  ///< Likewise, of those that read the source.
  };

  std::string project;
  std::string user;  ///< Empty for anyone's.
  Time since = kOpenStart;
  Order order = Order::kNewest;
  std::size_t limit = 100;
};

void add_history(Writer& writer, const History& more, Time now);

std::vector<QueryRecord> find_queries(Reader& reader, const QuerySearch& search);

/// Oldest first, each minute once. An empty project sums all.
std::vector<QueryTotals> query_totals(Reader& reader, const std::string& project, TimeRange range);
std::vector<QueryShape> query_shapes(Reader& reader, const CubeKey& cube);

}  // namespace cubit::catalog
