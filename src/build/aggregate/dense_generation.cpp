#include <deque>

#include "base/codec/integers.hpp"
#include "build/aggregate/table.hpp"
#include "measure/counts.hpp"

namespace cubit::build {
namespace {

/// The slots of a partition. One state of each fits the second-level cache.
constexpr unsigned kSlotPartitionBits = 15;
constexpr std::size_t kPartitionSlots = 1 << kSlotPartitionBits;
constexpr std::size_t kMaxOwnSlots = 1 << 16;

struct DenseTable {
  DenseTable(const Shape& shape, std::size_t first, std::size_t count)
      : states(shape), first_slot(first), slots(count) {}

  std::size_t queue(const std::uint32_t* slot_of, std::span<const Column> inputs, Rows rows) {
    rows.for_each([=, queued = queued_slots.extend(rows.size())](std::size_t i, std::size_t row) {
      queued[i] = slot_of[row] % kPartitionSlots;
    });
    states.queue(inputs, rows);
    return queued_slots.size() * 2 < slots ? 0 : add_queued();
  }

  std::size_t add_queued() {
    const std::size_t growth = queued_slots.empty() ? 0 : states.add_queued(queued_slots, slots);
    queued_slots.clear();
    return growth;
  }

  TableStates states;
  std::size_t first_slot;
  std::size_t slots;
  Buffer<std::uint32_t> queued_slots;
};

class DenseGeneration final : public Generation {
 public:
  DenseGeneration(const Shape& shape, const CuboidKey& key, std::span<const std::size_t> bounds)
      : shape_(shape), key_(key), bounds_(bounds.begin(), bounds.end()), strides_(key.size()) {
    for (std::size_t field = key.size(); field-- > 0; slots_ *= bounds[field]) {
      strides_[field] = slots_;
    }
    for (std::size_t first = 0; slots_ > kMaxOwnSlots && first < slots_; first += kPartitionSlots) {
      tables_.push_back(
          std::make_unique<DenseTable>(shape, first, std::min(kPartitionSlots, slots_ - first)));
    }
  }

  Lane& add_lane() override {
    if (slots_ <= kMaxOwnSlots) {
      return lanes_.emplace_back(*this,
                                 tables_.emplace_back(std::make_unique<DenseTable>(shape_, 0, slots_)).get());
    }
    return lanes_.emplace_back(*this, nullptr);
  }

  void finish(FinalCodes codes, const KeyLayout& layout, std::vector<CellChunk>& chunks,
              Control& control) override {
    finish_tables(tables_, chunks, control,
                  [&](DenseTable& table) { return used_cells(table, codes, layout); });
  }

 private:
  class DenseLane final : public Lane {
   public:
    DenseLane(const DenseGeneration& generation, DenseTable* own) : generation_(generation), own_(own) {}

    std::size_t add(const EncodedRows& rows) override {
      const Buffer<std::uint32_t> slots = generation_.slots_of(rows);
      if (own_ != nullptr) {
        return own_->states.add(rows.inputs, slots, own_->slots);
      }
      Buffer<std::uint32_t> partition_of(rows.size);
      std::ranges::transform(slots, partition_of.begin(),
                             [](std::uint32_t slot) { return slot >> kSlotPartitionBits; });
      return distribute(partition_of, generation_.tables_, [&](DenseTable& table, Rows some) {
        return table.queue(slots.data(), rows.inputs, some);
      });
    }

   private:
    const DenseGeneration& generation_;
    DenseTable* own_;
  };

  Buffer<std::uint32_t> slots_of(const EncodedRows& rows) const {
    Buffer<std::uint32_t> slots(rows.size, 0);
    for (std::size_t field = 0; field < key_.size(); ++field) {
      if (bounds_[field] > 1) {
        simd::kernels().add_digit(rows.codes[key_[field]].data(), rows.size, strides_[field], slots.data());
      }
    }
    return slots;
  }

  CellChunk used_cells(DenseTable& table, FinalCodes final_codes, const KeyLayout& layout) const {
    table.add_queued();
    const CellChunk& all = table.states.cells();
    const std::span<const std::int64_t> counts = counts_of(*all.states.front());
    Buffer<std::uint32_t> used(counts.size());
    used.resize(simd::kernels().find_outliers(counts.data(), counts.size(), 0, 0, used.data()));

    CellChunk cells(layout.words(), all);
    for (std::size_t state = 0; state < cells.states.size(); ++state) {
      cells.states[state]->append(*all.states[state], Rows::list(used));
    }
    cells.keys.resize(used.size());
    std::ranges::for_each(used, [&](std::uint32_t& slot) { slot += table.first_slot; });
    Buffer<std::uint32_t> codes(used.size());
    for (std::size_t field = 0; field < key_.size(); ++field) {
      if (layout[field].bits > 0) {
        simd::kernels().digit(used.data(), used.size(), strides_[field], bounds_[field], 0, codes.data());
        simd::kernels().look_up(final_codes[field], codes.data(), codes.size(), codes.data());
        cells.keys.put(layout[field], 0, codes);
      }
    }
    return cells;
  }

  const Shape& shape_;
  const CuboidKey& key_;
  std::vector<std::size_t> bounds_;
  std::vector<std::size_t> strides_;
  std::size_t slots_ = 1;

  /// The partitions; or, where all slots fit the cache, a table for each lane.
  std::vector<std::unique_ptr<DenseTable>> tables_;
  std::deque<DenseLane> lanes_;
};

}  // namespace

std::unique_ptr<Generation> make_dense_generation(const Shape& shape, const CuboidKey& key,
                                                  std::span<const std::size_t> bounds) {
  return std::make_unique<DenseGeneration>(shape, key, bounds);
}

}  // namespace cubit::build
