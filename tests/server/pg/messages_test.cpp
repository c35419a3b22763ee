#include "server/pg/wire/messages.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "server/pg/values/numeric.hpp"
#include "server/pg/values/parameters.hpp"
#include "support/random.hpp"

namespace cubit::pg {
namespace {

using std::string_literals::operator""s;

/// Portal p of statement s, with a binary value "ab" and a NULL, and results in text.
std::string bind_body() { return "p\0s\0\0\1\0\1\0\2\0\0\0\002ab\xff\xff\xff\xff\0\0"s; }

std::string mutated(std::string bytes, test::Random& random) {
  for (int left = random.between(1, 3); left > 0 && !bytes.empty(); --left) {
    const auto at = static_cast<std::size_t>(random.below(bytes.size()));
    const auto byte =
        static_cast<char>(random.percent(50) ? random.pick({0, 1, 0x7f, 0x80, 0xff}) : random.below(256));
    bytes.replace(at, random.below(3), random.below(3), byte);
  }
  return bytes;
}

/// How many of `trials` calls return. The others must throw a UserError.
template <class Action>
int count_accepted(int trials, Action&& action) {
  int accepted = trials;
  for (int trial = 0; trial < trials; ++trial) {
    try {
      action();
    } catch (const UserError&) {
      --accepted;
    }
  }
  return accepted;
}

TEST(PostgresqlMessagesTest, BindKeepsNullApartFromBytes) {
  const std::string body = bind_body();
  const auto bind = std::get<message::Bind>(parse_message('B', body));
  EXPECT_EQ(bind.portal, "p");
  EXPECT_EQ(bind.statement, "s");
  EXPECT_THAT(bind.values, testing::ElementsAre("ab", std::nullopt));
  EXPECT_TRUE(bind.value_formats.is_binary(1));
  EXPECT_FALSE(bind.result_formats.is_binary(7));
}

TEST(PostgresqlMessagesTest, AMessageThatIsCutShortOrGoesOnIsRefused) {
  const std::string body = bind_body();
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_THROW(parse_message('B', body.substr(0, size)), Error) << size;
  }
  EXPECT_THROW(parse_message('B', body + 'x'), Error);
  EXPECT_THROW(body_size("\0\0\0\3"s, kMaxMessageBytes), Error);
  EXPECT_THROW(body_size("GET ", kMaxSignInBytes), Error);
}

TEST(PostgresqlMessagesTest, DamagedMessagesAreReadOrRefused) {
  test::Random random(1);
  const std::vector<std::pair<char, std::string>> samples = {{'B', bind_body()},
                                                             {'P', "s\0SELECT $1\0\0\1\0\0\0\x17"s},
                                                             {'E', "p\0\0\0\0\5"s},
                                                             {'D', "Sname\0"s},
                                                             {'Q', "SELECT 1\0"s}};
  constexpr int kTrials = 5000;
  const auto some = testing::AllOf(testing::Gt(0), testing::Lt(kTrials));
  EXPECT_THAT(count_accepted(kTrials,
                             [&] {
                               const auto& [type, body] = random.pick(samples);
                               parse_message(type, mutated(body, random));
                             }),
              some);
  EXPECT_THAT(
      count_accepted(kTrials, [&] { parse_first_message(mutated("\0\3\0\0user\0ann\0\0"s, random)); }), some);
}

TEST(PostgresqlMessagesTest, DamagedValuesAreReadOrRefused) {
  test::Random random(2);
  const std::vector<std::string> samples = {"\0\2\0\0\x40\0\0\2\0\x0c\x13\x88"s,
                                            "\0\0\0\1\0\0\0\0\0\0\0\x17\0\0\0\1\0\0\0\1\0\0\0\4\0\0\0\7"s,
                                            std::string(16, '\1'),
                                            std::string(8, '\1'),
                                            "{1,\"2\",NULL}",
                                            "-1.50e+3",
                                            "\\x00ff",
                                            "2024-01-31 +01",
                                            "0044-03-15 10:00:00 BC"};
  EXPECT_GT(count_accepted(10'000,
                           [&] {
                             const ScalarType& type = scalar_types()[random.below(scalar_types().size())];
                             decode_parameter(mutated(random.pick(samples), random),
                                              random.percent(30) ? type.array_oid : type.oid,
                                              random.percent(50));
                           }),
            0);
}

TEST(PostgresqlMessagesTest, ANumericKeepsItsDigitsAndScaleInBinary) {
  test::Random random(3);
  const auto digits = [&](int count) {
    std::string text;
    for (; count > 0; --count) {
      text += random.percent(50) ? '0' : static_cast<char>('0' + random.below(10));
    }
    return text;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string whole = random.percent(30) ? "0" : random.pick({"7", "-7"}) + digits(random.below(20));
    const std::string text = random.percent(30) ? whole : whole + '.' + digits(random.between(1, 18));
    std::string bytes;
    put_numeric(bytes, text);
    Reader reader(bytes);
    ASSERT_EQ(read_numeric(reader), text);
  }
}

}  // namespace
}  // namespace cubit::pg
