#include "cells/repeats.hpp"

#include <array>

#include "base/simd/kernels.hpp"
#include "cells/value_index.hpp"

namespace cubit {

Ranking<Column> rank_repeating(const Column& values) {
  ValueIndex index(values.type());
  Buffer<std::uint32_t> ids(values.size());
  index.insert(values, Rows::range(0, values.size()), ids.data());
  Ranking<Column> ranking = rank_values(index.values(), Equality::kBits);
  simd::kernels().look_up(ranking.ranks.data(), ids.data(), ids.size(), ids.data());
  return {std::move(ranking.distinct), std::move(ids)};
}

bool repeats_often(const Column& values) {
  constexpr std::size_t kSampled = 512;
  // Close integers are ranked without sorting or hashing.
  if (values.type().layout() == Layout::kInt64 || values.size() < 4 * kSampled) {
    return false;
  }
  std::array<std::uint32_t, kSampled> rows;
  for (std::size_t i = 0; i < kSampled; ++i) {
    rows[i] = i * values.size() / kSampled;
  }
  std::array<std::uint32_t, kSampled> ids;
  ValueIndex index(values.type());
  index.insert(values, Rows::list(rows), ids.data());
  return index.size() < kSampled * 7 / 8;
}

}  // namespace cubit
