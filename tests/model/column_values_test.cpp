#include "model/text/column_values.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/random.hpp"

namespace cubit {
namespace {

/// A value as a program writes it, sometimes with a letter changed.
std::string nearly_plain_text(test::Random& random) {
  const auto digits = [&](int most) {
    std::string text(random.between(1, most), '0');
    std::ranges::generate(text, [&] { return random.pick({'0', '0', '1', '2', '5', '7', '9', '9'}); });
    return text;
  };
  const std::string date = fmt::format("{:04}-{:02}-{:02}", random.pick({0, 1, 1900, 1969, 2000, 2024, 9999}),
                                       random.below(14), random.pick({0, 1, 12, 28, 29, 30, 31, 32}));
  const std::string clock =
      fmt::format("{:02}:{:02}:{:02}", random.below(25), random.below(61), random.below(61));
  const std::string whole = random.pick({"", "", "-"}) + digits(random.pick({3, 20}));
  std::string text = random.pick<std::string>(
      {whole, whole + random.pick({'.', '.', ','}) + digits(random.pick({3, 20})), date,
       date + random.pick({' ', 'T'}) + clock + (random.percent(50) ? '.' + digits(9) : "") +
           random.pick({"", "", "Z", "+00", "+00:00", "+01:00"}),
       random.pick({"true", "false", "", "NA", "127", "128", "-128", "255", "256", "-0", "-0.0", "5."})});
  if (!text.empty() && random.percent(20)) {
    text[random.below(text.size())] = random.pick({'0', '/', ':', '-', '.', ' ', 'e', '\xFF'});
  }
  return text;
}

TEST(ColumnValuesTest, TheFastWaysGiveWhatParsingOneValueDoes) {
  std::vector<Type> types = {{TypeId::kDecimal, 4, 2},
                             {TypeId::kDecimal, 18, 3},
                             {TypeId::kDecimal, 38, 0},
                             {TypeId::kDecimal, 38, 20}};
  for (auto id = static_cast<int>(TypeId::kBoolean); id <= static_cast<int>(TypeId::kTimestampTz); ++id) {
    if (static_cast<TypeId>(id) != TypeId::kDecimal) {
      types.push_back({static_cast<TypeId>(id)});
    }
  }
  const std::vector<std::optional<TimePattern>> patterns = {
      std::nullopt, std::nullopt, TimePattern("yyyy-dd-MM"), TimePattern("yyyy-MM-dd HH:mm:ss")};
  test::Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string text = nearly_plain_text(random);
    const Spelling spelling{static_cast<DecimalMark>(random.below(4)), random.pick(patterns),
                            random.percent(50)};
    for (const Type type : types) {
      Column values(type);
      const std::string_view view = text;
      const std::optional<Value> fast =
          parse_values({&view, 1}, spelling, values) ? std::nullopt : std::optional(values.value(0));
      const std::optional<Value> plain = parse_value(text, type, spelling);
      ASSERT_TRUE(fast == plain) << text << " as " << type.name();
      if (const double* number = fast ? std::get_if<double>(&*fast) : nullptr) {
        ASSERT_EQ(std::signbit(*number), std::signbit(std::get<double>(*plain))) << text;
      }
    }
  }
}

}  // namespace
}  // namespace cubit
