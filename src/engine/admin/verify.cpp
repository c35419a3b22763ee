#include "engine/admin/verify.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "build/distinct/global_dictionary.hpp"
#include "engine/answer/pinned.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/home/wording.hpp"
#include "engine/jobs/planner.hpp"
#include "engine/streams/replay.hpp"
#include "measure/functions.hpp"

namespace cubit::engine {
namespace {

using catalog::SegmentRecord;

constexpr double kFloatTolerance = 1e-9;

/// The model's rows, given what to select from for each node.
std::string from_clause(const BoundModel& model, std::span<const std::string> tables) {
  std::string from;
  for (const ModelNode& node : model.nodes) {
    std::vector<std::string> equalities;
    for (const JoinKey& key : node.keys) {
      equalities.push_back(fmt::format("({}) = ({})", key.foreign.sql, key.primary.sql));
    }
    const std::string table = tables[&node - model.nodes.data()] + " AS " + quote_name(node.alias);
    from += node.parent < 0 ? table
                            : fmt::format(" {} JOIN {} ON {}", node.inner ? "INNER" : "LEFT", table,
                                          join(equalities, " AND "));
  }
  for (const BoundExpr& conjunct : model.filter) {
    from += fmt::format(" {} ({})", &conjunct == model.filter.data() ? "WHERE" : "AND", conjunct.sql);
  }
  return from;
}

/// One row that sums up a cuboid: its cell count, a checksum of all that is exact in it, then for each
/// floating-point measure its total and the total of its magnitudes.
std::string fingerprint_sql(const BoundCube& cube, const Cuboid& cuboid,
                            std::span<const std::string> tables) {
  std::vector<std::string> columns = {"count(*) AS c0"};
  std::string exact = "c0";
  std::string floating;
  for (const std::uint16_t dimension : cuboid) {
    exact += fmt::format(", c{}", columns.size());
    columns.push_back(fmt::format("{} AS c{}", cube.dimensions[dimension].expr.sql, columns.size()));
  }
  for (const Measure& measure : cube.measures) {
    const AggregateFunction* function = find_aggregate(measure.function, measure.distinct);
    // A sketch or a summary has no one right answer for the source to give.
    if (measure.arguments.empty() || function->setting) {
      continue;
    }
    std::vector<std::string> arguments;
    std::ranges::transform(measure.arguments, std::back_inserter(arguments), &BoundExpr::sql);
    if (measure.function == "avg" || measure.arguments.front().type.layout() == Layout::kDouble) {
      floating += fmt::format(", sum(c{0})::DOUBLE, sum(abs(c{0}))::DOUBLE", columns.size());
    } else {
      exact += fmt::format(", c{}", columns.size());
    }
    const std::string list = join(arguments, ", ");
    const std::string call =
        function->name == kCountDistinctRows
            ? fmt::format("count(DISTINCT row({}))", list)
            : fmt::format("{}({}{})", measure.function, measure.distinct ? "DISTINCT " : "", list);
    columns.push_back(fmt::format("{} AS c{}", call, columns.size()));
  }
  return fmt::format("SELECT count(*), sum(hash({})){} FROM (SELECT {} FROM {} GROUP BY ALL)", exact,
                     floating, join(columns, ", "), from_clause(cube.model, tables));
}

bool same_fingerprint(const sql::Result& left, const sql::Result& right) {
  if (left.values[0].value(0) != right.values[0].value(0) ||
      left.values[1].value(0) != right.values[1].value(0)) {
    return false;
  }
  for (std::size_t column = 2; column < left.values.size(); column += 2) {
    const auto number = [](const Column& values) { return values.values<double>().front(); };
    const double ours = number(left.values[column]);
    const double theirs = number(right.values[column]);
    const double magnitude = std::max(number(right.values[column + 1]), 1.0);
    if (std::isfinite(ours) != std::isfinite(theirs) ||
        std::abs(ours - theirs) > kFloatTolerance * magnitude) {
      return false;
    }
  }
  return true;
}

/// Gives a SELECT of the raw fact rows of some segments.
using FactsOf = std::function<std::string(std::span<const SegmentRecord* const>)>;

class Comparison {
 public:
  Comparison(Home& home, const Listings& listings, const Cube& cube, FactsOf facts_of, Control& control)
      : home_(home), listings_(listings), cube_(cube), facts_of_(std::move(facts_of)), control_(control) {}

  /// Compares them all in one scan, and looks at halves only if that finds a difference.
  void compare(std::span<const SegmentRecord* const> segments, VerifyReport& report) const {
    const std::optional<bool> same = agrees(segments);
    if (!same) {
      report.warnings.emplace_back("The cube's answers could not be compared with the source.");
    } else if (*same || segments.size() == 1) {
      report.compared += segments.size();
      if (!*same) {
        report.problems.push_back(
            fmt::format("Segment {} answers differently from the source. Rebuild it with 'cubit refresh'.",
                        cube_.fact().is_stream() ? offsets_name(segments.front()->range)
                                                 : format_range(segments.front()->range)));
      }
    } else {
      compare(segments.first(segments.size() / 2), report);
      compare(segments.subspan(segments.size() / 2), report);
    }
  }

 private:
  /// In the finest cuboid, from which others are rolled up, and in the coarsest, where they end.
  std::optional<bool> agrees(std::span<const SegmentRecord* const> records) const {
    std::vector<SegmentPtr> segments;
    for (const SegmentRecord* record : records) {
      segments.push_back(home_.open_segment(record->file));
    }
    const BoundCube& cube = cube_.bound();
    std::vector<std::string> raw_rows = listings_.lookup_selects(cube.model, control_);
    raw_rows.front() = facts_of_(records);
    std::vector<std::string> stand_ins;
    for (std::size_t node = 0; node < raw_rows.size(); ++node) {
      raw_rows[node] = '(' + raw_rows[node] + ')';
      stand_ins.push_back(quote_name(cube.model.nodes[node].table));
    }
    const Project& project = listings_.project();
    const auto [coarsest, finest] = std::ranges::minmax_element(cube.cuboids, {}, &Cuboid::size);
    for (const Cuboid& cuboid : std::set{*coarsest, *finest}) {
      const auto ours =
          answer_from(project, cube_, segments, fingerprint_sql(cube, cuboid, stand_ins), control_);
      if (!ours) {
        return std::nullopt;
      }
      if (!same_fingerprint(*ours,
                            project.database().query(fingerprint_sql(cube, cuboid, raw_rows), control_))) {
        return false;
      }
    }
    return true;
  }

  Home& home_;
  const Listings& listings_;
  const Cube& cube_;
  FactsOf facts_of_;
  Control& control_;
};

/// Opens the file afresh, as an open segment trusts the blocks that it has checked.
bool is_intact(Home& home, const std::string& file, VerifyReport& report, Control& control) {
  try {
    home.map_segment(file);  // Tells a file that was cleaned up from one that is lost.
    Segment::open(home.files(), home.segment_path(file))->verify(control);
    return true;
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kCorrupt) {
      throw;
    }
    report.problems.emplace_back(error.what());
    return false;
  }
}

/// One segment at a time, as the topic may have the messages of some and not of others.
void compare_with_topic(Home& home, const Listings& listings, const Cube& cube, const CubeRecords& records,
                        VerifyReport& report, Control& control) {
  const Stream stream(records.segments, records.streams);
  LookupCheck lookups(home, listings, cube, control);
  control.begin_step("Compare with the topic", 0, "");
  for (const StreamSegment& one : stream.segments) {
    std::string reason = lookups.change_since(*one.segment);
    try {
      if (reason.empty()) {
        const Replay replay(home, listings, cube, stream, {&one, 1}, control);
        Comparison(
            home, listings, cube, [&](auto) { return replay.select(); }, control)
            .compare({&one.segment, 1}, report);
      }
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kNoCube) {
        throw;
      }
      reason = error.what();
    }
    if (!reason.empty()) {
      report.warnings.push_back(fmt::format("Segment {} is not compared with the topic: {}",
                                            offsets_name(one.segment->range), sentence(reason)));
    }
  }
}

void compare_with_source(Home& home, const Listings& listings, const Cube& cube, CubeRecords& records,
                         VerifyReport& report, Control& control) {
  if (std::ranges::any_of(cube.model->bound.nodes, &ModelNode::as_built)) {
    report.warnings.emplace_back(
        "No segment is compared with the source, as a join keeps its history as built.");
    return;
  }
  if (cube.fact().is_stream()) {
    compare_with_topic(home, listings, cube, records, report, control);
    return;
  }
  Planner planner(home, listings, cube, records, control);
  const std::vector<std::string> staleness = planner.staleness();
  std::vector<const SegmentRecord*> fresh;
  for (std::size_t index = 0; index < staleness.size(); ++index) {
    const SegmentRecord& segment = records.segments[index];
    const std::string reason = planner.ledger().drift(index).frozen ? "it is frozen" : staleness[index];
    if (reason.empty()) {
      fresh.push_back(&segment);
    } else {
      report.warnings.push_back(fmt::format("Segment {} is not compared with the source: {}",
                                            format_range(segment.range), sentence(reason)));
    }
  }
  if (!fresh.empty()) {
    control.begin_step("Compare with the source", 0, "");
    const auto facts_of = [&](std::span<const SegmentRecord* const> some) {
      TimeSet ranges;
      for (const SegmentRecord* record : some) {
        ranges.add(record->range);
      }
      return listings.select(*cube.model, planner.ledger().within(ranges), control);
    };
    Comparison(home, listings, cube, facts_of, control).compare(fresh, report);
  }
}

}  // namespace

VerifyReport verify(Home& home, std::shared_ptr<const Project> project, const Cube& cube, Control& control) {
  CubeRecords records = read_records(home, cube);
  VerifyReport report{.segments = records.segments.size()};
  control.begin_step("Check the checksums", records.segments.size(), "segments");
  std::erase_if(records.segments, [&](const SegmentRecord& segment) {
    control.advance(1);
    return !is_intact(home, segment.file, report, control);
  });
  std::erase_if(records.lookup_copies, [&](const catalog::LookupCopy& copy) {
    return !is_intact(home, copy.file, report, control);
  });
  for (const auto& [dictionary, files] : records.dictionaries) {
    for (const std::string& file : files) {
      if (!is_intact(home, file, report, control)) {
        report.problems.back() += fmt::format(" {}", build::kDictionaryRemedy);
      }
    }
  }
  try {
    compare_with_source(home, Listings(home, project, check_databases(home, *project, cube, control)), cube,
                        records, report, control);
  } catch (const UserError& error) {
    if (!is_fault_of_the_rows(error)) {
      throw;
    }
    report.warnings.push_back(
        fmt::format("The segments could not be compared with the source. {}", error.what()));
  }
  return report;
}

}  // namespace cubit::engine
