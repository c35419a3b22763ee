#include "measure/sums.hpp"

#include "support/errors.hpp"

namespace cubit {
namespace {

std::unique_ptr<States> sums_of(const std::vector<Value>& values, const std::vector<std::uint32_t>& groups) {
  Column input({std::holds_alternative<Int128>(values.front()) ? TypeId::kHugeInt : TypeId::kBigInt});
  std::ranges::for_each(values, [&](const Value& value) { input.push_back(value); });
  std::unique_ptr<States> sums = make_exact_sums();
  sums->resize(2);
  sums->add(&input, Rows::range(0, values.size()), groups.data());
  return sums;
}

TEST(ExactSumsTest, SumsWidenInTheMiddleOfABatchAndSurviveStorage) {
  const auto sums =
      sums_of({std::int64_t{5}, INT64_MAX, INT64_MAX, std::int64_t{-7}, INT64_MAX}, {0, 1, 1, 0, 1});
  const std::vector<std::int64_t> row_counts{2, 3};
  ByteWriter out;
  sums->store(0, row_counts, out);
  const std::unique_ptr<States> loaded = sums->make_empty();
  ByteReader in(out.bytes());
  loaded->load(in, 2, row_counts.data());

  const Column result = loaded->finish({TypeId::kHugeInt});
  EXPECT_TRUE(result.value(0) == Value(Int128{-2}));
  EXPECT_TRUE(result.value(1) == Value(Int128{INT64_MAX} * 3));
}

TEST(ExactSumsTest, ASumPastTheWidestIntegerIsAnError) {
  const auto add = [] { sums_of({std::numeric_limits<Int128>::max(), Int128{1}}, {0, 0}); };
  EXPECT_THAT(add, test::fails_with(ErrorCode::kOverflow));
}

}  // namespace
}  // namespace cubit
