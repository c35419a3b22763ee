#include "server/number_type.hpp"

#include <gtest/gtest.h>

#include <string>

namespace cubit::server {
namespace {

TEST(NumberTypeTest, LeadingZerosDoNotCostANumberItsDigits) {
  const std::string digits(38, '7');
  EXPECT_EQ(number_type_for("0." + digits), (Type{TypeId::kDecimal, 38, 38}));
  EXPECT_EQ(number_type_for("-00" + digits), (Type{TypeId::kDecimal, 38, 0}));
  EXPECT_EQ(number_type_for("1." + digits), Type{TypeId::kDouble});
  EXPECT_EQ(number_type_for("0.5"), (Type{TypeId::kDecimal, 2, 1}));
}

}  // namespace
}  // namespace cubit::server
