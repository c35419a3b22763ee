#include "engine/planning/expansion.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "advisor/tally.hpp"
#include "base/hash.hpp"
#include "base/units.hpp"
#include "engine/home/wording.hpp"

namespace cubit::engine {
namespace {

constexpr double kMaxExpansion = 10;

/// For a text of which no dictionary tells.
constexpr double kUsualTextBytes = 16;

/// Nothing for a type whose values differ in length.
std::optional<double> width_of(const std::string& type) {
  static const std::map<std::string_view, double> kWidths = {
      {"BOOLEAN", 1},  {"TINYINT", 1}, {"UTINYINT", 1}, {"SMALLINT", 2}, {"USMALLINT", 2}, {"INTEGER", 4},
      {"UINTEGER", 4}, {"FLOAT", 4},   {"DATE", 4},     {"HUGEINT", 16}, {"UUID", 16}};
  if (type == "VARCHAR" || type == "BLOB") {
    return std::nullopt;
  }
  return kWidths.contains(type) ? kWidths.at(type) : 8;
}

std::vector<const BoundExpr*> expressions_read(const BoundCube& cube) {
  std::vector<const BoundExpr*> read;
  const auto add = [&](const BoundExpr& expr) { read.push_back(&expr); };
  std::ranges::for_each(cube.dimensions, add, &Dimension::expr);
  std::ranges::for_each(cube.model.filter, add);
  for (const Measure& measure : cube.measures) {
    std::ranges::for_each(measure.arguments, add);
  }
  for (const ModelNode& node : cube.model.nodes) {
    std::ranges::for_each(node.keys, add, &JoinKey::foreign);
  }
  return read;
}

std::string cause_and_cure(const CubeStatistics& statistics) {
  constexpr double kHardlyShrinks = 0.5;
  const auto share = [&](std::uint64_t bytes) {
    return 100 * static_cast<double>(bytes) / static_cast<double>(statistics.bytes);
  };
  std::uint64_t wasteful = 0;
  std::uint64_t wasted = 0;
  std::uint64_t in_cuboids = 0;
  std::map<std::string, std::uint64_t> bytes_with;
  for (const CuboidStatistics& cuboid : statistics.cuboids) {
    in_cuboids += cuboid.bytes;
    if (cuboid.shrink.value_or(0) > kHardlyShrinks) {
      ++wasteful;
      wasted += cuboid.bytes;
      std::ranges::for_each(cuboid.dimensions,
                            [&](const std::string& name) { bytes_with[name] += cuboid.bytes; });
    }
  }
  const std::string optimize =
      fmt::format("'cubit optimize {} --budget SIZE' keeps only the cuboids that pay", statistics.cube);
  if (statistics.source_rows < kBlockSize * statistics.segments / 16 || share(in_cuboids) < 50) {
    return fmt::format(
        "Each segment has only about {}, so what every cuboid takes in any case outweighs them. Merge "
        "segments, as with auto_merge, or have fewer cuboids: {}.",
        counted(statistics.source_rows / statistics.segments, "row"), optimize);
  }
  if (const auto measure = std::ranges::max_element(statistics.measures, {}, &MeasureStatistics::bytes);
      measure != statistics.measures.end() && share(measure->bytes) > 50 && share(wasted) < 50) {
    return fmt::format(
        "{} takes {:.0f}% of it, as each of {} stores it anew. Move it to a cube of few cuboids, or "
        "use an approximate or less precise form; or {}.",
        measure->name, share(measure->bytes), counted(statistics.cuboids.size(), "cuboid"), optimize);
  }
  if (share(wasted) >= 50) {
    const auto culprit =
        std::ranges::max_element(statistics.dictionaries, {}, [&](const DictionaryStatistics& dictionary) {
          return static_cast<double>(bytes_with[dictionary.name]) * std::log1p(dictionary.values);
        });
    return fmt::format(
        "{} of its {} have over half the rows of their parents and take {:.0f}% of it, above all "
        "those with {} ({}). Make that dimension derived or joint, or keep it out of the groups; or {}.",
        with_commas(wasteful), counted(statistics.cuboids.size(), "cuboid"), share(wasted), culprit->name,
        counted(culprit->values, "value"), optimize);
  }
  return fmt::format("It has {}. Prune them with mandatory dimensions, hierarchies and joints; or {}.",
                     counted(statistics.cuboids.size(), "cuboid"), optimize);
}

}  // namespace

double source_row_bytes(const Cube& cube, const TextLength& length_of) {
  std::map<BoundColumn, std::optional<double>> widths;
  for (const BoundExpr* expr : expressions_read(cube.bound())) {
    for (const BoundColumn& column : expr->columns) {
      const std::vector<ColumnDefinition>& schema = cube.model->tables[column.node]->schema.columns;
      const auto defined = std::ranges::find_if(
          schema, [&](const ColumnDefinition& one) { return same_name(one.name, column.name); });
      std::optional<double>& width =
          widths.try_emplace(column, defined == schema.end() ? std::nullopt : width_of(defined->type))
              .first->second;
      if (!width && expr->columns.size() == 1 && expr->type.layout() == Layout::kString) {
        width = length_of(*expr);
      }
    }
  }
  double bytes = 0;
  for (const auto& [column, width] : widths) {
    bytes += width.value_or(kUsualTextBytes);
  }
  return bytes;
}

double source_row_bytes(Home& home, const Cube& cube, const CubeRecords& records) {
  if (records.segments.empty()) {
    return 0;
  }
  const SegmentPtr largest =
      home.open_segment(std::ranges::max_element(records.segments, {}, &catalog::SegmentRecord::rows)->file);
  return source_row_bytes(cube, [&](const BoundExpr& expr) -> std::optional<double> {
    for (const storage::Dictionary& dictionary : largest->dimensions()) {
      if (dictionary.meaning() == expr.meaning || dictionary.meaning().ends_with('\n' + expr.meaning)) {
        return advisor::mean_text_bytes(dictionary);
      }
    }
    const auto chunks = records.dictionaries.find(digest(expr.meaning));
    if (chunks == records.dictionaries.end() || chunks->second.empty()) {
      return std::nullopt;
    }
    return advisor::mean_text_bytes(home.open_segment(chunks->second.front())->dimensions().front());
  });
}

std::optional<Finding> expansion_warning(const CubeStatistics& statistics) {
  if (statistics.expansion_rate() <= kMaxExpansion) {
    return std::nullopt;
  }
  return Finding{"expansion", fmt::format("The expansion rate is {:.0f}%: {} for {} of source columns. {}",
                                          100 * statistics.expansion_rate(), format_size(statistics.bytes),
                                          format_size(statistics.source_bytes), cause_and_cure(statistics))};
}

}  // namespace cubit::engine
