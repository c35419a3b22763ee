#include "build/aggregator.hpp"

#include "base/codec/integers.hpp"
#include "base/parallel.hpp"
#include "build/encode/locking.hpp"
#include "cells/ranking.hpp"
#include "cells/regroup.hpp"

namespace cubit::build {
namespace {

constexpr std::size_t kMaxOwnCells = 1 << 16;
constexpr unsigned kPartitionBits = 8;
constexpr std::size_t kMinQueueRows = 2048;

/// Leaves growing dimensions as many spare bits as fit without another word, and at least one.
KeyLayout layout_with_headroom(const CuboidKey& key, std::span<const CodeCount> counts) {
  const auto with_spare = [&](unsigned bits) {
    std::vector<std::size_t> sizes;
    for (const std::uint32_t dimension : key) {
      const auto [size, growing] = counts[dimension];
      sizes.push_back(std::min(std::max<std::size_t>(size, 1) << (growing ? bits : 0), std::size_t{1} << 32));
    }
    return KeyLayout(sizes);
  };
  const std::size_t words = with_spare(1).words();
  for (unsigned bits = 24;; --bits) {
    if (KeyLayout layout = with_spare(bits); layout.words() <= words) {
      return layout;
    }
  }
}

}  // namespace

class Aggregator::Table {
 public:
  Table(const Shape& shape, const KeyLayout& layout)
      : shape_(shape), index_(layout.words()), cells_(layout, shape.states), queued_keys_(layout.words()) {
    for (const BoundExpr* input : shape.inputs) {
      queued_inputs_.emplace_back(input->type);
    }
  }

  std::size_t size() const { return index_.size(); }

  /// These give the bytes by which the cells grew.
  std::size_t add(const Keys& keys, std::span<const Column> inputs) {
    const std::size_t old_bytes = index_.keys().bytes() + cells_.bytes();
    Buffer<std::uint32_t> groups(keys.size());
    index_.insert(keys, groups.data());
    for (std::size_t state = 0; state < cells_.states.size(); ++state) {
      const std::optional<std::size_t> input = shape_.state_inputs[state];
      cells_.states[state]->resize(size());
      cells_.states[state]->add(input ? &inputs[*input] : nullptr, Rows::range(0, keys.size()),
                                groups.data());
    }
    return index_.keys().bytes() + cells_.bytes() - old_bytes;
  }

  std::size_t queue(const Keys& keys, std::span<const Column> inputs, Rows rows) {
    queued_keys_.append(keys, rows);
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      queued_inputs_[input].append(inputs[input], rows);
    }
    return queued_keys_.size() < std::max(kMinQueueRows, size() / 2) ? 0 : add_queued();
  }

  CellChunk finish(const KeyMap& map, const KeyLayout& layout) && {
    add_queued();
    cells_.keys = Keys(layout.words());
    map.apply(index_.keys(), 0, size(), cells_.keys);
    return std::move(cells_);
  }

  std::mutex mutex;

 private:
  std::size_t add_queued() {
    const std::size_t growth = add(queued_keys_, queued_inputs_);
    queued_keys_.resize(0);
    for (Column& input : queued_inputs_) {
      input.clear();
    }
    return growth;
  }

  const Shape& shape_;
  KeyTable index_;
  CellChunk cells_;  ///< Its keys are in `index_` until `finish`.
  Keys queued_keys_;
  std::vector<Column> queued_inputs_;
};

struct Aggregator::Generation {
  bool fits(const CuboidKey& key, std::span<const CodeCount> counts) const {
    for (std::size_t field = 0; field < key.size(); ++field) {
      if (counts[key[field]].size > layout[field].mask() + 1) {
        return false;
      }
    }
    return true;
  }

  KeyLayout layout;
  std::vector<std::unique_ptr<Table>> own_tables;
  std::once_flag partitioned;
  std::vector<std::unique_ptr<Table>> partitions;
};

Aggregator::Aggregator(const Shape& shape, CuboidKey key) : shape_(shape), key_(std::move(key)) {}

Aggregator::~Aggregator() = default;

void Aggregator::join_generation(std::span<const CodeCount> counts, Lane& lane) {
  const std::scoped_lock lock(mutex_);
  if (generations_.empty() || !generations_.back()->fits(key_, counts)) {
    generations_.emplace_back(new Generation{layout_with_headroom(key_, counts)});
  }
  Generation& latest = *generations_.back();
  lane.generation_ = &latest;
  lane.own_ = latest.own_tables.emplace_back(std::make_unique<Table>(shape_, latest.layout)).get();
}

void Aggregator::queue(const Keys& keys, const EncodedRows& rows, Generation& generation) {
  std::call_once(generation.partitioned, [&] {
    while (generation.partitions.size() < 1U << kPartitionBits) {
      generation.partitions.push_back(std::make_unique<Table>(shape_, generation.layout));
    }
  });
  const auto& partitions = generation.partitions;
  Buffer<std::uint32_t> partition_of(rows.size);
  KeyTable::partition(keys, kPartitionBits, partition_of.data());
  std::vector<std::uint32_t> bounds;
  const Buffer<std::uint32_t> order = order_by_bucket(partition_of, partitions.size(), bounds);
  std::size_t growth = 0;
  visit_unlocked_first(
      partitions.size(), [&](std::size_t i) { return &partitions[i]->mutex; },
      [&](std::size_t i) {
        growth += partitions[i]->queue(keys, rows.inputs,
                                       Rows::list(order).slice(bounds[i], bounds[i + 1] - bounds[i]));
      });
  cell_bytes_ += growth;
}

void Aggregator::add(const EncodedRows& rows, std::span<const CodeCount> counts, Lane& lane) {
  if (lane.generation_ == nullptr || !lane.generation_->fits(key_, counts)) {
    join_generation(counts, lane);
  }
  const KeyLayout& layout = lane.generation_->layout;
  Keys keys(layout.words());
  keys.reserve(rows.size);
  for (std::size_t first = 0; first < rows.size; first += kBlockSize) {
    keys.resize(std::min(first + kBlockSize, rows.size));
    for (std::size_t field = 0; field < key_.size(); ++field) {
      keys.put(layout[field], first, {rows.codes[key_[field]].data() + first, keys.size() - first});
    }
  }
  if (lane.own_->size() < kMaxOwnCells) {
    cell_bytes_ += lane.own_->add(keys, rows.inputs);
  } else {
    queue(keys, rows, *lane.generation_);
  }
}

Cells Aggregator::finish(std::span<const Buffer<std::uint32_t>> final_codes,
                         std::span<const std::size_t> sizes, Control& control) && {
  std::vector<std::size_t> key_sizes;
  for (const std::uint32_t dimension : key_) {
    key_sizes.push_back(sizes[dimension]);
  }
  const KeyLayout layout(key_sizes);
  std::vector<CellChunk> chunks;
  for (const auto& generation : generations_) {
    std::vector<KeyMap::Source> sources;
    for (std::size_t field = 0; field < key_.size(); ++field) {
      sources.push_back({generation->layout[field], final_codes[key_[field]].data()});
    }
    const KeyMap map(sources, layout);
    std::vector<std::unique_ptr<Table>>& tables = generation->partitions;
    std::ranges::move(generation->own_tables, std::back_inserter(tables));
    const std::size_t first = chunks.size();
    chunks.resize(first + tables.size());
    parallel_for(tables.size(), [&](std::size_t i) {
      control.check();
      chunks[first + i] = std::move(*tables[i]).finish(map, layout);
      tables[i].reset();
    });
  }
  return regroup(std::move(chunks), layout, control);
}

}  // namespace cubit::build
