#include "server/metrics.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "catalog/history.hpp"

namespace cubit::server {
namespace {

double resident_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

}  // namespace

void Histogram::add(std::chrono::microseconds time, std::uint64_t times) {
  const auto* const bound = std::ranges::lower_bound(kBounds, std::chrono::duration<double>(time).count());
  buckets_.at(bound - kBounds.begin()) += times;
  microseconds_ += times * static_cast<std::uint64_t>(time.count());
}

std::vector<std::uint64_t> Histogram::cumulative() const {
  std::vector<std::uint64_t> counts;
  for (const std::atomic<std::uint64_t>& bucket : buckets_) {
    counts.push_back(bucket + (counts.empty() ? 0 : counts.back()));
  }
  return counts;
}

Metrics::Metrics() {
  using enum Series::Kind;
  for (std::size_t index = 0; index < requests_.size(); ++index) {
    add_counter("cubit_http_requests_total", "HTTP requests, by the class of their status.",
                fmt::format("status=\"{}xx\"", index + 2), requests_.at(index));
  }
  add({kHistogram,
       "cubit_http_request_seconds",
       "The time to answer an HTTP request.",
       "",
       {},
       &request_times_});
  for (std::size_t index = 0; index < queries_.size(); ++index) {
    add_counter("cubit_queries_total", "Queries on either port, by where their fact rows came from.",
                fmt::format("route=\"{}\"", kRoutes.at(index)), queries_.at(index));
  }
  add_counter("cubit_cached_queries_total", "Queries whose whole result was reused.", "", cached_queries_);
  add_counter("cubit_cells_read_total", "Cells of cuboids that queries read.", "", cells_read_);
  add({kHistogram, "cubit_query_seconds", "The time to run a query.", "", {}, &query_times_});
  add({kGauge, "process_resident_memory_bytes", "Resident memory, with mapped segments.", "",
       resident_bytes});
  add({kCounter, "process_cpu_seconds_total", "Processor time used.", "",
       [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }});
  add({kGauge, "process_start_time_seconds", "When the server started, since 1970.", "",
       [started = std::time(nullptr)] { return static_cast<double>(started); }});
}

void Metrics::add_counter(const char* name, const char* help, std::string labels, const Counter& counter) {
  add({Series::Kind::kCounter, name, help, std::move(labels),
       [&counter] { return static_cast<double>(counter); }});
}

void Metrics::add(Series series) {
  const std::scoped_lock lock(mutex_);
  series_.push_back(std::move(series));
}

std::vector<Series> Metrics::all() const {
  const std::scoped_lock lock(mutex_);
  return series_;
}

void Metrics::count_request(int status, std::chrono::microseconds time) {
  ++requests_.at(std::clamp(status / 100, 2, 5) - 2);
  request_times_.add(time);
}

void Metrics::count_query(const catalog::QueryRecord& query) {
  const auto* const route = std::find(kRoutes.begin(), kRoutes.end() - 1, query.route);
  queries_.at(route - kRoutes.begin()) += query.count;
  if (query.cached) {
    cached_queries_ += query.count;
  } else {
    cells_read_ += query.count * query.cells_read;
  }
  query_times_.add(std::chrono::microseconds(query.microseconds), query.count);
}

}  // namespace cubit::server
