#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace cubit::test {

/// Matches a function that throws a UserError with this code, and with `text` in its message:
///   EXPECT_THAT([&] { home.build("sales"); }, fails_with(ErrorCode::kDuplicateKey, "'Oslo'"));
inline auto fails_with(ErrorCode code, const std::string& text = {}) {
  return testing::Throws<UserError>(testing::AllOf(
      testing::ResultOf([](const UserError& error) { return name_of(error.code()); }, name_of(code)),
      testing::Property(&UserError::what, testing::HasSubstr(text))));
}

}  // namespace cubit::test
