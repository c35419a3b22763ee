#include <random>

#include "base/codec/values.hpp"
#include "support/errors.hpp"

namespace cubit {
namespace {

std::size_t packed_size(const std::vector<std::int64_t>& values) {
  ByteWriter out;
  pack_integers(values, out);
  ByteReader in(out.bytes());
  std::vector<std::int64_t> unpacked(values.size());
  unpack_integers(in, unpacked.size(), unpacked.data());
  EXPECT_EQ(unpacked, values);
  EXPECT_TRUE(in.at_end());
  return out.size();
}

TEST(IntegerCodecTest, AnyIntegersComeBackAsTheyWere) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 1500; ++round) {
    const std::uint64_t centre = round % 3 == 0 ? random() : round % 3 == 1 ? 0 : INT64_MAX;
    const int usual_bits = round % 64;
    const std::uint64_t outliers_in_100 = random() % 60;
    std::vector<std::int64_t> values(random() % (round % 5 == 0 ? kBlockSize + 1 : 70));
    for (std::int64_t& value : values) {
      const std::uint64_t bits = random() % 100 < outliers_in_100 ? random() % 64 : usual_bits;
      value = static_cast<std::int64_t>(centre + (static_cast<std::int64_t>(random()) >> (63 - bits)));
    }
    packed_size(values);
  }
}

TEST(IntegerCodecTest, AFewLargeValuesDoNotWidenTheRest) {
  std::vector<std::int64_t> values(kBlockSize);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<std::int64_t>(i % 16);
  }
  values[5] = INT64_MAX;
  values[900] = -1'000'000'000;
  EXPECT_LT(packed_size(values), kBlockSize * 6 / 8);
}

TEST(IntegerCodecTest, BytesCutShortAreAnError) {
  std::vector<std::int64_t> values(100, 3);
  values[1] = 1000;
  ByteWriter out;
  pack_integers(values, out);
  for (std::size_t size = 0; size < out.size(); ++size) {
    const auto read = [&] {
      ByteReader in(out.bytes().first(size));
      unpack_integers(in, values.size(), values.data());
    };
    EXPECT_THAT(read, test::fails_with(ErrorCode::kCorrupt));
  }
}

TEST(ValueCodecTest, WideIntegersAndLongTextComeBackAsTheyWere) {
  const std::vector<std::pair<TypeId, std::vector<Value>>> cases = {
      {TypeId::kHugeInt,
       {std::numeric_limits<Int128>::min(), Int128{-1}, Int128{UINT64_MAX},
        std::numeric_limits<Int128>::max()}},
      {TypeId::kDouble, {-1.5, 0.0, 1e300}},
      {TypeId::kVarchar, {"", std::string("a\0b", 3)}},
      {TypeId::kVarchar, {"", std::string(100'000, 'x'), "z"}}};
  for (const auto& [type, values] : cases) {
    Column column({type});
    std::ranges::for_each(values, [&](const Value& value) { column.push_back(value); });
    ByteWriter out;
    with_layout(column.type().layout(),
                [&]<class T>() { pack_values(std::as_const(column).values<T>(), Order::kAscending, out); });
    Column unpacked({type}, values.size());
    ByteReader in(out.bytes());
    unpack_values(in, Order::kAscending, unpacked);
    for (std::size_t row = 0; row < values.size(); ++row) {
      EXPECT_TRUE(unpacked.value(row) == values[row]) << column.type().name() << " row " << row;
    }
  }
}

}  // namespace
}  // namespace cubit
