#include "catalog/history.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {
namespace {

using nlohmann::json;

constexpr std::int64_t kMaxQueries = 100'000;
constexpr Duration kKeptFor = 90 * kDay;

QueryRecord read_query(Row& row) {
  return {row.integer(), row.text(), row.text(), row.text(), row.count(),        row.count(), row.count(),
          row.count(),   row.text(), row.text(), row.text(), row.integer() != 0, row.text()};
}

std::string_view columns_after_first(const Table& table) {
  return table.columns.substr(table.columns.find(',') + 1);
}

void add_queries(Connection& connection, const std::vector<QueryRecord>& queries) {
  std::int64_t id = 0;
  connection.select("id", "queries ORDER BY id DESC LIMIT 1", {}, [&](Row& row) { id = row.integer(); });
  for (const QueryRecord& one : queries) {
    connection.insert(kQueries.name, kQueries.columns,
                      {++id, one.time, one.project, one.user, one.sql, one.count, one.microseconds, one.rows,
                       one.cells_read, one.route, one.cubes, one.cuboids, one.cached, one.reason});
  }
  connection.execute("DELETE FROM queries WHERE id <= ?", {id - kMaxQueries});
}

QueryTotals read_totals(Row& row) {
  return {row.integer(), row.text(),  row.count(),
          row.count(),   row.count(), row.count(),
          row.count(),   row.count(), json::parse(row.text()).get<decltype(QueryTotals::buckets)>()};
}

void add_totals(Connection& connection, QueryTotals totals) {
  const std::string where = "query_totals WHERE minute_start = ? AND project = ?";
  const Parameters key = {totals.minute, totals.project};
  connection.select(kQueryTotals.columns, where, key, [&](Row& row) { totals.add(read_totals(row)); });
  connection.execute("DELETE FROM " + where, key);
  connection.insert(kQueryTotals.name, kQueryTotals.columns,
                    {totals.minute, totals.project, totals.queries, totals.from_cubes, totals.from_source,
                     totals.cached, totals.failed, totals.microseconds, json(totals.buckets).dump()});
}

void add_shape(Connection& connection, const QueryShape& shape) {
  const json described = {{"grouped", shape.grouped},
                          {"equal", shape.equal},
                          {"ranged", shape.ranged},
                          {"cuboid", shape.cuboid},
                          {"missed", shape.missed}};
  const std::string text = described.dump();
  connection.execute(
      "INSERT INTO query_shapes VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (project, cube, day_start, digest) "
      "DO UPDATE SET queries = query_shapes.queries + excluded.queries, "
      "cells_read = query_shapes.cells_read + excluded.cells_read",
      {shape.cube.project, shape.cube.cube, shape.day, digest(text), text, shape.queries, shape.cells_read});
}

/// The first `search.limit` texts, each as its slowest run with the count of all. The texts may add up to
/// gigabytes, so it ranks their digests and then reads only those that it returns.
std::vector<QueryRecord> by_text(Connection& connection, const std::string& rest, const Parameters& values,
                                 const QuerySearch& search) {
  struct Runs {
    std::int64_t slowest = 0;
    std::uint64_t microseconds = 0;
    std::uint64_t count = 0;
  };
  std::map<std::string, Runs> texts;
  connection.select(kQueries.columns, rest, values, [&](Row& row) {
    const std::int64_t id = row.integer();
    const QueryRecord query = read_query(row);
    Runs& runs = texts[digest(query.sql)];
    if (runs.count == 0 || query.microseconds > runs.microseconds) {
      runs = {id, query.microseconds, runs.count};
    }
    runs.count += query.count;
  });
  std::vector<Runs> ranked;
  ranked.reserve(texts.size());
  for (const auto& [text, runs] : texts) {
    ranked.push_back(runs);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           search.order == QuerySearch::Order::kSlowest ? &Runs::microseconds : &Runs::count);
  ranked.resize(std::min(ranked.size(), search.limit));
  std::vector<QueryRecord> found;
  for (const Runs& runs : ranked) {
    connection.select(columns_after_first(kQueries), "queries WHERE id = ?", {runs.slowest},
                      [&](Row& row) { found.emplace_back(read_query(row)).count = runs.count; });
  }
  return found;
}

}  // namespace

void QueryTotals::count_time(std::uint64_t microseconds_taken) {
  microseconds += microseconds_taken;
  const double halves = microseconds_taken == 0 ? 0 : 2 * std::log2(microseconds_taken) + 1;
  ++buckets[std::min(static_cast<std::size_t>(halves), kBuckets - 1)];
}

void QueryTotals::add(const QueryTotals& more) {
  queries += more.queries;
  from_cubes += more.from_cubes;
  from_source += more.from_source;
  cached += more.cached;
  failed += more.failed;
  microseconds += more.microseconds;
  std::ranges::transform(buckets, more.buckets, buckets.begin(), std::plus());
}

double QueryTotals::percentile(double fraction) const {
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
    seen += buckets[bucket];
    if (seen > 0 && static_cast<double>(seen) >= fraction * static_cast<double>(queries)) {
      return std::exp2((static_cast<double>(bucket) - 0.5) / 2);
    }
  }
  return 0;
}

void add_history(Writer& writer, const History& more, Time now) {
  Connection& connection = writer.connection();
  add_queries(connection, more.queries);
  for (const QueryTotals& totals : more.totals) {
    add_totals(connection, totals);
  }
  for (const QueryShape& shape : more.shapes) {
    add_shape(connection, shape);
  }
  connection.execute("DELETE FROM query_totals WHERE minute_start < ?", {now - kKeptFor});
  connection.execute("DELETE FROM query_shapes WHERE day_start < ?", {now - kKeptFor});
}

std::vector<QueryRecord> find_queries(Reader& reader, const QuerySearch& search) {
  using Order = QuerySearch::Order;
  std::string rest = "queries WHERE project = ? AND began >= ?";
  Parameters values = {search.project, search.since};
  if (!search.user.empty()) {
    rest += " AND user_name = ?";
    values.emplace_back(search.user);
  }
  if (search.order == Order::kMostMissed) {
    rest += " AND route IN ('source', 'mixed')";
  }
  if (search.order != Order::kNewest) {
    return by_text(reader.connection(), rest, values, search);
  }
  rest += " ORDER BY id DESC LIMIT " + std::to_string(std::min<std::size_t>(search.limit, kMaxQueries));
  std::vector<QueryRecord> found;
  reader.connection().select(columns_after_first(kQueries), rest, values,
                             [&](Row& row) { found.push_back(read_query(row)); });
  return found;
}

std::vector<QueryTotals> query_totals(Reader& reader, const std::string& project, TimeRange range) {
  std::vector<QueryTotals> found;
  reader.connection().select(
      kQueryTotals.columns, "query_totals WHERE minute_start >= ? AND minute_start < ? ORDER BY minute_start",
      {range.start, range.end}, [&](Row& row) {
        QueryTotals totals = read_totals(row);
        if (!project.empty() && totals.project != project) {
          return;
        }
        if (found.empty() || found.back().minute != totals.minute) {
          found.push_back({totals.minute, project});
        }
        found.back().add(totals);
      });
  return found;
}

std::vector<QueryShape> query_shapes(Reader& reader, const CubeKey& cube) {
  std::vector<QueryShape> found;
  reader.connection().select("day_start, shape, queries, cells_read",
                             "query_shapes WHERE project = ? AND cube = ? ORDER BY day_start, digest",
                             {cube.project, cube.cube}, [&](Row& row) {
                               const Time day = row.integer();
                               const json shape = json::parse(row.text());
                               found.push_back({cube, day, shape["grouped"], shape["equal"], shape["ranged"],
                                                shape["cuboid"], shape["missed"], row.count(), row.count()});
                             });
  return found;
}

}  // namespace cubit::catalog
