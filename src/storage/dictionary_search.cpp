#include "storage/dictionary_search.hpp"

#include <array>

#include "base/codec/integers.hpp"
#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "base/search.hpp"

namespace cubit::storage {
namespace {

using Codes = Buffer<std::uint32_t>;

/// Joins what `find(first, count, codes)` appends for each stretch of `total` items.
template <class Find>
Codes in_stretches(std::size_t total, std::size_t stretch, Find&& find) {
  std::vector<Codes> found((total + stretch - 1) / stretch);
  parallel_for(found.size(), [&](std::size_t task) {
    find(task * stretch, std::min(stretch, total - task * stretch), found[task]);
  });
  Codes all;
  for (const Codes& some : found) {
    all.append(some);
  }
  return all;
}

/// As many binary searches as take their steps together, so that they wait for memory at the same time.
constexpr std::size_t kSearchesTogether = 32;

template <class T>
void search_together(const Dictionary& dictionary, std::span<const Value* const> wanted, Codes& codes) {
  const auto held = [&](std::uint32_t code) {
    return &dictionary.page(code / kBlockSize).values<T>()[code % kBlockSize];
  };
  std::array<T, kSearchesTogether> values;
  std::ranges::transform(wanted, values.begin(), [](const Value* value) { return value_as<T>(*value); });
  std::array<std::uint32_t, kSearchesTogether> firsts{};
  std::array<const T*, kSearchesTogether> middles{};
  for (std::uint32_t left = dictionary.value_count(); left > 1; left -= left / 2) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      prefetch(middles[i] = held(firsts[i] + left / 2 - 1));
    }
    if constexpr (std::is_same_v<T, std::string_view>) {
      std::for_each_n(middles.begin(), wanted.size(), [](const T* middle) { prefetch(middle->data()); });
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      firsts[i] += left / 2 * static_cast<std::uint32_t>(sql_less(*middles[i], values[i]));
    }
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    // Both zeros, or several NaNs, equal one value.
    for (std::uint32_t code = firsts[i]; code < dictionary.value_count(); ++code) {
      if (sql_less(*held(code), values[i]) || sql_less(values[i], *held(code))) {
        break;
      }
      codes.push_back(code);
    }
  }
}

/// A page's strings follow one another in memory, so it is searched as one text.
void search_page(std::span<const std::string_view> page, std::uint32_t first_code, std::string_view piece,
                 Codes& codes) {
  const auto end_of = [](std::string_view text) { return text.data() + text.size(); };
  const char* const end = end_of(page.back());
  for (auto next = page.begin(); next != page.end();) {
    const char* found = next->data() + simd::kernels().find_text({next->data(), end}, piece);
    if (found == end) {
      return;
    }
    if (end_of(*next) <= found) {
      // Strings are mostly of like length, and a binary search would miss the cache at each step.
      next += (page.end() - next) * (found - next->data()) / (end - next->data());
      while (next->data() > found) {
        --next;
      }
      while (end_of(*next) <= found) {
        ++next;
      }
    }
    // If this occurrence runs into the next string, so would any later one.
    if (found + piece.size() <= end_of(*next)) {
      codes.push_back(first_code + (next - page.begin()));
    }
    ++next;
  }
}

}  // namespace

Codes find_all(const Dictionary& dictionary, std::span<const Value* const> wanted) {
  constexpr std::size_t kTaskSearches = 16 * kSearchesTogether;
  // So few would each decode a page at most steps, which the dictionary's own search avoids.
  if (wanted.size() <= std::max<std::size_t>(dictionary.value_count() / kBlockSize, 4)) {
    Codes codes;
    for (const Value* value : wanted) {
      for (std::uint32_t code = dictionary.lower_bound(*value), end = dictionary.upper_bound(*value);
           code < end; ++code) {
        codes.push_back(code);
      }
    }
    return codes;
  }
  return in_stretches(wanted.size(), kTaskSearches, [&](std::size_t first, std::size_t count, Codes& codes) {
    with_layout(dictionary.type().layout(), [&]<class T>() {
      for (std::size_t done = 0; done < count; done += kSearchesTogether) {
        search_together<T>(dictionary,
                           wanted.subspan(first + done, std::min(kSearchesTogether, count - done)), codes);
      }
    });
  });
}

Codes find_containing(const Dictionary& dictionary, std::string_view piece) {
  constexpr std::size_t kTaskValues = 16 * kBlockSize;
  const bool keeps_pages = dictionary.value_count() <= kTaskValues || dictionary.is_searched_again();
  return in_stretches(dictionary.value_count(), kTaskValues,
                      [&](std::size_t first, std::size_t count, Codes& codes) {
                        for (std::size_t code = first; code < first + count; code += kBlockSize) {
                          const auto search = [&](const Column& page) {
                            search_page(page.values<std::string_view>(), code, piece, codes);
                          };
                          keeps_pages ? search(dictionary.page(code / kBlockSize))
                                      : search(dictionary.read_page(code / kBlockSize));
                        }
                      });
}

}  // namespace cubit::storage
