#include "storage/dictionary_union.hpp"

#include <deque>
#include <numeric>
#include <optional>

#include "base/codec/integers.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "cells/repeats.hpp"

namespace cubit::storage {
namespace {

/// About how many values are ranked at once.
constexpr std::size_t kBatchValues = 1 << 17;

/// The values of one dictionary that have been read and have no new code yet.
struct Cursor {
  bool has_more_pages() const { return next_page * kBlockSize < dictionary->value_count(); }

  /// Reads on until `wanted` values wait.
  void read_ahead(std::size_t wanted) {
    constexpr std::size_t kPagesBetweenReleases = 16;
    if (dictionary->value_count() <= kBlockSize && has_more_pages()) {
      waiting.append_views(dictionary->page(next_page++), Rows::range(0, dictionary->value_count()));
    }
    while (waiting.size() < wanted && has_more_pages()) {
      const Column& page = pages.emplace_back(dictionary->read_page(next_page++));
      waiting.append_views(page, Rows::range(0, page.size()));
      if (next_page % kPagesBetweenReleases == 0) {
        dictionary->release();
      }
    }
  }

  void drop(std::size_t count) {
    Column rest(waiting.type());
    rest.append_views(waiting, Rows::range(count, waiting.size() - count));
    waiting = std::move(rest);
    while (pages.size() > waiting.size() / kBlockSize + 2) {
      pages.pop_front();
    }
  }

  const Dictionary* dictionary;
  Buffer<std::uint32_t>* codes;
  Column waiting;
  std::deque<Column> pages;  ///< They hold its strings.
  std::size_t next_page = 0;
};

/// A position among the waiting values of each cursor.
using Places = std::vector<std::size_t>;

/// Where the values from `bound` on start; without one, where all end.
template <class T>
Places places_of(std::span<const Cursor> cursors, std::optional<T> bound) {
  Places places;
  for (const Cursor& cursor : cursors) {
    const std::span<const T> values = cursor.waiting.values<T>();
    places.push_back(bound ? std::lower_bound(values.begin(), values.end(), *bound, sql_less<T>) -
                                 values.begin()
                           : values.size());
  }
  return places;
}

/// Cuts the waiting values that come before every unread one into ranges, each for a thread to rank.
template <class T>
std::vector<Places> cut_settled(std::span<const Cursor> cursors) {
  constexpr std::size_t kTaskValues = 1 << 13;
  std::optional<T> bound;
  for (const Cursor& cursor : cursors) {
    if (cursor.has_more_pages()) {
      const T last = cursor.waiting.values<T>().back();
      bound = std::min(bound.value_or(last), last, sql_less<T>);
    }
  }
  Places ends = places_of(cursors, bound);
  const std::size_t longest = std::ranges::max_element(ends) - ends.begin();
  const std::span<const T> samples = cursors[longest].waiting.values<T>().first(ends[longest]);
  const std::size_t parts = std::min(std::reduce(ends.begin(), ends.end()) / kTaskValues, samples.size());
  std::vector<Places> cuts{Places(cursors.size(), 0)};
  for (std::size_t part = 1; part < parts; ++part) {
    cuts.push_back(places_of<T>(cursors, samples[samples.size() * part / parts]));
  }
  cuts.push_back(std::move(ends));
  return cuts;
}

}  // namespace

DictionaryUnion::DictionaryUnion(std::span<const Dictionary* const> dictionaries,
                                 const std::function<void(const Column&)>& emit) {
  const Type type = dictionaries.front()->type();
  std::vector<Cursor> cursors;
  for (const Dictionary* dictionary : dictionaries) {
    if (const auto [entry, is_new] = recodes_.try_emplace(dictionary->content_hash()); is_new) {
      entry->second.reserve(dictionary->size());
      cursors.push_back({dictionary, &entry->second, Column(type)});
    }
  }
  std::size_t wanted = std::max(kBatchValues / cursors.size(), kBlockSize / 2);
  for (bool repeats = cursors.size() > 2; std::ranges::any_of(cursors, &Cursor::has_more_pages);) {
    parallel_for(cursors.size(), [&](std::size_t i) { cursors[i].read_ahead(wanted); });
    const std::vector<Places> cuts =
        with_layout(type.layout(), [&]<class T>() { return cut_settled<T>(cursors); });
    std::vector<Ranking<Column>> rankings(cuts.size() - 1);
    parallel_for(rankings.size(), [&](std::size_t part) {
      Column batch(type);
      for (std::size_t i = 0; i < cursors.size(); ++i) {
        batch.append_views(cursors[i].waiting, Rows::range(cuts[part][i], cuts[part + 1][i] - cuts[part][i]));
      }
      rankings[part] = repeats ? rank_repeating(batch) : rank_values(batch, Equality::kBits);
    });
    const std::size_t size_before = size_;
    for (std::size_t part = 0; part < rankings.size(); ++part) {
      const std::uint32_t* rank = rankings[part].ranks.data();
      for (std::size_t i = 0; i < cursors.size(); ++i) {
        const std::size_t count = cuts[part + 1][i] - cuts[part][i];
        std::generate_n(cursors[i].codes->extend(count), count, [&] { return size_ + *rank++; });
      }
      emit(rankings[part].distinct);
      size_ += rankings[part].distinct.size();
    }
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      cursors[i].drop(cuts.back()[i]);
    }
    const std::size_t settled = std::reduce(cuts.back().begin(), cuts.back().end());
    wanted *= settled == 0 ? 2 : 1;
    repeats = (size_ - size_before) * 2 < settled;
    check_code_count(size_);
  }

  Column null(type);
  for (const Cursor& cursor : cursors) {
    if (cursor.dictionary->size() > cursor.dictionary->value_count()) {
      cursor.codes->push_back(size_);
      null.resize(1);
      null.set_null(0);
    }
  }
  emit(null);
  size_ += null.size();
}

std::size_t DictionaryUnion::bytes() const {
  std::size_t total = 0;
  for (const auto& [hash, codes] : recodes_) {
    total += codes.bytes();
  }
  return total;
}

}  // namespace cubit::storage
