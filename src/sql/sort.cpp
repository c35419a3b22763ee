#include "sql/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/order_word.hpp"
#include "base/parallel.hpp"

/// Every key is read as a sequence of 64-bit words that compare as its values do. Rows are sorted by the
/// first word, and only the runs that tie go on to the next, so no comparison ever looks at a type or a
/// string.
namespace cubit::sql {
namespace {

struct Entry {
  std::uint64_t word;
  std::uint32_t row;
};

void insertion_sort(std::span<Entry> entries) {
  for (std::size_t next = 1; next < entries.size(); ++next) {
    const Entry entry = entries[next];
    std::size_t place = next;
    for (; place > 0 && entry.word < entries[place - 1].word; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = entry;
  }
}

/// Drops rows that `limit` earlier ones beat in `key`. For a small limit that is nearly all of them.
template <class T>
void drop_beaten(const SortKey& key, std::size_t limit, std::vector<std::uint32_t>& rows) {
  const auto before = [descending = key.descending](const T& left, const T& right) {
    return descending ? sql_less(right, left) : sql_less(left, right);
  };
  const T* values = key.column->values<T>().data();
  const std::uint8_t* nulls = key.column->nulls();
  std::vector<T> best;  // A heap with the last of them on top.
  std::erase_if(rows, [&](std::uint32_t row) {
    const bool full = best.size() == limit;
    if (nulls != nullptr && nulls[row] != 0) {
      return full && !key.nulls_first;
    }
    if (full) {
      if (!before(values[row], best.front())) {
        return before(best.front(), values[row]);
      }
      std::ranges::pop_heap(best, before);
      best.pop_back();
    }
    best.push_back(values[row]);
    std::ranges::push_heap(best, before);
    return false;
  });
}

class Sorter {
 public:
  Sorter(std::span<const SortKey> keys, std::span<Entry> entries, std::size_t limit, Control& control)
      : keys_(keys), limit_(limit), control_(control), entries_(entries) {}

  /// Puts the first `limit` entries in order. Long runs are refined here, and the rest on all threads.
  void sort() {
    constexpr std::size_t kTaskEntries = 1 << 15;
    const std::size_t longest = std::max(kTaskEntries, entries_.size() / (2 * thread_count()));
    std::vector<std::vector<Run>> tasks;
    std::size_t filled = kTaskEntries;
    for (enqueue({0, entries_.size(), 0, 0, false}); !pending_.empty();) {
      if (const Run run = take_run(); run.end - run.begin > longest) {
        refine(run);
      } else {
        if (filled >= kTaskEntries) {
          tasks.emplace_back();
          filled = 0;
        }
        tasks.back().push_back(run);
        filled += run.end - run.begin;
      }
    }
    parallel_for(tasks.size(), [&](std::size_t task) {
      Sorter own(keys_, entries_, limit_, control_);
      own.pending_ = std::move(tasks[task]);
      while (!own.pending_.empty()) {
        own.refine(own.take_run());
      }
      control_.check();
    });
  }

 private:
  /// Entries that tie in all before word `depth` of key `key`.
  struct Run {
    std::size_t begin;
    std::size_t end;
    std::size_t key;
    std::size_t depth;
    bool without_nulls;  ///< Whether they are known not to be NULL in this key.
  };

  Run take_run() {
    const Run run = pending_.back();
    pending_.pop_back();
    return run;
  }

  void enqueue(const Run& run) {
    if (run.end - run.begin > 1 && run.begin < limit_ && run.key < keys_.size()) {
      pending_.push_back(run);
    }
  }

  void refine(const Run& run) {
    const SortKey& key = keys_[run.key];
    const bool by_nulls = !run.without_nulls && key.column->nulls() != nullptr;
    std::span<Entry> entries(entries_.data() + run.begin, run.end - run.begin);
    note_work(entries.size());
    if (by_nulls) {
      for (Entry& entry : entries) {
        entry.word = static_cast<std::uint64_t>(key.column->is_null(entry.row) != key.nulls_first);
      }
    } else {
      load_words(key, run.depth, entries);
    }
    entries = drop_past_limit(entries, limit_ - run.begin);
    sort_by_word(entries);
    for (std::size_t first = 0, last = 0; first < entries.size(); first = last) {
      while (last < entries.size() && entries[last].word == entries[first].word) {
        ++last;
      }
      if (last - first == 1) {
        continue;
      }
      Run tied{run.begin + first, run.begin + last, run.key + 1, 0, false};
      if (by_nulls ? !key.column->is_null(entries[first].row)
                   : has_more_words(key, run.depth, entries[first])) {
        tied = {tied.begin, tied.end, run.key, by_nulls ? 0 : run.depth + 1, true};
      }
      enqueue(tied);
    }
  }

  static void load_words(const SortKey& key, std::size_t depth, std::span<Entry> entries) {
    const std::uint64_t flip = key.descending ? ~std::uint64_t{0} : 0;
    with_layout(key.column->type().layout(), [&]<class T>() {
      const T* values = key.column->values<T>().data();
      for (Entry& entry : entries) {
        entry.word = order_word(values[entry.row], depth) ^ flip;
      }
    });
  }

  static bool has_more_words(const SortKey& key, std::size_t depth, const Entry& entry) {
    if (key.column->type().layout() == Layout::kString) {
      return key.column->values<std::string_view>()[entry.row].size() > (depth + 1) * kBytesInOrderWord;
    }
    return key.column->type().layout() == Layout::kInt128 && depth == 0;
  }

  /// Keeps the `wanted` smallest and those that tie with them, in their order. What follows them is lost.
  std::span<Entry> drop_past_limit(std::span<Entry> entries, std::size_t wanted) {
    if (wanted > entries.size() / 8) {
      return entries;
    }
    std::vector<std::uint64_t> smallest(wanted, ~std::uint64_t{0});  // A heap with the greatest on top.
    for (const Entry& entry : entries) {
      if (entry.word < smallest.front()) {
        std::ranges::pop_heap(smallest);
        smallest.back() = entry.word;
        std::ranges::push_heap(smallest);
      }
    }
    const auto dropped =
        std::ranges::remove_if(entries, [&](const Entry& at) { return at.word > smallest.front(); });
    return entries.first(entries.size() - dropped.size());
  }

  /// Stable. A radix sort of only the bytes in which the words differ.
  void sort_by_word(std::span<Entry> entries) {
    constexpr std::size_t kFewEntries = 40;
    if (entries.size() <= kFewEntries) {
      return insertion_sort(entries);
    }
    if (std::ranges::is_sorted(entries, {}, &Entry::word)) {
      return;
    }
    std::uint64_t differing = 0;
    for (const Entry& entry : entries) {
      differing |= entry.word ^ entries.front().word;
    }
    spare_.resize(entries.size());
    std::span<Entry> from = entries;
    std::span<Entry> to(spare_.data(), entries.size());
    while (differing != 0) {
      const int shift = std::countr_zero(differing);
      differing &= ~(std::uint64_t{0xFF} << shift);
      distribute(from, to, shift);
      std::swap(from, to);
    }
    if (from.data() != entries.data()) {
      std::ranges::copy(from, entries.begin());
    }
  }

  void distribute(std::span<const Entry> from, std::span<Entry> to, int shift) {
    note_work(from.size());
    std::array<std::uint32_t, 256> places = {};
    for (const Entry& entry : from) {
      ++places[(entry.word >> shift) & 0xFF];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint32_t{0});
    for (const Entry& entry : from) {
      to[places[(entry.word >> shift) & 0xFF]++] = entry;
    }
  }

  void note_work(std::size_t entries) {
    constexpr std::size_t kEntriesBetweenChecks = 1 << 18;
    work_ += entries;
    if (work_ > kEntriesBetweenChecks) {
      work_ = 0;
      control_.check();
    }
  }

  std::span<const SortKey> keys_;
  std::size_t limit_;
  Control& control_;
  std::span<Entry> entries_;
  Buffer<Entry> spare_;
  std::vector<Run> pending_;
  std::size_t work_ = 0;
};

}  // namespace

void sort_rows(std::span<const SortKey> keys, std::vector<std::uint32_t>& rows, std::size_t limit,
               Control& control) {
  if (limit > 0 && limit <= rows.size() / 1024 && !keys.empty()) {
    with_layout(keys.front().column->type().layout(),
                [&]<class T>() { drop_beaten<T>(keys.front(), limit, rows); });
  }
  Buffer<Entry> entries(rows.size());
  std::ranges::transform(rows, entries.begin(), [](std::uint32_t row) { return Entry{0, row}; });
  Sorter(keys, entries, limit, control).sort();
  rows.resize(std::min(limit, rows.size()));
  std::ranges::transform(std::span(entries).first(rows.size()), rows.begin(), &Entry::row);
}

}  // namespace cubit::sql
