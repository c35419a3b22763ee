#include "engine/jobs/shrinkage.hpp"

#include "base/text.hpp"
#include "engine/answer/pinned.hpp"
#include "engine/home/wording.hpp"

namespace cubit::engine {
namespace {

/// Nothing if the segment's dimensions do not tell.
std::optional<std::uint64_t> rows_in(const Project& project, const Cube& cube, const SegmentPtr& segment,
                                     TimeRange range, Control& control) {
  const std::string filter = cube.model->partitioning.value().predicate(range);
  // With a filter or an inner join, only the model's flat view has the segment's rows.
  for (const std::string& relation : {cube.fact().name(), cube.model->definition.name.text}) {
    const std::string select = fmt::format("SELECT count(*) FROM {} WHERE {}", quote_name(relation),
                                           filter.empty() ? "true" : filter);
    try {
      if (const auto count = answer_from(project, cube, {&segment, 1}, select, control)) {
        return count->values.front().values<std::int64_t>().front();
      }
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kInvalidSql) {
        throw;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_shrinkage(Home& home, const Project& project, const Cube& cube,
                                          const Target& target, const catalog::SegmentRecord& built,
                                          Control& control) {
  if (target.loss_if_smaller.empty()) {
    return std::nullopt;
  }
  const catalog::SegmentRecord& old = *target.replaced.front();
  if (built.rows < old.rows) {
    return fmt::format("The {} {}, where it has {}.",
                       cube.fact().is_live() ? "table now has" : "files there now have",
                       counted(built.rows, "row"), with_commas(old.rows));
  }
  const SegmentPtr draft = Segment::open(home.files(), home.segment_path(built.file));
  for (const TimeRange range : target.rewritten) {
    const auto before = rows_in(project, cube, home.open_segment(old.file), range, control);
    const auto after = rows_in(project, cube, draft, range, control);
    if (!before || !after) {
      return fmt::format("Its dimensions do not tell whether the new files of {} have as many rows.",
                         format_range(range));
    }
    if (*after < *before) {
      return fmt::format("The files of {} now have {}, where it has {}.", format_range(range),
                         counted(*after, "row"), with_commas(*before));
    }
  }
  return std::nullopt;
}

}  // namespace cubit::engine
