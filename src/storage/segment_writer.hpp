#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/file_system.hpp"
#include "cells/cells.hpp"
#include "storage/block_index.hpp"
#include "storage/format.hpp"
#include "storage/stored_cuboid.hpp"

namespace cubit::storage {

struct SegmentSummary {
  std::uint64_t source_rows = 0;
  std::uint64_t cells = 0;  ///< Of the cuboids of facts.
  std::uint64_t bytes = 0;
};

/// Writes one segment file. Any thread may write dictionaries and cells, in any order; `finish` comes last.
class SegmentWriter {
 public:
  SegmentWriter(WritableFile& file, std::size_t dimensions, std::vector<StateSpec> states);

  /// Takes the values of one dimension, in as many batches as the caller likes. For one thread.
  class DictionaryWriter {
   public:
    DictionaryWriter(SegmentWriter& segment, std::size_t dimension, std::string meaning, Type type);

    /// The values are distinct and in order, with any NULL last.
    void add(const Column& values);
    void finish();

   private:
    void write_pages(const Column& values, std::size_t first, std::size_t end);

    SegmentWriter& segment_;
    DimensionEntry& entry_;
    Column unpaged_;
    Column page_starts_;
    std::vector<std::uint64_t> page_hashes_;
  };

  /// The same, in one batch.
  void write_dictionary(std::size_t dimension, std::string meaning, const Column& values);

  /// Gives `dimension` the values that `other` has been given. The two share their pages.
  void share_dictionary(std::size_t dimension, std::string meaning, std::size_t other);

  /// Writes cells that are in key order, and gives the index of their blocks.
  BlockIndex write_cells(const KeyLayout& layout, const CellChunk& chunk);

  /// The same for the cells of another file that has the same dictionaries and states. It decodes nothing.
  BlockIndex copy_cells(const StoredCuboid& cuboid);

  /// Declares a cuboid whose cells are those of `runs`, in that order. See CuboidEntry for the rest.
  void add_cuboid(std::string lookup, std::vector<std::uint32_t> dimensions,
                  std::span<const BlockIndex> runs);

  /// Writes all of `cells`, in parallel, and declares them a cuboid.
  void write_cuboid(std::string lookup, std::vector<std::uint32_t> dimensions, const Cells& cells);

  SegmentSummary finish(const SourceFacts& source);

 private:
  std::uint64_t append(std::span<const std::byte> bytes);
  Section append_section(ByteWriter& content);

  WritableFile& file_;
  std::atomic<std::uint64_t> size_ = 0;
  std::atomic<std::uint64_t> cells_ = 0;
  std::mutex adding_cuboid_;
  Footer footer_;
};

}  // namespace cubit::storage
