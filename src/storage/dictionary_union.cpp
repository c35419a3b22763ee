#include "storage/dictionary_union.hpp"

#include <optional>

#include "base/codec/integers.hpp"
#include "base/error.hpp"
#include "cells/ranking.hpp"

namespace cubit::storage {
namespace {

/// About how many values are ranked at once.
constexpr std::size_t kBatchValues = 1 << 16;

/// The values of one dictionary that have been read and have no new code yet.
struct Cursor {
  bool has_more_pages() const { return next_page * kBlockSize < dictionary->value_count(); }

  void read_pages(std::size_t count) {
    const std::size_t first = next_page;
    if (count > 0 && dictionary->value_count() <= kBlockSize && has_more_pages()) {
      waiting.append_views(dictionary->page(next_page++), Rows::range(0, dictionary->value_count()));
      return;
    }
    for (; count > 0 && has_more_pages(); --count) {
      const Column page = dictionary->read_page(next_page++);
      waiting.append(page, Rows::range(0, page.size()));
    }
    if (next_page > first) {
      dictionary->release(first, next_page);
    }
  }

  const Dictionary* dictionary;
  Buffer<std::uint32_t>* codes;
  Column waiting;
  std::size_t next_page = 0;
};

/// How many of each cursor's waiting values come before every value that has not been read.
template <class T>
std::vector<std::size_t> settled_counts(std::span<const Cursor> cursors) {
  std::optional<T> bound;
  for (const Cursor& cursor : cursors) {
    if (cursor.has_more_pages()) {
      const T last = cursor.waiting.values<T>().back();
      bound = std::min(bound.value_or(last), last, sql_less<T>);
    }
  }
  std::vector<std::size_t> counts;
  for (const Cursor& cursor : cursors) {
    const std::span<const T> values = cursor.waiting.values<T>();
    counts.push_back(bound ? std::lower_bound(values.begin(), values.end(), *bound, sql_less<T>) -
                                 values.begin()
                           : values.size());
  }
  return counts;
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
  const std::size_t share = kBatchValues / cursors.size() + 1;
  for (bool stalled = false; std::ranges::any_of(cursors, &Cursor::has_more_pages);) {
    for (Cursor& cursor : cursors) {
      cursor.read_pages(stalled || cursor.waiting.size() <= share / 2 + 1 ? share / kBlockSize + 1 : 0);
    }
    const std::vector<std::size_t> counts =
        with_layout(type.layout(), [&]<class T>() { return settled_counts<T>(cursors); });
    Column batch(type);
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      batch.append_views(cursors[i].waiting, Rows::range(0, counts[i]));
    }
    stalled = batch.size() == 0;
    const Ranking<Column> ranking = rank_values(batch, Equality::kBits);
    const std::uint32_t* rank = ranking.ranks.data();
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      std::generate_n(cursors[i].codes->extend(counts[i]), counts[i], [&] { return size_ + *rank++; });
      if (Column& waiting = cursors[i].waiting; counts[i] > 0) {
        waiting = waiting.take(Rows::range(counts[i], waiting.size() - counts[i]));
      }
    }
    emit(ranking.distinct);
    size_ += ranking.distinct.size();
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
