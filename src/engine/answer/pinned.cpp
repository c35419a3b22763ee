#include "engine/answer/pinned.hpp"

#include "query/cube_scan.hpp"
#include "sql/statement.hpp"

namespace cubit::engine {

std::optional<sql::Result> answer_from(const Project& project, const Cube& cube,
                                       std::span<const SegmentPtr> segments, const std::string& select,
                                       Control& control) {
  sql::Statement statement(project.database(), {select});
  if (statement.aggregations().empty() || statement.aggregations().front().obstacle) {
    return std::nullopt;
  }
  const auto matched = query::match(statement.aggregations().front(), cube.bound());
  if (std::holds_alternative<query::Miss>(matched)) {
    return std::nullopt;
  }
  query::CodeCache no_cache(0);
  query::CubeScan scan(*std::get<0>(matched), statement.evaluator(), no_cache);
  for (const SegmentPtr& segment : segments) {
    if (scan.add(segment)) {
      return std::nullopt;
    }
  }
  statement.answer(0, scan.run(control));
  ensure(statement.tables_to_read().empty(), "a pinned statement reads a table outside its aggregation");
  sql::Result result;
  statement.run({}, result, control);
  return result;
}

}  // namespace cubit::engine
