#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

namespace cubit::test {

/// Seeded choices. It avoids the standard distributions, whose results differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  int below(std::size_t bound) { return static_cast<int>(engine_() % bound); }

  /// Both ends are included.
  int between(int low, int high) { return low + below(high - low + 1); }

  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// `count` of `items`, or all if there are fewer, in a random order.
  template <class T>
  std::vector<T> sample(std::vector<T> items, std::size_t count) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
    items.resize(std::min(count, items.size()));
    return items;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace cubit::test
