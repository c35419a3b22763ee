#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/codec/integers.hpp"
#include "measure/collections/digests.hpp"
#include "measure/collections/id_sets.hpp"
#include "measure/collections/top_summaries.hpp"
#include "measure/state_spec.hpp"
#include "measure/tuples.hpp"
#include "support/random.hpp"

namespace cubit {
namespace {

constexpr Type kBigInt{TypeId::kBigInt};
constexpr Type kDouble{TypeId::kDouble};

template <class T>
Column column_of(Type type, const std::vector<T>& values) {
  Column column(type, values.size());
  std::ranges::copy(values, column.values<T>().begin());
  return column;
}

/// States as a query meets them: aggregated into cells, stored, and loaded again.
class StoredCells {
 public:
  StoredCells(const StateSpec& spec, const Column& input, const std::vector<std::uint32_t>& cell_of,
              std::size_t cells)
      : loaded_(make_states(spec)), cells_(cells) {
    const std::unique_ptr<States> built = make_states(spec);
    built->resize(cells);
    for (std::size_t first = 0; first < input.size(); first += kBlockSize) {
      built->add(&input, Rows::range(first, std::min(kBlockSize, input.size() - first)), &cell_of[first]);
    }
    const std::vector<std::int64_t> row_counts(cells, 1);
    built->store(0, row_counts, bytes_);
    ByteReader in(bytes_.bytes());
    loaded_->load(in, cells, row_counts.data());
    EXPECT_TRUE(in.at_end());
  }

  const States& cells() const { return *loaded_; }

  /// Cell `i` goes into group `i % groups`.
  std::unique_ptr<States> merged(std::size_t groups = 1) const {
    std::vector<std::uint32_t> group_of(cells_);
    std::ranges::generate(group_of, [&, next = 0U]() mutable { return next++ % groups; });
    std::unique_ptr<States> result = loaded_->make_empty();
    result->resize(groups);
    result->merge(*loaded_, Rows::range(0, cells_), group_of.data());
    return result;
  }

 private:
  ByteWriter bytes_;
  std::unique_ptr<States> loaded_;
  std::size_t cells_;
};

/// Some cells get most rows, and some none.
std::vector<std::uint32_t> skewed_cells(test::Random& random, std::size_t rows, std::size_t cells) {
  std::vector<std::uint32_t> cell_of(rows);
  std::ranges::generate(cell_of, [&] { return random.below(1 + random.below(1 + random.below(cells))); });
  return cell_of;
}

std::vector<std::int64_t> counts_in(const Column& column) {
  return {column.values<std::int64_t>().begin(), column.values<std::int64_t>().end()};
}

TEST(IdSetsTest, ListsAndBitmapsCountAsPlainSetsDo) {
  for (const std::int64_t spread : {1, 37, 200'000}) {
    test::Random random(spread);
    std::vector<std::int64_t> ids(40'000);
    std::ranges::generate(ids, [&] { return random.below(20'000) * spread; });
    const std::vector<std::uint32_t> cell_of = skewed_cells(random, ids.size(), 60);
    const StoredCells stored({StateKind::kIds}, column_of(kBigInt, ids), cell_of, 60);
    for (const std::size_t groups : {1, 7, 60}) {
      std::vector<std::set<std::int64_t>> sets(groups);
      for (std::size_t row = 0; row < ids.size(); ++row) {
        sets[cell_of[row] % groups].insert(ids[row]);
      }
      std::vector<std::int64_t> sizes;
      std::ranges::transform(sets, std::back_inserter(sizes),
                             [](const auto& set) { return std::ssize(set); });
      EXPECT_EQ(counts_in(stored.merged(groups)->finish(kBigInt)), sizes) << spread << ' ' << groups;
    }
  }
}

TEST(IdSetsTest, RenumberingMovesOnlyTheIdsFromTheFirstOn) {
  std::vector<std::int64_t> ids(3'010);
  std::iota(ids.begin(), ids.begin() + 3'000, 0);
  std::iota(ids.begin() + 3'000, ids.end(), 995);
  std::vector<std::uint32_t> cell_of(ids.size(), 0);
  std::fill(cell_of.begin() + 3'000, cell_of.end(), 1);
  std::vector<std::uint32_t> new_ids(2'000);
  std::iota(new_ids.rbegin(), new_ids.rend(), 2'900);

  const StoredCells stored({StateKind::kIds}, column_of(kBigInt, ids), cell_of, 2);
  const std::unique_ptr<States> renumbered = renumber_ids(stored.cells(), 1'000, new_ids);
  EXPECT_THAT(counts_in(renumbered->finish(kBigInt)), testing::ElementsAre(3'000, 10));
  EXPECT_THAT(counts_in(count_common_ids(std::array<const States*, 2>{&stored.cells(), renumbered.get()})),
              testing::ElementsAre(1'100, 5));
}

class HyperLogLogTest : public testing::TestWithParam<std::uint32_t> {
 protected:
  /// Of `count` values that no earlier call has used.
  double relative_error(std::size_t count, std::size_t cells = 1) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), std::exchange(next_, next_ + count));
    const StoredCells stored({StateKind::kHyperLogLog, "", kBigInt, GetParam()}, column_of(kBigInt, values),
                             skewed_cells(random_, count, cells), cells);
    return static_cast<double>(counts_in(stored.merged()->finish(kBigInt)).front()) / count - 1;
  }

  const std::size_t registers_ = std::size_t{1} << GetParam();
  test::Random random_{1};
  std::int64_t next_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Precisions, HyperLogLogTest, testing::Range(10U, 17U));

TEST_P(HyperLogLogTest, TheErrorIsWithinItsStatedBoundAndUnbiased) {
  constexpr int kTrials = 24;
  const double bound = 1.04 / std::sqrt(registers_);
  double sum = 0;
  double squares = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double error = relative_error(registers_ / 3 << trial % (GetParam() > 13 ? 4 : 6));
    EXPECT_LT(std::abs(error), 3.5 * bound);
    sum += error;
    squares += error * error;
  }
  RecordProperty("error_of_bound", std::to_string(std::sqrt(squares / kTrials) / bound));
  EXPECT_LT(std::sqrt(squares / kTrials), 1.2 * bound);
  EXPECT_LT(std::abs(sum / kTrials), 0.5 * bound);
}

TEST_P(HyperLogLogTest, FewValuesAreCountedAllButExactly) {
  EXPECT_EQ(relative_error(200, 30), 0);
  EXPECT_LT(std::abs(relative_error(registers_ / 4, 30)), 0.0003);
}

TEST_P(HyperLogLogTest, TheEstimateIsTheSameHoweverTheRowsWereSplit) {
  const double whole = relative_error(registers_ * 2);
  next_ = 0;
  EXPECT_EQ(relative_error(registers_ * 2, 40), whole);
}

TEST(DigestsTest, TheRankOfAnEstimateIsWithinItsStatedBound) {
  test::Random random(1);
  const auto uniform = [&] { return (random.below(1 << 30) + 0.5) / (1 << 30); };
  const std::map<std::string, std::function<double()>> shapes = {
      {"uniform", uniform},
      {"long_tail", [&] { return std::pow(uniform(), -2); }},
      {"two_peaks", [&] { return uniform() + uniform() + (random.percent(30) ? 1e6 : 0); }},
      {"ascending", [next = 0.0]() mutable { return ++next; }}};
  for (const auto& [shape, draw] : shapes) {
    std::vector<double> values(50'000);
    std::ranges::generate(values, draw);
    const Column input = column_of(kDouble, values);
    std::ranges::sort(values);
    for (const std::uint32_t compression : {20, 100, 500}) {
      const StoredCells stored({StateKind::kDigest, "", kDouble, compression}, input,
                               skewed_cells(random, values.size(), 100), 100);
      const std::unique_ptr<States> merged = stored.merged();
      const auto estimate = [&](double fraction) {
        return quantiles_of(*merged, fraction, kDouble, kDouble).values<double>()[0];
      };
      double worst = 0;
      for (double fraction = 0.001; fraction < 1; fraction += 0.002) {
        const double rank = std::ranges::lower_bound(values, estimate(fraction)) - values.begin();
        worst = std::max(worst, std::abs(rank / values.size() - fraction));
      }
      RecordProperty(fmt::format("{}_{}", shape, compression), std::to_string(worst));
      EXPECT_LT(worst, (shape == "two_peaks" ? 3 : 0.3) / compression) << shape << ' ' << compression;
      EXPECT_EQ(estimate(0), values.front());
      EXPECT_EQ(estimate(1), values.back());
    }
  }
}

TEST(TopSummariesTest, WhatTheyProveIsTrue) {
  constexpr std::size_t kRows = 3;
  int proofs = 0;
  constexpr int kTrials = 150;
  for (int seed = 0; seed < kTrials; ++seed) {
    test::Random random(seed);
    std::vector<std::int64_t> keys(400);
    std::vector<std::int64_t> amounts;
    std::map<std::int64_t, Int128> sums;
    for (std::int64_t& key : keys) {
      key = random.below(1 + random.below(1 + random.below(40)));
      sums[key] += amounts.emplace_back(random.between(seed % 3 * -6, 10));
    }
    const Column amount_column = column_of(kBigInt, amounts);
    const Column key_column = column_of(kBigInt, keys);
    const StoredCells stored({StateKind::kTop, "", kBigInt, 8},
                             make_tuples(std::array{&amount_column, &key_column}, TupleNulls::kKeep),
                             skewed_cells(random, keys.size(), 5), 5);
    const Column summary = stored.merged()->finish({TypeId::kBlob});
    const std::optional<Leaders> leaders = prove_leaders(summary, kBigInt, kRows, false);
    if (!leaders) {
      continue;
    }
    ++proofs;
    std::set<std::int64_t> listed;
    for (std::size_t i = 0; i < leaders->keys.size(); ++i) {
      ByteReader tuple(std::as_bytes(std::span(leaders->keys[i])));
      const auto key = std::get<std::int64_t>(read_tuple_value(tuple, Layout::kInt64));
      EXPECT_TRUE(leaders->sums[i] == Value(sums.at(key))) << seed;
      listed.insert(key);
    }
    for (const auto& entry : sums) {
      const std::size_t ahead =
          std::ranges::count_if(sums, [&](const auto& other) { return other.second > entry.second; });
      EXPECT_TRUE(ahead >= kRows || listed.contains(entry.first)) << seed;
    }
  }
  EXPECT_GT(proofs, kTrials / 5);
  EXPECT_LT(proofs, kTrials);
}

}  // namespace
}  // namespace cubit
