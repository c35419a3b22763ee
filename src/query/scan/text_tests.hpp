#pragma once

#include <optional>
#include <string>

#include "sql/expr.hpp"

namespace cubit::query {

/// A call that can hold only for strings, its first argument, that have a certain piece of text.
struct TextTest {
  enum class Form {
    kPrefix,    ///< It holds just if the string starts with the piece.
    kAnywhere,  ///< It holds just if the string contains it.
    kMore,      ///< It asks for more than that.
  };

  Form form;
  std::string piece;     ///< Empty only as a prefix.
  bool negated = false;  ///< Whether the call gives the opposite, as NOT LIKE does.
};

std::optional<TextTest> text_test_of(const sql::Expr& call);

}  // namespace cubit::query
