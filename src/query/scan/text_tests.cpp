#include "query/scan/text_tests.hpp"

namespace cubit::query {
namespace {

std::string_view longest_piece(std::string_view pattern) {
  std::string_view longest;
  while (!pattern.empty()) {
    const std::string_view piece = pattern.substr(0, pattern.find_first_of("%_"));
    longest = piece.size() > longest.size() ? piece : longest;
    pattern.remove_prefix(std::min(piece.size() + 1, pattern.size()));
  }
  return longest;
}

TextTest test_of_like(std::string_view pattern, bool negated) {
  using enum TextTest::Form;
  const std::string piece(longest_piece(pattern));
  return {pattern == piece + '%'         ? kPrefix
          : pattern == '%' + piece + '%' ? kAnywhere
                                         : kMore,
          piece, negated};
}

}  // namespace

std::optional<TextTest> text_test_of(const sql::Expr& call) {
  using enum TextTest::Form;
  if (call.arguments.size() != 2 || call.arguments[1]->kind != sql::Expr::Kind::kConstant ||
      call.arguments[0]->type.id != TypeId::kVarchar || call.arguments[1]->type.id != TypeId::kVarchar) {
    return std::nullopt;
  }
  const auto* text = std::get_if<std::string>(&call.arguments[1]->value);
  if (text == nullptr) {
    return std::nullopt;
  }
  std::optional<TextTest> test;
  if (call.name == "prefix" || call.name == "starts_with" || call.name == "^@") {
    test = {kPrefix, *text};
  } else if (call.name == "contains") {
    test = {kAnywhere, *text};
  } else if (call.name == "suffix" || call.name == "ends_with") {
    test = {kMore, *text};
  } else if (call.name == "~~" || call.name == "!~~") {
    test = test_of_like(*text, call.name == "!~~");
  }
  return test && (test->form == kPrefix || !test->piece.empty()) ? test : std::nullopt;
}

}  // namespace cubit::query
