#include "query/scan/accumulate.hpp"

#include <atomic>
#include <numeric>
#include <ranges>

#include "base/by_column.hpp"
#include "base/parallel.hpp"
#include "cells/regroup.hpp"
#include "measure/counts.hpp"

namespace cubit::query {
namespace {

constexpr std::size_t kCellsPerThread = 1 << 16;
constexpr std::size_t kMaxDenseSlots = 1 << 24;

/// The work of reading a block, in cells of plain measures. A cell's sets and sketches can be any size.
std::size_t work_of(const CuboidScan& scan, std::size_t block) {
  constexpr std::size_t kBytesPerCell = 8;
  const storage::BlockIndex& index = scan.cuboid->index();
  std::size_t bytes = 0;
  for (const std::size_t state : scan.states) {
    bytes += scan.cuboid->states()[state].kind >= StateKind::kIds ? index.part(block, 1 + state).size : 0;
  }
  return index.cells(block) + bytes / kBytesPerCell;
}

struct Task {
  const CuboidScan* scan;
  std::span<const std::uint32_t> blocks;
};

/// Adds the work of them all to `work`.
std::vector<Task> cut_into_tasks(std::span<const CuboidScan> scans, std::size_t& work) {
  constexpr std::size_t kTaskWork = 16 * kBlockSize;
  std::vector<Task> tasks;
  for (const CuboidScan& scan : scans) {
    for (std::span rest(scan.blocks); !rest.empty(); rest = rest.subspan(tasks.back().blocks.size())) {
      std::size_t taken = 0;
      for (const std::size_t enough = work + kTaskWork; taken < rest.size() && work < enough; ++taken) {
        work += work_of(scan, rest[taken]);
      }
      tasks.push_back({&scan, rest.first(taken)});
    }
  }
  return tasks;
}

/// The keys, in the order that the first cuboid has them, so that its cells arrive nearly sorted.
std::vector<std::size_t> key_order(const CuboidScan& scan) {
  std::vector<std::size_t> order(scan.keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t key) { return scan.keys[key].field; });
  return order;
}

/// A slot in an array for every combination of ids.
class DenseAccumulator {
 public:
  struct Shape {
    Shape(std::span<const KeyDomain> domains, std::span<const std::size_t> order) : keys(domains.size()) {
      for (const std::size_t key : std::views::reverse(order)) {
        const auto [first, end] = domains[key].ids();
        keys[key] = {first, end - first, static_cast<std::uint32_t>(slots)};
        slots = std::min(slots * (end - first), kMaxDenseSlots + 1);
      }
    }

    struct Key {
      std::uint32_t first;
      std::uint32_t radix;
      std::uint32_t stride;
    };
    std::vector<Key> keys;
    std::size_t slots = 1;
  };

  DenseAccumulator(const Shape& shape, std::span<const StateSpec> specs) : shape_(shape) {
    for (const StateSpec& spec : specs) {
      states_.emplace_back(make_states(spec))->resize(shape.slots);
    }
  }

  void add(BlockScanner& block, Rows rows) {
    Block<std::uint32_t> slots;
    Block<std::uint32_t> run_ends;
    const bool varies = find_slots(block, rows, slots.data());
    const std::size_t runs = find_runs(slots.data(), varies ? rows.size() : 0, run_ends.data());
    if (runs > 0) {
      run_ends[runs - 1] = rows.size();
    }
    for (std::size_t state = 0; state < states_.size(); ++state) {
      if (runs == 0) {
        states_[state]->merge(block.states(state), rows, slots.data());
      } else {
        add_runs(state, block.states(state), rows, slots.data(), {run_ends.data(), runs});
      }
    }
  }

  void end_task() {}

  static Groups finish(std::span<std::unique_ptr<DenseAccumulator>> parts, Control& /*control*/) {
    DenseAccumulator& total = *parts.front();
    for (const auto& part : parts.subspan(1)) {
      const Buffer<std::uint32_t> slots = part->used_slots();
      for_each_column(total.states_.size(), slots.size(), [&](std::size_t state) {
        total.states_[state]->merge(*part->states_[state], Rows::list(slots), slots.data());
      });
    }
    const Buffer<std::uint32_t> slots = total.used_slots();
    Groups groups{slots.size(), std::vector<Buffer<std::uint32_t>>(total.shape_.keys.size()),
                  std::move(total.states_)};
    for_each_column(groups.states.size() + groups.ids.size(), slots.size(), [&](std::size_t column) {
      if (column >= groups.states.size()) {
        const auto [first, radix, stride] = total.shape_.keys[column - groups.states.size()];
        Buffer<std::uint32_t>& ids = groups.ids[column - groups.states.size()];
        simd::kernels().digit(slots.data(), slots.size(), stride, radix, first, ids.extend(slots.size()));
      } else if (slots.size() < total.shape_.slots) {
        const std::unique_ptr<States> all =
            std::exchange(groups.states[column], groups.states[column]->make_empty());
        groups.states[column]->append(*all, Rows::list(slots));
      }
    });
    return groups;
  }

 private:
  /// Sets the slot of each of `rows` and gives true, or sets just the first if all have the same.
  bool find_slots(BlockScanner& block, Rows rows, std::uint32_t* slots) const {
    std::uint32_t base = 0;
    bool varies = false;
    for (std::size_t key = 0; key < shape_.keys.size(); ++key) {
      const std::optional<std::uint32_t> id = block.constant_id(key);
      base += (id.value_or(0) - shape_.keys[key].first) * shape_.keys[key].stride;
      varies |= !id;
    }
    simd::kernels().fill(slots, varies ? block.size() : 1, base);
    for (std::size_t key = 0; varies && key < shape_.keys.size(); ++key) {
      if (!block.constant_id(key)) {
        simd::kernels().add_digit(block.ids(key), block.size(), shape_.keys[key].stride, slots);
      }
    }
    if (varies && rows.size() < block.size()) {
      rows.for_each([=](std::size_t i, std::size_t row) { slots[i] = slots[row]; });
    }
    return varies;
  }

  /// Cells of one slot that follow each other are summed with SIMD. Gives the number of such runs, and where
  /// all but the last end; or 0 if they are too short to pay, as those of the next blocks then will be.
  std::size_t find_runs(const std::uint32_t* slots, std::size_t count, std::uint32_t* ends) {
    constexpr std::size_t kMinRun = 48;
    constexpr std::size_t kBlocksToSkip = 7;
    if (count > 0 && blocks_to_skip_ > 0) {
      --blocks_to_skip_;
      return 0;
    }
    const std::size_t changes = simd::kernels().find_changes(slots, count, ends);
    blocks_to_skip_ = changes * kMinRun > 4 * count ? kBlocksToSkip : blocks_to_skip_;
    return changes * kMinRun > count ? 0 : changes + 1;
  }

  void add_runs(std::size_t state, const States& cells, Rows rows, const std::uint32_t* slots,
                std::span<const std::uint32_t> run_ends) {
    const States* from = &cells;
    if (!rows.is_range()) {
      passing_.resize(states_.size());
      std::unique_ptr<States>& passing = passing_[state];
      passing = passing ? std::move(passing) : cells.make_empty();
      passing->resize(0);
      passing->append(cells, rows);
      from = passing.get();
    }
    std::size_t start = 0;
    for (const std::uint32_t end : run_ends) {
      states_[state]->merge_run(*from, (rows.is_range() ? rows[0] : 0) + start, end - start, slots[start]);
      start = end;
    }
  }

  Buffer<std::uint32_t> used_slots() const {
    const std::span<const std::int64_t> counts = counts_of(*states_.front());
    Buffer<std::uint32_t> slots(counts.size());
    slots.resize(simd::kernels().find_outliers(counts.data(), counts.size(), 0, 0, slots.data()));
    return slots;
  }

  const Shape& shape_;
  std::vector<std::unique_ptr<States>> states_;
  std::vector<std::unique_ptr<States>> passing_;
  std::size_t blocks_to_skip_ = 0;
};

/// Collects the passing cells under packed keys, and merges them by sorting.
class SortingAccumulator {
 public:
  struct Shape {
    Shape(std::span<const KeyDomain> domains, std::vector<std::size_t> key_order)
        : order(std::move(key_order)) {
      std::vector<std::size_t> sizes;
      for (const std::size_t key : order) {
        sizes.push_back(domains[key].ids().end);
      }
      layout = KeyLayout(sizes);
    }

    std::vector<std::size_t> order;
    KeyLayout layout;
  };

  SortingAccumulator(const Shape& shape, std::span<const StateSpec> specs)
      : shape_(shape), pending_(shape.layout, specs) {}

  void add(BlockScanner& block, Rows rows) {
    const std::size_t first = pending_.size();
    pending_.keys.resize(first + rows.size());
    Block<std::uint32_t> ids;
    for (std::size_t field = 0; field < shape_.order.size(); ++field) {
      if (const std::optional<std::uint32_t> id = block.constant_id(shape_.order[field])) {
        std::fill_n(ids.data(), rows.size(), *id);
      } else {
        gather(block.ids(shape_.order[field]), rows, ids.data());
      }
      pending_.keys.put(shape_.layout[field], first, {ids.data(), rows.size()});
    }
    for (std::size_t state = 0; state < pending_.states.size(); ++state) {
      pending_.states[state]->append(block.states(state), rows);
    }
  }

  /// Where cells need no merging, chunks that end with their tasks need no sorting either.
  void end_task() {
    constexpr std::size_t kChunkCells = 1 << 15;
    if (pending_.size() >= kBlockSize && follows_last_chunk() && pending_.keys.plainly_ascend()) {
      chunks_.push_back(std::exchange(pending_, CellChunk(shape_.layout.words(), pending_)));
    } else if (pending_.size() >= kChunkCells) {
      set_aside();
    }
  }

  static Groups finish(std::span<std::unique_ptr<SortingAccumulator>> parts, Control& control) {
    const Shape& shape = parts.front()->shape_;
    CellChunk all(shape.layout.words(), parts.front()->pending_);
    std::vector<CellChunk> chunks;
    for (const auto& part : parts) {
      std::ranges::move(part->chunks_, std::back_inserter(chunks));
      chunks.push_back(std::move(part->pending_));
    }
    const Cells cells = regroup(std::move(chunks), shape.layout, control);
    Groups groups{cells.size(), std::vector<Buffer<std::uint32_t>>(shape.order.size()),
                  std::move(all.states)};
    for_each_column(groups.states.size() + groups.ids.size(), groups.size, [&](std::size_t column) {
      if (column < groups.states.size()) {
        for (const CellChunk& chunk : cells.chunks) {
          groups.states[column]->append(*chunk.states[column], Rows::range(0, chunk.size()));
        }
        return;
      }
      const std::size_t field = column - groups.states.size();
      Buffer<std::uint32_t>& ids = groups.ids[shape.order[field]];
      ids.reserve(groups.size);
      for (const CellChunk& chunk : cells.chunks) {
        chunk.keys.get(shape.layout[field], 0, {ids.extend(chunk.size()), chunk.size()});
      }
    });
    return groups;
  }

 private:
  bool follows_last_chunk() const {
    return chunks_.empty() ||
           chunks_.back().keys.word(0)[chunks_.back().size() - 1] < pending_.keys.word(0)[0];
  }

  /// Merging each chunk at once saves memory and later work, but only where that shrinks it.
  void set_aside() {
    constexpr std::size_t kRetryEvery = 16;
    CellChunk full = std::exchange(pending_, CellChunk(shape_.layout.words(), pending_));
    if (shrinks_ || chunks_.size() % kRetryEvery == 0) {
      const CellSlice whole{&full, 0, full.size()};
      full = combine({&whole, 1}, shape_.layout);
      shrinks_ = full.size() * 2 < whole.count;
    }
    chunks_.push_back(std::move(full));
  }

  const Shape& shape_;
  CellChunk pending_;
  std::vector<CellChunk> chunks_;
  bool shrinks_ = true;
};

template <class Accumulator>
Groups run(std::span<const Task> tasks, std::size_t threads, const typename Accumulator::Shape& shape,
           std::span<const StateSpec> states, Control& control) {
  // A digest depends on what was merged with what, and a query should give the same estimate each time.
  const bool dealt = std::ranges::count(states, StateKind::kDigest, &StateSpec::kind) > 0;
  std::atomic<std::size_t> next = 0;
  std::vector<std::unique_ptr<Accumulator>> parts(threads);
  parallel_for(threads, [&](std::size_t thread) {
    if (thread > 0 && next >= tasks.size()) {
      return;
    }
    parts[thread] = std::make_unique<Accumulator>(shape, states);
    BlockScanner scanner;
    for (std::size_t task = dealt ? thread : next++; task < tasks.size();
         task = dealt ? task + threads : next++) {
      control.check();
      for (const std::uint32_t block : tasks[task].blocks) {
        if (const Rows rows = scanner.read(*tasks[task].scan, block); rows.size() > 0) {
          parts[thread]->add(scanner, rows);
        }
      }
      parts[thread]->end_task();
    }
  });
  std::erase(parts, nullptr);
  return Accumulator::finish(parts, control);
}

}  // namespace

Groups accumulate(std::span<const CuboidScan> scans, std::span<const KeyDomain> domains,
                  std::span<const StateSpec> states, Control& control) {
  std::size_t cells = 0;
  for (const CuboidScan& scan : scans) {
    cells += scan.cells;
  }
  std::size_t work = 0;
  const std::vector<Task> tasks = cut_into_tasks(scans, work);
  const std::size_t threads =
      work < 2 * kCellsPerThread ? 1 : std::min(thread_count(), work / kCellsPerThread);
  const std::vector<std::size_t> order = key_order(scans.front());
  const DenseAccumulator::Shape dense(domains, order);
  if (dense.slots <= std::min(std::max<std::size_t>(2 * cells / threads, 1), kMaxDenseSlots)) {
    return run<DenseAccumulator>(tasks, threads, dense, states, control);
  }
  return run<SortingAccumulator>(tasks, threads, SortingAccumulator::Shape(domains, order), states, control);
}

}  // namespace cubit::query
