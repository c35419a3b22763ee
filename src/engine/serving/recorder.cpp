#include "engine/serving/recorder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/history_spool.hpp"

namespace cubit::engine {
namespace {

constexpr std::size_t kMaxSqlBytes = 64 << 10;

/// Past this many, queries are missing from the history: only if nothing digests them.
constexpr std::size_t kMaxWaiting = 100'000;

/// Of the statements between two saves. The totals and shapes count them all.
constexpr std::size_t kMaxSaved = 200;
constexpr std::size_t kMaxHeld = 20'000;

std::string spool_path(const Home& home) { return home.options().home + "/queries.spool"; }

void add_to_list(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

/// Valid UTF-8 without NUL bytes, as a metastore takes it, and not too long.
std::string storable(std::string text) {
  const bool is_plain =
      std::ranges::all_of(text, [](char byte) { return static_cast<signed char>(byte) > 0; });
  text.resize(std::min(text.size(), kMaxSqlBytes));
  return is_plain ? text : catalog::as_storable_text(text);
}

catalog::QueryRecord record_of(FinishedQuery& query) {
  const QueryReport& report = query.report;
  catalog::QueryRecord record{.time = query.began,
                              .project = query.project->name(),
                              .user = std::move(query.user),
                              .sql = storable(std::move(query.sql)),
                              .microseconds = report.microseconds,
                              .rows = report.rows,
                              .cells_read = report.cached ? 0 : report.cells_read(),
                              .route = query.error.empty() ? std::string(name_of(report.route)) : "",
                              .cached = report.cached,
                              .reason = storable(query.error)};
  for (const AggregationPlan& plan : report.aggregations) {
    if (!plan.cube.empty()) {
      add_to_list(record.cubes, plan.cube);
    }
    for (const CuboidRead& read : plan.cuboids) {
      add_to_list(record.cuboids, '[' + join(read.dimensions, ", ") + ']');
    }
    if (record.reason.empty() && !plan.obstacles.empty() && report.route != Route::kCube) {
      record.reason = storable(describe(plan.obstacles.front()));
    }
  }
  return record;
}

std::vector<std::string> meanings(const BoundCube& cube, std::uint64_t dimensions) {
  std::vector<std::string> chosen;
  for (std::size_t index = 0; index < cube.dimensions.size(); ++index) {
    if ((dimensions >> index & 1) != 0) {
      chosen.push_back(cube.dimensions[index].expr.meaning);
    }
  }
  return chosen;
}

/// Keeps the slowest half, where misses and failures are, and an even sample of the others.
void thin_out(std::vector<catalog::QueryRecord>& queries) {
  if (queries.size() > kMaxSaved) {
    const auto middle = queries.begin() + kMaxSaved / 2;
    std::ranges::nth_element(queries, middle, std::greater(), [](const catalog::QueryRecord& query) {
      return std::pair(query.route != name_of(Route::kCube), query.microseconds * query.count);
    });
    const std::size_t step = static_cast<std::size_t>(queries.end() - middle) / (kMaxSaved / 2);
    for (std::size_t index = 1; index < kMaxSaved / 2; ++index) {
      std::swap(middle[index], middle[index * step]);
    }
    queries.resize(kMaxSaved);
  }
  std::ranges::sort(queries, {}, &catalog::QueryRecord::time);
}

template <class Map>
auto take_values(Map& map) {
  std::vector<typename Map::mapped_type> values;
  for (auto& [key, value] : std::exchange(map, {})) {
    values.push_back(std::move(value));
  }
  return values;
}

}  // namespace

void Recorder::add(FinishedQuery query) {
  const std::scoped_lock lock(list_mutex_);
  if (finished_.size() < kMaxWaiting) {
    finished_.push_back(std::move(query));
  }
}

void Recorder::add_shape(const FinishedQuery& query, const AggregationPlan& plan) {
  const DimensionUse& use = plan.use;
  const Cube& cube = query.project->cube(use.cube);
  const auto most_read = std::ranges::max_element(plan.cuboids, {}, &CuboidRead::cells_read);
  const std::vector<std::string> none;
  const std::vector<std::string>& names = most_read == plan.cuboids.end() ? none : most_read->dimensions;
  const Time day = query.began - query.began % kDay;
  const auto [entry, added] = shapes_.try_emplace(
      fmt::format("{} {} {} {} {} {} {} {} {}", cube.key.project, cube.key.cube, cube.stored->version, day,
                  use.grouped, use.equal, use.ranged, plan.cube.empty(), join(names, "\n")));
  catalog::QueryShape& shape = entry->second;
  if (added) {
    const BoundCube& bound = cube.bound();
    shape = {cube.key,
             day,
             meanings(bound, use.grouped),
             meanings(bound, use.equal),
             meanings(bound, use.ranged),
             {},
             plan.cube.empty()};
    for (const std::string& name : names) {
      if (const auto found = std::ranges::find(bound.dimensions, name, &Dimension::name);
          found != bound.dimensions.end()) {
        shape.cuboid.push_back(found->expr.meaning);
      }
    }
  }
  ++shape.queries;
  for (const CuboidRead& read : plan.cuboids) {
    shape.cells_read += read.cells_read;
  }
}

void Recorder::digest(const std::function<void(const catalog::QueryRecord&)>& observer) {
  const std::scoped_lock lock(sums_mutex_);
  std::vector<FinishedQuery> finished;
  {
    const std::scoped_lock list_lock(list_mutex_);
    finished.swap(finished_);
  }
  for (FinishedQuery& query : finished) {
    catalog::QueryRecord record = record_of(query);
    if (observer) {
      observer(record);
    }
    const Route route = query.report.route;
    const Time minute = query.began - query.began % kMinute;
    catalog::QueryTotals& totals =
        totals_.try_emplace({minute, record.project}, minute, record.project).first->second;
    ++totals.queries;
    totals.from_cubes += route == Route::kCube ? 1 : 0;
    totals.from_source += route == Route::kSource || route == Route::kMixed ? 1 : 0;
    totals.cached += record.cached ? 1 : 0;
    totals.failed += query.error.empty() ? 0 : 1;
    totals.count_time(record.microseconds);
    for (const AggregationPlan& plan : query.report.aggregations) {
      // An answer that read nothing, as every segment was skipped, says nothing of which cuboids are needed.
      if (!plan.use.cube.empty() && (plan.cube.empty() || !plan.cuboids.empty())) {
        add_shape(query, plan);
      }
    }
    const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", record.project, record.user, record.route,
                                        record.cached, record.sql);
    if (const auto known = queries_.find(key); known != queries_.end()) {
      record.count = ++known->second.count;
      known->second.time = record.time;
      if (record.microseconds > known->second.microseconds) {
        known->second = std::move(record);
      }
    } else if (queries_.size() < kMaxHeld || (route != Route::kCube && queries_.size() < 2 * kMaxHeld)) {
      queries_.emplace(key, std::move(record));
    }
  }
}

catalog::History Recorder::take() {
  const std::scoped_lock lock(sums_mutex_);
  catalog::History history{take_values(queries_), take_values(totals_), take_values(shapes_)};
  thin_out(history.queries);
  return history;
}

void Recorder::save() {
  std::vector<catalog::History> parts = catalog::take_spooled_history(spool_path(home_));
  if (catalog::History own = take(); !own.totals.empty()) {
    parts.push_back(std::move(own));
  }
  if (!parts.empty()) {
    home_.catalog().write([&](catalog::Writer& writer) {
      for (const catalog::History& part : parts) {
        catalog::add_history(writer, part, home_.now());
      }
    });
  }
}

void Recorder::spool() {
  if (const catalog::History own = take();
      !own.totals.empty() && !catalog::spool_history(spool_path(home_), own)) {
    save();
  }
}

}  // namespace cubit::engine
