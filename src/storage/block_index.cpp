#include "storage/block_index.hpp"

namespace cubit::storage {
namespace {

template <class T>
void write_list(const Buffer<T>& list, ByteWriter& out) {
  for (std::size_t first = 0; first < list.size(); first += kBlockSize) {
    pack_integers(std::span<const T>(list).subspan(first, std::min(kBlockSize, list.size() - first)), out);
  }
}

template <class T>
void read_list(ByteReader& in, std::size_t size, Buffer<T>& list) {
  while (list.size() < size) {
    const std::size_t count = std::min(kBlockSize, size - list.size());
    unpack_integers(in, count, list.extend(count));
  }
}

}  // namespace

void BlockIndex::add(std::size_t cells, std::uint64_t offset, std::span<const std::uint64_t> part_ends,
                     std::span<const CodeExtent> extents) {
  cells_.push_back(cells);
  offsets_.push_back(static_cast<std::int64_t>(offset));
  for (std::size_t field = 0; field < mins_.size(); ++field) {
    mins_[field].push_back(extents[field].min);
    maxes_[field].push_back(extents[field].max);
  }
  for (std::size_t part = 0; part < parts(); ++part) {
    part_ends_[part].push_back(static_cast<std::int64_t>(part_ends[part]));
  }
}

void BlockIndex::append(const BlockIndex& other) {
  cells_.append(other.cells_);
  offsets_.append(other.offsets_);
  for (std::size_t field = 0; field < mins_.size(); ++field) {
    mins_[field].append(other.mins_[field]);
    maxes_[field].append(other.maxes_[field]);
  }
  for (std::size_t part = 0; part < parts(); ++part) {
    part_ends_[part].append(other.part_ends_[part]);
  }
}

void BlockIndex::shift(std::uint64_t bytes) {
  for (std::int64_t& offset : offsets_) {
    offset += static_cast<std::int64_t>(bytes);
  }
}

void BlockIndex::write(ByteWriter& out) const {
  write_list(cells_, out);
  write_list(offsets_, out);
  for (std::size_t field = 0; field < mins_.size(); ++field) {
    write_list(mins_[field], out);
    write_list(maxes_[field], out);
  }
  for (const Buffer<std::int64_t>& ends : part_ends_) {
    write_list(ends, out);
  }
}

void BlockIndex::read(ByteReader in, std::size_t blocks) {
  read_list(in, blocks, cells_);
  read_list(in, blocks, offsets_);
  for (std::size_t field = 0; field < mins_.size(); ++field) {
    read_list(in, blocks, mins_[field]);
    read_list(in, blocks, maxes_[field]);
  }
  for (Buffer<std::int64_t>& ends : part_ends_) {
    read_list(in, blocks, ends);
  }
  ByteReader::expect(std::ranges::all_of(cells_, [](std::uint32_t cells) { return cells - 1 < kBlockSize; }));
}

}  // namespace cubit::storage
