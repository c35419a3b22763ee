#include <deque>

#include "base/codec/integers.hpp"
#include "build/aggregate/table.hpp"
#include "cells/key_table.hpp"

namespace cubit::build {
namespace {

constexpr std::size_t kMaxOwnCells = 1 << 16;
constexpr unsigned kPartitionBits = 8;
constexpr std::size_t kMinQueueRows = 2048;

struct HashedTable {
  HashedTable(const Shape& shape, std::size_t words) : states(shape), index(words), queued_keys(words) {}

  /// `add_to_states(groups)` adds the rows of `keys`.
  template <class AddToStates>
  std::size_t add(const Keys& keys, AddToStates add_to_states) {
    const std::size_t old_bytes = index.keys().bytes();
    Buffer<std::uint32_t> groups(keys.size());
    index.insert(keys, groups.data());
    return index.keys().bytes() - old_bytes + add_to_states(groups);
  }

  std::size_t queue(const Keys& keys, std::span<const Column> inputs, Rows rows) {
    queued_keys.append(keys, rows);
    states.queue(inputs, rows);
    return queued_keys.size() < std::max(kMinQueueRows, index.size() / 2) ? 0 : add_queued();
  }

  std::size_t add_queued() {
    const std::size_t growth =
        add(queued_keys, [&](const auto& groups) { return states.add_queued(groups, index.size()); });
    queued_keys.resize(0);
    return growth;
  }

  TableStates states;
  KeyTable index;
  Keys queued_keys;
};

class HashedGeneration final : public Generation {
 public:
  HashedGeneration(const Shape& shape, const CuboidKey& key, KeyLayout layout)
      : shape_(shape), key_(key), layout_(std::move(layout)) {}

  Lane& add_lane() override { return lanes_.emplace_back(*this, *own_tables_.emplace_back(make_table())); }

  void finish(FinalCodes codes, const KeyLayout& layout, std::vector<CellChunk>& chunks,
              Control& control) override {
    std::vector<KeyMap::Source> sources;
    for (std::size_t field = 0; field < key_.size(); ++field) {
      sources.push_back({layout_[field], codes[field]});
    }
    const KeyMap map(sources, layout);
    for (auto* tables : {&own_tables_, &partitions_}) {
      finish_tables(*tables, chunks, control, [&](HashedTable& table) {
        table.add_queued();
        CellChunk cells = std::move(table.states.cells());
        cells.keys = Keys(layout.words());
        map.apply(table.index.keys(), 0, table.index.size(), cells.keys);
        return cells;
      });
    }
  }

 private:
  class HashedLane final : public Lane {
   public:
    HashedLane(HashedGeneration& generation, HashedTable& own) : generation_(generation), own_(own) {}

    std::size_t add(const EncodedRows& rows) override {
      const Keys keys = generation_.keys_of(rows);
      if (own_.index.size() < kMaxOwnCells) {
        return own_.add(keys, [&](const auto& groups) {
          return own_.states.add(rows.inputs, groups, own_.index.size());
        });
      }
      Buffer<std::uint32_t> partition_of(rows.size);
      KeyTable::partition(keys, kPartitionBits, partition_of.data());
      return distribute(partition_of, generation_.partitions(),
                        [&](HashedTable& table, Rows some) { return table.queue(keys, rows.inputs, some); });
    }

   private:
    HashedGeneration& generation_;
    HashedTable& own_;
  };

  std::unique_ptr<HashedTable> make_table() const {
    return std::make_unique<HashedTable>(shape_, layout_.words());
  }

  const std::vector<std::unique_ptr<HashedTable>>& partitions() {
    std::call_once(partitioned_, [&] {
      std::generate_n(std::back_inserter(partitions_), 1U << kPartitionBits, [&] { return make_table(); });
    });
    return partitions_;
  }

  Keys keys_of(const EncodedRows& rows) const {
    Keys keys(layout_.words());
    keys.reserve(rows.size);
    for (std::size_t first = 0; first < rows.size; first += kBlockSize) {
      keys.resize(std::min(first + kBlockSize, rows.size));
      for (std::size_t field = 0; field < key_.size(); ++field) {
        keys.put(layout_[field], first, {rows.codes[key_[field]].data() + first, keys.size() - first});
      }
    }
    return keys;
  }

  const Shape& shape_;
  const CuboidKey& key_;
  KeyLayout layout_;
  std::vector<std::unique_ptr<HashedTable>> own_tables_;
  std::once_flag partitioned_;
  std::vector<std::unique_ptr<HashedTable>> partitions_;
  std::deque<HashedLane> lanes_;
};

}  // namespace

std::unique_ptr<Generation> make_hashed_generation(const Shape& shape, const CuboidKey& key,
                                                   KeyLayout layout) {
  return std::make_unique<HashedGeneration>(shape, key, std::move(layout));
}

}  // namespace cubit::build
