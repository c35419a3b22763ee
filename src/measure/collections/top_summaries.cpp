#include "measure/collections/top_summaries.hpp"

#include <boost/container/small_vector.hpp>
#include <cmath>

#include "base/codec/values.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/short_text.hpp"
#include "base/text.hpp"
#include "measure/collections/collections.hpp"
#include "measure/collections/keyed_sums.hpp"

namespace cubit {
namespace {

template <class Sum>
Sum negated(Sum sum) {
  if constexpr (std::is_same_v<Sum, double>) {
    return -sum;
  } else {
    return plus<Sum>(~sum, 1);  // The least integer has no opposite.
  }
}

/// Holds most keys in itself, where a std::string would allocate for each.
class Key {
 public:
  Key() = default;
  explicit Key(std::string_view text) : bytes_(text.size(), boost::container::default_init) {
    copy_text(text, bytes_.data());
  }

  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }
  bool empty() const { return bytes_.empty(); }
  std::size_t held_bytes() const { return bytes_.size() > kInlineBytes ? bytes_.size() : 0; }

 private:
  static constexpr std::size_t kInlineBytes = 40;
  boost::container::small_vector<char, kInlineBytes> bytes_;
};

/// One key of a summary; or, with an empty key, the *rest*: what is known of the keys that were dropped.
///
/// Cutting a summary short raises its rest to a bound on the sum of any key that it no longer lists. A listed
/// key's bound is the rest plus its own `amount`, and is its very sum if it survived every cut. Written this
/// way, merging summaries is only adding up entries of the same key.
template <class Sum>
struct Entry {
  Key key;
  Sum amount = 0;
  std::uint64_t cuts = 0;  ///< That the key survived; for the rest, all of them.

  /// Whether any of its numbers was not NULL; for the rest, whether a key without any such was dropped.
  bool has_value = false;

  std::size_t held_bytes() const { return key.held_bytes(); }
};

/// A key's sum, or a bound on it.
template <class Sum>
struct Standing {
  std::string_view key;
  Sum bound;
  bool exact;
  bool has_value;
};

template <class Sum>
bool ahead(const Standing<Sum>& left, const Standing<Sum>& right) {
  return sql_less(right.bound, left.bound);
}

/// Gives the rest, whose `exact` says that no key was dropped, and appends the other entries to `listed`.
template <class Sum>
Standing<Sum> standings_of(std::span<const Entry<Sum>> entries, std::vector<Standing<Sum>>& listed) {
  const Entry<Sum> none;
  const auto found = std::ranges::find_if(entries, &Key::empty, &Entry<Sum>::key);
  const Entry<Sum>& rest = found == entries.end() ? none : *found;
  for (const Entry<Sum>& entry : entries) {
    if (!entry.key.empty()) {
      listed.push_back(
          {entry.key.text(), plus(entry.amount, rest.amount), entry.cuts == rest.cuts, entry.has_value});
    }
  }
  return {"", rest.amount, rest.cuts == 0, rest.has_value};
}

template <class Sum>
class TopSummaries final : public Collections<Entry<Sum>> {
  using Base = Collections<Entry<Sum>>;

 public:
  TopSummaries(Type summed, std::size_t kept_keys) : summed_(summed), kept_keys_(kept_keys) {}

  std::unique_ptr<States> make_empty() const override { return make_top_summaries(summed_, kept_keys_); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    constexpr std::size_t kMaxWithheldBytes = 32 << 20;
    if (!withheld_) {
      withheld_.emplace();
    }
    withheld_->add(input->values<std::string_view>(), summed_.layout(), rows, groups);
    if (withheld_->bytes() > kMaxWithheldBytes) {
      note_withheld();
    }
    this->settle_if_due();
  }

  void repeat(States::RowCounts /*times*/) override { throw InternalError("a Top-N summary was repeated"); }

  void store(std::size_t first, States::RowCounts row_counts, ByteWriter& out) const override {
    this->settle();
    Block<std::uint32_t> sizes;
    std::vector<Standing<Sum>> all;
    for (std::size_t cell = 0; cell < row_counts.size(); ++cell) {
      const std::size_t start = all.size();
      cut(this->items(first + cell), all);
      sizes[cell] = all.size() - start;
    }
    pack_integers(std::span<const std::uint32_t>(sizes.data(), row_counts.size()), out);
    pack_standings(all, out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) override {
    Block<std::uint32_t> sizes;
    unpack_integers(in, count, sizes.data());
    const std::span<Entry<Sum>> entries = this->assign({sizes.data(), count}, in);
    unpack_entries(in, entries);
    for (std::size_t cell = 0; cell < count; ++cell) {
      const std::span<Entry<Sum>> own = this->mutable_items(cell);
      const bool was_cut = !own.empty() && own.back().key.empty();
      for (Entry<Sum>& entry : own.first(own.size() - (was_cut ? 1 : 0))) {
        entry.amount = was_cut ? plus<Sum>(entry.amount, negated(own.back().amount)) : entry.amount;
        entry.cuts = was_cut ? entry.cuts : 0;
      }
      if (was_cut) {
        own.back().cuts = 1;
      }
    }
  }

  Column finish(Type type) const override {
    this->settle();
    Column blobs(type, this->size());
    std::vector<Standing<Sum>> listed;
    ByteWriter out;
    for (std::size_t group = 0; group < this->size(); ++group) {
      listed.clear();
      out.clear();
      const Standing<Sum> rest = standings_of(this->items(group), listed);
      listed.push_back(rest);
      for (const auto& [key, bound, exact, has_value] : listed) {
        out.text(key);
        out.append(std::as_bytes(std::span(&bound, 1)));
        out.number(flags_of(exact, has_value));
      }
      blobs.values<std::string_view>()[group] = blobs.hold(as_text(out.bytes()));
    }
    return blobs;
  }

  /// Reads one entry of what `finish` wrote.
  static Standing<Sum> read_standing(ByteReader& in) {
    Standing<Sum> standing{in.text()};
    std::memcpy(&standing.bound, in.take(sizeof(Sum)).data(), sizeof(Sum));
    const std::uint64_t flags = in.number();
    standing.exact = (flags & kExact) != 0;
    standing.has_value = (flags & kHasValue) != 0;
    return standing;
  }

 private:
  static constexpr std::uint32_t kExact = 1;
  static constexpr std::uint32_t kHasValue = 2;

  static std::uint32_t flags_of(bool exact, bool has_value) {
    return (exact ? kExact : 0) | (has_value ? kHasValue : 0);
  }

  std::size_t withheld_bytes() const override { return withheld_ ? withheld_->bytes() : 0; }

  void note_withheld() const override {
    if (withheld_) {
      withheld_->for_each([&](std::uint32_t group, std::string_view key, Sum amount, bool has_value) {
        this->note(group, {Key(key), amount, 0, has_value});
      });
      withheld_.reset();
    }
  }

  /// Appends the keys that are kept, then the rest if any key has ever been dropped.
  void cut(std::span<const Entry<Sum>> entries, std::vector<Standing<Sum>>& all) const {
    const std::size_t start = all.size();
    Standing<Sum> rest = standings_of(entries, all);
    if (const std::span listed = std::span(all).subspan(start); listed.size() > kept_keys_) {
      std::ranges::nth_element(listed, listed.begin() + kept_keys_, ahead<Sum>);
      rest.bound = std::max(rest.bound, listed[kept_keys_].bound, sql_less<Sum>);
      rest.exact = false;
      rest.has_value |= !std::ranges::all_of(listed.subspan(kept_keys_), &Standing<Sum>::has_value);
      all.resize(start + kept_keys_);
    }
    if (!rest.exact) {
      all.push_back(rest);
    }
  }

  static void pack_standings(std::span<const Standing<Sum>> all, ByteWriter& out) {
    for_each_stretch(all.size(), [&](std::size_t from, std::size_t count) {
      std::vector<std::string_view> keys;
      std::vector<Sum> bounds;
      Buffer<std::uint32_t> flags;
      for (const auto& [key, bound, exact, has_value] : all.subspan(from, count)) {
        keys.push_back(key);
        bounds.push_back(bound);
        flags.push_back(flags_of(exact, has_value));
      }
      pack_values(keys, Order::kAny, out);
      pack_values(std::span<const Sum>(bounds), Order::kAny, out);
      pack_integers(flags, out);
    });
  }

  /// Leaves each entry's bound in `amount`, and whether that is exact in `cuts`.
  static void unpack_entries(ByteReader& in, std::span<Entry<Sum>> entries) {
    for_each_stretch(entries.size(), [&](std::size_t from, std::size_t count) {
      Column keys({TypeId::kBlob}, count);
      Block<Sum> bounds;
      Block<std::uint32_t> flags;
      unpack_values(in, Order::kAny, keys);
      unpack_values(in, Order::kAny, std::span(bounds.data(), count));
      unpack_integers(in, count, flags.data());
      for (std::size_t i = 0; i < count; ++i) {
        entries[from + i] = {Key(keys.values<std::string_view>()[i]), bounds[i], flags[i] & kExact,
                             (flags[i] & kHasValue) != 0};
      }
    });
  }

  typename Base::Reduced reduce(std::span<Entry<Sum>> entries,
                                std::span<const Packed> /*parts*/) const override {
    constexpr std::size_t kFree = SIZE_MAX;
    Buffer<std::size_t> slots(std::bit_ceil(entries.size() * 2), kFree);
    const std::size_t mask = slots.size() - 1;
    std::size_t kept = 0;
    for (Entry<Sum>& entry : entries) {
      std::size_t slot = hash_text(entry.key.text()) & mask;
      while (slots[slot] != kFree && !same_text(entries[slots[slot]].key.text(), entry.key.text())) {
        slot = (slot + 1) & mask;
      }
      if (slots[slot] == kFree) {
        slots[slot] = kept;
        if (Entry<Sum>& place = entries[kept++]; &place != &entry) {
          place = std::move(entry);
        }
      } else {
        Entry<Sum>& same = entries[slots[slot]];
        same.amount = plus(same.amount, entry.amount);
        same.cuts += entry.cuts;
        same.has_value |= entry.has_value;
      }
    }
    return {kept};
  }

  Type summed_;
  std::size_t kept_keys_;
  mutable std::optional<KeyedSums<Sum>> withheld_;
};

template <class Sum>
std::optional<Leaders> prove(std::span<const std::string_view> summaries, std::size_t rows,
                             bool nulls_first) {
  std::vector<std::pair<std::uint32_t, Standing<Sum>>> all;
  std::vector<Sum> known;
  for (std::uint32_t summary = 0; summary < summaries.size(); ++summary) {
    for (ByteReader in(std::as_bytes(std::span(summaries[summary]))); !in.at_end();) {
      const Standing<Sum> standing = TopSummaries<Sum>::read_standing(in);
      if (standing.key.empty() && !std::isfinite(static_cast<double>(standing.bound))) {
        return std::nullopt;  // The amounts, which are differences from it, mean nothing.
      }
      if (!standing.key.empty() || !standing.exact) {
        all.emplace_back(summary, standing);
      }
      if (!standing.key.empty() && standing.exact && standing.has_value) {
        known.push_back(standing.bound);
      }
    }
  }
  if (rows > 0 && known.size() >= rows) {
    std::ranges::nth_element(known, known.end() - rows, sql_less<Sum>);
    const Sum last_in = *(known.end() - rows);
    std::erase_if(all, [&](const auto& each) {
      const auto& [key, bound, exact, has_value] = each.second;
      const bool may_be_null = key.empty() == has_value;
      return sql_less(bound, last_in) && !(nulls_first && may_be_null);
    });
  }
  Leaders leaders;
  for (const auto& [summary, standing] : all) {
    if (!standing.exact) {
      return std::nullopt;
    }
    leaders.summaries.push_back(summary);
    leaders.keys.push_back(standing.key);
    leaders.sums.push_back(standing.has_value ? Value(standing.bound) : Value());
  }
  return leaders;
}

}  // namespace

std::unique_ptr<States> make_top_summaries(Type summed, std::size_t kept_keys) {
  if (summed.layout() == Layout::kDouble) {
    return std::make_unique<TopSummaries<double>>(summed, kept_keys);
  }
  return std::make_unique<TopSummaries<Int128>>(summed, kept_keys);
}

std::optional<Leaders> prove_leaders(const Column& summaries, Type summed, std::size_t rows,
                                     bool nulls_first) {
  const std::span<const std::string_view> blobs = summaries.values<std::string_view>();
  return summed.layout() == Layout::kDouble ? prove<double>(blobs, rows, nulls_first)
                                            : prove<Int128>(blobs, rows, nulls_first);
}

}  // namespace cubit
