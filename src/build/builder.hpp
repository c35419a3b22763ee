#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "base/file_system.hpp"
#include "build/bin_sorter.hpp"
#include "build/distinct/dictionary_store.hpp"
#include "build/lookups.hpp"
#include "model/bound.hpp"
#include "sql/database.hpp"
#include "storage/segment.hpp"
#include "storage/segment_writer.hpp"

/// Makes segment files. Nothing here syncs or publishes them; after a failure the caller removes the file.
namespace cubit::build {

struct Resources {
  std::uint64_t memory_bytes;  ///< Past this, cells spill.
  FileSystem& spill_files;
  std::string spill_prefix;  ///< Spill files are named this plus a suffix, and are removed afterwards.
  Control& control;

  /// Where exact distinct counts get their ids. Without it, those mean something only within the segment.
  DictionaryStore* dictionaries = nullptr;
};

using Summary = storage::SegmentSummary;

struct Facts {
  std::string select;               ///< Of the fact table's raw rows, in the range to build.
  std::uint64_t expected_rows = 0;  ///< For progress; 0 if unknown.

  // To make several segments of the rows: SQL over their columns, for a number or a time, and what cuts it.
  std::string key;
  BinBounds bounds;
};

/// Aggregates `facts` into every cuboid of the cube that `lookups` were read for. It reads them once, and
/// writes a segment for each of their bins. The segments share the memory equally.
std::vector<Summary> build_segments(sql::Database& database, const Lookups& lookups, const Facts& facts,
                                    std::span<WritableFile* const> files, const Resources& resources);

inline Summary build_segment(sql::Database& database, const Lookups& lookups, const Facts& facts,
                             WritableFile& file, const Resources& resources) {
  return build_segments(database, lookups, facts, std::array{&file}, resources).front();
}

/// How many segments one call should make at most, for a budget.
std::size_t most_segments_at_once(std::uint64_t memory_bytes, const Lookups& lookups);

/// How much of a cube's current definition a segment holds.
enum class Coverage {
  kComplete,
  kLacksCuboids,  ///< `merge_segments` can roll them up from those that it has.
  kLacksData,     ///< It lacks a join, dimension, measure or cuboid that only the source can give.
};
Coverage coverage(const BoundCube& cube, const Segment& segment);

/// Adds up one or more segments, without the source. The result has those of the cube's dimensions, measures
/// and cuboids that every input has or can roll up to, and has seen every lookup row that any input saw.
Summary merge_segments(const BoundCube& cube, std::span<const std::shared_ptr<const Segment>> segments,
                       WritableFile& file, const Resources& resources);

}  // namespace cubit::build
