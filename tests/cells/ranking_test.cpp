#include "cells/ranking.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "support/random.hpp"

namespace cubit {
namespace {

using testing::ElementsAre;

TEST(RankingTest, StringsRankByTheirBytesWhateverTheyShare) {
  test::Random random(3);
  Column column({TypeId::kVarchar});
  std::set<std::string> expected;
  for (int row = 0; row < 5000; ++row) {
    std::string text(random.pick({0, 6, 7, 14, 300}), 'p');
    for (int more = random.below(10); more > 0; --more) {
      text += random.pick({'\0', 'p', '\xff'});
    }
    column.push_back(*expected.insert(text).first);
  }
  const Ranking<Column> ranking = rank_values(column, Equality::kBits);
  const auto distinct = ranking.distinct.values<std::string_view>();
  ASSERT_TRUE(std::ranges::equal(distinct, expected));
  for (std::size_t row = 0; row < column.size(); ++row) {
    ASSERT_EQ(distinct[ranking.ranks[row]], column.values<std::string_view>()[row]);
  }
}

TEST(RankingTest, ZerosAndNansAreOneValueEachOnlyInSql) {
  Column column({TypeId::kDouble});
  for (const Value& value : std::vector<Value>{{}, std::nan(""), 0.0, -std::nan(""), -0.0, -2.0, HUGE_VAL}) {
    column.push_back(value);
  }
  const auto ranks = [&](Equality equality) {
    const Ranking<Column> ranking = rank_values(column, equality);
    return std::vector(ranking.ranks.begin(), ranking.ranks.end());
  };
  EXPECT_THAT(ranks(Equality::kSql), ElementsAre(4, 3, 1, 3, 1, 0, 2));
  EXPECT_THAT(ranks(Equality::kBits), ElementsAre(6, 4, 1, 5, 2, 0, 3));
}

}  // namespace
}  // namespace cubit
