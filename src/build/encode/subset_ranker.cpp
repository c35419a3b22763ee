#include "build/encode/subset_ranker.hpp"

#include "base/simd/kernels.hpp"

namespace cubit::build {

Ranking<Column> SubsetRanker::rank(const Column& values, std::span<const std::uint32_t> ids) const {
  constexpr std::size_t kValuesForEachTaken = 3;
  if (ids.empty() || ids.size() * kValuesForEachTaken < values.size()) {
    Column taken(values.type());
    taken.append_views(values, Rows::list(ids));
    return rank_values(taken, Equality::kBits);
  }
  const Ranking<Column>& all = all_.get([&] { return rank_values(values, Equality::kBits); });
  Ranking<Column> ranking{Column(values.type()), Buffer<std::uint32_t>(ids.size())};
  simd::kernels().look_up(all.ranks.data(), ids.data(), ids.size(), ranking.ranks.data());
  Buffer<std::uint8_t> marks(values.size(), 0);
  for (const std::uint32_t rank : ranking.ranks) {
    marks[rank] = 1;
  }
  Buffer<std::uint32_t> used(marks.size());
  used.resize(simd::kernels().find_marks(marks.data(), marks.size(), used.data()));
  Buffer<std::uint32_t> place_of(values.size());
  for (std::uint32_t place = 0; place < used.size(); ++place) {
    place_of[used[place]] = place;
  }
  simd::kernels().look_up(place_of.data(), ranking.ranks.data(), ids.size(), ranking.ranks.data());
  ranking.distinct.append_views(all.distinct, Rows::list(used));
  return ranking;
}

}  // namespace cubit::build
