#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace cubit::catalog {
struct QueryRecord;
}

namespace cubit::server {

/// Counts durations. Any thread may call any method.
class Histogram {
 public:
  /// The upper bounds of the buckets, in seconds. One more takes the rest.
  static constexpr std::array kBounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                      0.05,   0.1,     0.25,   0.5,   1.0,    2.5,   10.0, 60.0};

  void add(std::chrono::microseconds time, std::uint64_t times = 1);

  /// For each bucket, how many took at most its bound; so the last is the count of all.
  std::vector<std::uint64_t> cumulative() const;
  double seconds() const { return static_cast<double>(microseconds_) / 1e6; }

 private:
  std::array<std::atomic<std::uint64_t>, kBounds.size() + 1> buckets_{};
  std::atomic<std::uint64_t> microseconds_ = 0;
};

/// One time series.
struct Series {
  enum class Kind : std::uint8_t { kCounter, kGauge, kHistogram };

  Kind kind = Kind::kGauge;
  std::string name;
  std::string help;
  std::string labels;  ///< As Prometheus writes them: route="cube". Never users' text.
  std::function<double()> value;
  const Histogram* histogram = nullptr;
};

/// What the server tells its monitors. Any thread may call any method.
class Metrics {
 public:
  Metrics();

  /// What `series` refers to must last as long as requests are served.
  void add(Series series);
  std::vector<Series> all() const;

  void count_request(int status, std::chrono::microseconds time);
  void count_query(const catalog::QueryRecord& query);

 private:
  using Counter = std::atomic<std::uint64_t>;
  static constexpr std::array kRoutes{"cube", "lookup", "source", "mixed", "failed"};

  void add_counter(const char* name, const char* help, std::string labels, const Counter& counter);

  mutable std::mutex mutex_;
  std::vector<Series> series_;
  std::array<Counter, 4> requests_{};  ///< From 2xx to 5xx.
  std::array<Counter, kRoutes.size()> queries_{};
  Counter cached_queries_ = 0;
  Counter cells_read_ = 0;
  Histogram request_times_;
  Histogram query_times_;
};

}  // namespace cubit::server
