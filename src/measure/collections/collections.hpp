#pragma once

#include <atomic>
#include <mutex>
#include <numeric>
#include <vector>

#include "base/codec/integers.hpp"
#include "base/isolate.hpp"
#include "base/parallel.hpp"
#include "measure/states.hpp"

namespace cubit {

/// A large collection in the form in which it is stored. It never changes, so cells and cuboids share it.
struct Packed {
  std::shared_ptr<const void> owner;  ///< Null if the bytes are a segment's.
  std::span<const std::byte> bytes;
  std::uint64_t members = 0;
};

/// The base of states that hold a varying number of items: sets, sketches and summaries.
///
/// Most cells have a few items, so all groups share one array, and only a large collection is an object of
/// its own (a Packed). Adding and merging just note what goes where. The notes are *settled* in bulk, on all
/// threads, when they outgrow what is already settled or when a state is read, so a group that takes a
/// thousand others is reduced once and not a thousand times.
template <class Item>
class Collections : public States {
 public:
  std::size_t bytes() const final {
    const std::scoped_lock lock(settling_);
    return settled_bytes() + noted_bytes() + withheld_bytes();
  }

  void resize(std::size_t groups) final {
    if (groups == 0) {
      clear();
    } else if (groups < size()) {
      settle();
      items_.resize(ends_[groups - 1]);
    }
    ends_.resize(groups, items_.size());
    packed_of_.resize(std::min(groups, packed_of_.size()));
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) final {
    const Collections& other = settled(from);
    rows.for_each([&](std::size_t i, std::size_t row) { note_from(other, row, 1, groups[i]); });
    settle_if_due();
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) final {
    note_from(settled(from), first, count, group);
    settle_if_due();
  }

  void append(const States& from, Rows rows) final {
    const Collections& other = settled(from);
    rows.for_each([&](std::size_t /*i*/, std::size_t row) {
      const std::span<const Item> more = other.items(row);
      std::ranges::copy(more, extend(items_, more.size()));
      held_bytes_ += bytes_held_by(more);
      ends_.push_back(items_.size());
      if (const Packed* large = other.packed(row)) {
        set_packed(size() - 1, *large);
      }
    });
  }

  std::size_t block_size(std::size_t first, std::size_t count) const final {
    constexpr std::size_t kBlockBytes = 1 << 18;
    settle();
    std::size_t taken = 0;
    for (std::size_t filled = 0; taken < count && filled < kBlockBytes; ++taken) {
      const Packed* large = packed(first + taken);
      filled += items(first + taken).size_bytes() + (large == nullptr ? 0 : large->bytes.size());
    }
    return taken;
  }

  std::size_t size() const { return ends_.size(); }

  /// Any thread may call this, and then the two below.
  void settle() const {
    if (unsettled_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(settling_);
      if (unsettled_) {
        note_withheld();
        isolate([&] { apply_notes(); });
        unsettled_ = false;
      }
    }
  }

  std::span<const Item> items(std::size_t group) const { return items(group, 1); }

  /// Null unless the group is large, and then it has no items.
  const Packed* packed(std::size_t group) const {
    return group < packed_of_.size() && packed_of_[group] != kNone ? &packed_[packed_of_[group]] : nullptr;
  }

 protected:
  struct Reduced {
    std::size_t items = 0;
    Packed packed;  ///< Without bytes, unless the result is large.
  };

  /// Makes one collection of everything that a group has gathered: the first of `items`, which it rearranges,
  /// or else a Packed. Called from many threads at once.
  virtual Reduced reduce(std::span<Item> items, std::span<const Packed> parts) const = 0;

  /// A kind may add rows up in a form of its own, and note the items only when these ask for them.
  virtual std::size_t withheld_bytes() const { return 0; }
  virtual void note_withheld() const {}

  /// Call `settle_if_due` after a batch of these.
  void note(std::uint32_t group, Item item) const {
    held_bytes_ += bytes_held_by({&item, 1});
    noted_items_.push_back(std::move(item));
    noted_groups_.push_back(group);
  }

  void settle_if_due() {
    constexpr std::size_t kMinNotedBytes = 1 << 16;
    constexpr std::size_t kNotedPerSettled = 3;
    unsettled_.store(!noted_items_.empty() || !noted_parts_.empty() || withheld_bytes() > 0,
                     std::memory_order_relaxed);
    if (noted_bytes() > std::max(kMinNotedBytes, kNotedPerSettled * settled_bytes())) {
      settle();
    }
  }

  /// After `settle`: the items of a run of groups.
  std::span<const Item> items(std::size_t first, std::size_t count) const {
    return {items_.data() + start(first), start(first + count) - start(first)};
  }

  std::span<Item> mutable_items(std::size_t group) {
    settle();
    return {items_.data() + start(group), ends_[group] - start(group)};
  }

  Packed& mutable_packed(std::size_t group) { return packed_[packed_of_[group]]; }

  /// Replaces all states with one for each of `sizes`, and gives their items, to be filled in from `in`.
  std::span<Item> assign(std::span<const std::uint32_t> sizes, const ByteReader& in) {
    // A stretch of items takes at least three bytes.
    ByteReader::expect(std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}) / kBlockSize <=
                       in.rest().size() / 3);
    clear();
    std::size_t total = 0;
    std::ranges::transform(sizes, ends_.extend(sizes.size()),
                           [&](std::uint32_t size) { return total += size; });
    items_.resize(total);
    return {items_.data(), total};
  }

  /// For a group that has nothing yet.
  void set_packed(std::size_t group, Packed large) const {
    packed_of_.resize(std::max(packed_of_.size(), group + 1), kNone);
    packed_of_[group] = packed_.size();
    packed_bytes_ += large.bytes.size();
    packed_.push_back(std::move(large));
  }

 private:
  using Items = std::conditional_t<std::is_trivially_copyable_v<Item>, Buffer<Item>, std::vector<Item>>;
  using GroupPart = std::pair<std::uint32_t, Packed>;
  static constexpr std::uint32_t kNone = UINT32_MAX;

  /// Consecutive groups that one thread reduces.
  struct Task {
    std::size_t first_group;
    std::size_t first_part;
    std::vector<GroupPart> large_results;
  };

  static const Collections& settled(const States& states) {
    const auto& collections = static_cast<const Collections&>(states);
    collections.settle();
    return collections;
  }

  static Item* extend(Items& items, std::size_t count) {
    items.resize(items.size() + count);
    return items.data() + items.size() - count;
  }

  static std::size_t bytes_held_by([[maybe_unused]] std::span<const Item> items) {
    std::size_t total = 0;
    if constexpr (!std::is_trivially_copyable_v<Item>) {
      std::ranges::for_each(items, [&](const Item& item) { total += item.held_bytes(); });
    }
    return total;
  }

  std::size_t start(std::size_t group) const { return group == 0 ? 0 : ends_[group - 1]; }

  std::size_t settled_bytes() const {
    return ends_.bytes() + items_.size() * sizeof(Item) + held_bytes_ + packed_of_.bytes() + packed_bytes_;
  }

  std::size_t noted_bytes() const { return noted_items_.size() * (sizeof(Item) + sizeof(std::uint32_t)); }

  void clear() {
    note_withheld();
    ends_.clear();
    items_.clear();
    packed_of_.clear();
    packed_.clear();
    noted_items_.clear();
    noted_groups_.clear();
    noted_parts_.clear();
    held_bytes_ = packed_bytes_ = 0;
    unsettled_ = false;
  }

  void note_from(const Collections& other, std::size_t first, std::size_t count, std::uint32_t group) {
    const std::span<const Item> more = other.items(first, count);
    std::ranges::copy(more, extend(noted_items_, more.size()));
    std::fill_n(noted_groups_.extend(more.size()), more.size(), group);
    held_bytes_ += bytes_held_by(more);
    for (std::size_t row = first; row < std::min(first + count, other.packed_of_.size()); ++row) {
      if (const Packed* large = other.packed(row)) {
        noted_parts_.emplace_back(group, *large);
      }
    }
  }

  /// Moves the noted items in behind the settled ones of their groups, and marks the groups that got any.
  void spread_noted_items(Buffer<std::uint8_t>& changed) const {
    Buffer<std::size_t> next(size(), 0);
    for (const std::uint32_t group : noted_groups_) {
      ++next[group];
    }
    Items all;
    all.resize(items_.size() + noted_items_.size());
    for (std::size_t group = 0, from = 0, to = 0; group < size(); ++group) {
      const std::size_t added = next[group];
      changed[group] = added > 0 ? 1 : 0;
      next[group] =
          std::move(items_.data() + from, items_.data() + ends_[group], all.data() + to) - all.data();
      to = next[group] + added;
      from = std::exchange(ends_[group], to);
    }
    for (std::size_t i = 0; i < noted_items_.size(); ++i) {
      all[next[noted_groups_[i]]++] = std::move(noted_items_[i]);
    }
    items_ = std::move(all);
    noted_items_ = {};
    noted_groups_ = {};
  }

  /// Takes every Packed, settled or noted, in order of group, and marks the groups that got any.
  std::vector<GroupPart> take_parts(Buffer<std::uint8_t>& changed) const {
    std::vector<GroupPart> parts = std::exchange(noted_parts_, {});
    for (const GroupPart& part : parts) {
      changed[part.first] = 1;
    }
    for (std::size_t group = 0; group < packed_of_.size(); ++group) {
      if (packed_of_[group] != kNone) {
        parts.emplace_back(group, std::move(packed_[packed_of_[group]]));
      }
    }
    packed_of_.clear();
    packed_.clear();
    packed_bytes_ = 0;
    std::ranges::sort(parts, {}, &GroupPart::first);
    return parts;
  }

  /// The last is empty, and marks the end.
  std::vector<Task> cut_into_tasks(std::span<const GroupPart> parts) const {
    constexpr std::size_t kTaskBytes = 1 << 19;
    std::vector<Task> tasks{{0, 0}};
    for (std::size_t group = 0, part = 0, filled = 0; group < size(); ++group) {
      for (filled += items(group).size_bytes(); part < parts.size() && parts[part].first == group; ++part) {
        filled += parts[part].second.bytes.size();
      }
      if (filled >= kTaskBytes || group + 1 == size()) {
        tasks.push_back({group + 1, part});
        filled = 0;
      }
    }
    return tasks;
  }

  void apply_notes() const {
    Buffer<std::uint8_t> changed(size());
    spread_noted_items(changed);
    std::vector<GroupPart> parts = take_parts(changed);
    std::vector<Task> tasks = cut_into_tasks(parts);
    Buffer<std::size_t> sizes(size());
    parallel_for(tasks.size() - 1, [&](std::size_t task) {
      std::vector<Packed> own;
      std::size_t part = tasks[task].first_part;
      for (std::size_t group = tasks[task].first_group; group < tasks[task + 1].first_group; ++group) {
        for (own.clear(); part < tasks[task + 1].first_part && parts[part].first == group; ++part) {
          own.push_back(std::move(parts[part].second));
        }
        const std::span<Item> loose(items_.data() + start(group), ends_[group] - start(group));
        const bool is_reduced = changed[group] == 0 || loose.size() + own.size() == 1;
        Reduced result = is_reduced ? Reduced{loose.size(), own.empty() ? Packed() : std::move(own.front())}
                                    : reduce(loose, own);
        sizes[group] = result.items;
        if (!result.packed.bytes.empty()) {
          tasks[task].large_results.emplace_back(group, std::move(result.packed));
        }
      }
    });
    keep_first_items(sizes);
    for (Task& task : tasks) {
      for (auto& [group, large] : task.large_results) {
        set_packed(group, std::move(large));
      }
    }
  }

  void keep_first_items(std::span<const std::size_t> sizes) const {
    std::size_t total = 0;
    std::ranges::for_each(sizes, [&](std::size_t size) { total += size; });
    if (total < items_.size()) {
      Items kept;
      kept.reserve(total);
      for (std::size_t group = 0, from = 0; group < size(); ++group) {
        std::move(items_.data() + from, items_.data() + from + sizes[group], extend(kept, sizes[group]));
        from = std::exchange(ends_[group], kept.size());
      }
      items_ = std::move(kept);
    }
    held_bytes_ = bytes_held_by({items_.data(), items_.size()});
  }

  // Settling changes how the states are held, not what they are, so the readers that cause it are const.
  mutable std::mutex settling_;
  mutable std::atomic<bool> unsettled_ = false;

  mutable Buffer<std::size_t> ends_;  ///< Of each group's run of `items_`.
  mutable Items items_;
  mutable std::size_t held_bytes_ = 0;       ///< That items keep outside themselves.
  mutable Buffer<std::uint32_t> packed_of_;  ///< Indexes `packed_`. It may end before the groups do.
  mutable std::vector<Packed> packed_;
  mutable std::size_t packed_bytes_ = 0;

  mutable Items noted_items_;
  mutable Buffer<std::uint32_t> noted_groups_;
  mutable std::vector<GroupPart> noted_parts_;
};

/// Calls `visit(first, count)` for each stretch of at most kBlockSize of `total` values, as the codecs take
/// them.
template <class Visit>
void for_each_stretch(std::size_t total, Visit&& visit) {
  for (std::size_t first = 0; first < total; first += kBlockSize) {
    visit(first, std::min(kBlockSize, total - first));
  }
}

}  // namespace cubit
