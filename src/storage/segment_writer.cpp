#include "storage/segment_writer.hpp"

#include <fmt/core.h>

#include "base/codec/values.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "measure/counts.hpp"

namespace cubit::storage {
namespace {

/// Makes a section of what was written from `start` on.
void seal(ByteWriter& out, std::size_t start) {
  if (out.size() > start) {
    out.fixed(hash_bytes(out.bytes().subspan(start)));
  }
}

}  // namespace

SegmentWriter::SegmentWriter(WritableFile& file, std::size_t dimensions, std::vector<StateSpec> states)
    : file_(file),
      footer_{.dimensions = std::vector<DimensionEntry>(dimensions), .states = std::move(states)} {
  ByteWriter header;
  header.append(std::as_bytes(std::span(kMagic)));
  header.fixed(kFormatVersion);
  append(header.bytes());
}

std::uint64_t SegmentWriter::append(std::span<const std::byte> bytes) {
  const std::uint64_t offset = size_.fetch_add(bytes.size());
  file_.write_at(offset, bytes);
  return offset;
}

Section SegmentWriter::append_section(ByteWriter& content) {
  seal(content, 0);
  return {append(content.bytes()), content.size()};
}

SegmentWriter::DictionaryWriter::DictionaryWriter(SegmentWriter& segment, std::size_t dimension,
                                                  std::string meaning, Type type)
    : segment_(segment),
      entry_(segment.footer_.dimensions[dimension] = {std::move(meaning), type}),
      unpaged_(type),
      page_starts_(type) {}

void SegmentWriter::DictionaryWriter::write_pages(const Column& values, std::size_t first, std::size_t end) {
  const std::size_t written = entry_.pages.size();
  const std::size_t pages = (end - first + kBlockSize - 1) / kBlockSize;
  entry_.values += end - first;
  entry_.pages.resize(written + pages);
  page_hashes_.resize(written + pages);
  for (std::size_t start = first; start < end; start += kBlockSize) {
    page_starts_.append(values, Rows::range(start, 1));
  }
  parallel_for(pages, [&](std::size_t page) {
    const std::size_t start = first + page * kBlockSize;
    ByteWriter out;
    with_layout(values.type().layout(), [&]<class T>() {
      pack_values(values.values<T>().subspan(start, std::min(kBlockSize, end - start)), Order::kAscending,
                  out);
    });
    page_hashes_[written + page] = hash_bytes(out.bytes());
    entry_.pages[written + page] = segment_.append_section(out);
  });
}

void SegmentWriter::DictionaryWriter::add(const Column& values) {
  const bool ends_with_null = values.size() > 0 && values.is_null(values.size() - 1);
  entry_.has_null |= ends_with_null;
  const std::size_t end = values.size() - (ends_with_null ? 1 : 0);
  const std::size_t topping_up = std::min(end, (kBlockSize - unpaged_.size()) % kBlockSize);
  unpaged_.append(values, Rows::range(0, topping_up));
  if (unpaged_.size() == kBlockSize) {
    write_pages(unpaged_, 0, kBlockSize);
    unpaged_.clear();
  }
  const std::size_t rest = (end - topping_up) % kBlockSize;
  write_pages(values, topping_up, end - rest);
  unpaged_.append(values, Rows::range(end - rest, rest));
}

void SegmentWriter::DictionaryWriter::finish() {
  write_pages(unpaged_, 0, unpaged_.size());
  constexpr std::size_t kPagesWorthAGuide = 4;
  if (entry_.type.layout() == Layout::kString && entry_.pages.size() >= kPagesWorthAGuide) {
    const std::span<const std::string_view> starts = page_starts_.values<std::string_view>();
    for (std::size_t first = 0; first < starts.size(); first += kBlockSize) {
      ByteWriter out;
      pack_values(starts.subspan(first, std::min(kBlockSize, starts.size() - first)), Order::kAscending, out);
      entry_.guide.push_back(segment_.append_section(out));
    }
  }
  const std::string shape = fmt::format("{} {} {}", entry_.type.name(), entry_.values, entry_.has_null);
  entry_.content_hash = hash_bytes(std::as_bytes(std::span(page_hashes_)), hash_text(shape));
}

void SegmentWriter::write_dictionary(std::size_t dimension, std::string meaning, const Column& values) {
  DictionaryWriter dictionary(*this, dimension, std::move(meaning), values.type());
  dictionary.add(values);
  dictionary.finish();
}

void SegmentWriter::share_dictionary(std::size_t dimension, std::string meaning, std::size_t other) {
  footer_.dimensions[dimension] = footer_.dimensions[other];
  footer_.dimensions[dimension].meaning = std::move(meaning);
}

BlockIndex SegmentWriter::write_cells(const KeyLayout& layout, const CellChunk& chunk) {
  BlockIndex index(layout.fields().size(), 1 + chunk.states.size());
  ByteWriter out;
  std::vector<std::uint64_t> part_ends;
  for (std::size_t first = 0, count = 0; first < chunk.size(); first += count) {
    count = std::min(kBlockSize, chunk.size() - first);
    for (const auto& states : chunk.states) {
      count = states->block_size(first, count);
    }
    const std::size_t start = out.size();
    const std::vector<CodeExtent> extents = pack_keys(layout, chunk.keys, first, count, out);
    seal(out, start);
    part_ends.assign(1, out.size() - start);
    for (const auto& states : chunk.states) {
      states->store(first, counts_of(*chunk.states.front()).subspan(first, count), out);
      seal(out, start + part_ends.back());
      part_ends.push_back(out.size() - start);
    }
    index.add(count, start, part_ends, extents);
  }
  index.shift(append(out.bytes()));
  return index;
}

BlockIndex SegmentWriter::copy_cells(const StoredCuboid& cuboid) {
  constexpr std::size_t kWriteBytes = 4 << 20;
  const BlockIndex& stored = cuboid.index();
  std::vector<CodeExtent> extents(cuboid.dimensions().size());
  std::vector<std::uint64_t> part_ends(stored.parts());
  BlockIndex copied(extents.size(), stored.parts());
  for (std::size_t block = 0; block < stored.blocks();) {
    BlockIndex run(extents.size(), stored.parts());
    ByteWriter out;
    for (; block < stored.blocks() && out.size() < kWriteBytes; ++block) {
      const std::size_t start = out.size();
      for (std::size_t part = 0; part < stored.parts(); ++part) {
        const std::size_t part_start = out.size();
        out.append(cuboid.part(block, part).rest());
        seal(out, part_start);
        part_ends[part] = out.size() - start;
      }
      for (std::size_t field = 0; field < extents.size(); ++field) {
        extents[field] = stored.extent(block, field);
      }
      run.add(stored.cells(block), start, part_ends, extents);
    }
    run.shift(append(out.bytes()));
    copied.append(run);
    cuboid.release();
  }
  return copied;
}

void SegmentWriter::add_cuboid(std::string lookup, std::vector<std::uint32_t> dimensions,
                               std::span<const BlockIndex> runs) {
  BlockIndex index(dimensions.size(), 1 + (lookup.empty() ? footer_.states.size() : 0));
  for (const BlockIndex& run : runs) {
    if (run.blocks() > 0) {
      index.append(run);
    }
  }
  CuboidEntry entry{
      .lookup = std::move(lookup), .dimensions = std::move(dimensions), .blocks = index.blocks()};
  for (std::size_t block = 0; block < index.blocks(); ++block) {
    entry.cells += index.cells(block);
  }
  ByteWriter out;
  index.write(out);
  entry.index = append_section(out);
  cells_ += entry.lookup.empty() ? entry.cells : 0;
  const std::scoped_lock lock(adding_cuboid_);
  footer_.cuboids.push_back(std::move(entry));
}

void SegmentWriter::write_cuboid(std::string lookup, std::vector<std::uint32_t> dimensions,
                                 const Cells& cells) {
  std::vector<BlockIndex> runs(cells.chunks.size());
  parallel_for(runs.size(), [&](std::size_t i) { runs[i] = write_cells(cells.layout, cells.chunks[i]); });
  add_cuboid(std::move(lookup), std::move(dimensions), runs);
}

SegmentSummary SegmentWriter::finish(const SourceFacts& source) {
  footer_.source = source;
  // Threads add cuboids in no fixed order; this makes ties between them break the same way in every build.
  std::ranges::sort(footer_.cuboids, [](const CuboidEntry& left, const CuboidEntry& right) {
    return left.dimensions.size() != right.dimensions.size()
               ? left.dimensions.size() < right.dimensions.size()
               : left.dimensions < right.dimensions;
  });
  ByteWriter out;
  write_footer(footer_, out);
  seal(out, 0);
  out.fixed(size_);
  out.append(std::as_bytes(std::span(kMagic)));
  append(out.bytes());
  return {.source_rows = source.rows, .cells = cells_, .bytes = size_};
}

}  // namespace cubit::storage
