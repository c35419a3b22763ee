#include "sql/implied_tests.hpp"

#include <algorithm>

namespace cubit::sql {
namespace {

/// Whether it compares columns and constants as they are, which cannot fail.
bool is_plain_test(const Expr& expr) {
  return (expr.kind == Expr::Kind::kCompare || expr.kind == Expr::Kind::kIn) &&
         std::ranges::all_of(expr.arguments, [](const ExprPtr& side) {
           return side->relation >= 0 ||
                  (side->kind == Expr::Kind::kConstant && side->type.id != TypeId::kOther &&
                   side->type.layout() != Layout::kDouble);
         });
}

bool same_test(const Expr& left, const Expr& right) {
  // A column has one node, wherever it is read.
  const auto same = [](const ExprPtr& one, const ExprPtr& other) {
    return one == other || (one->kind == Expr::Kind::kConstant && other->kind == Expr::Kind::kConstant &&
                            one->type == other->type && one->value == other->value);
  };
  return left.kind == right.kind && left.name == right.name &&
         (left.name == "=" && left.kind == Expr::Kind::kCompare
              ? std::ranges::is_permutation(left.arguments, right.arguments, same)
              : std::ranges::equal(left.arguments, right.arguments, same));
}

std::vector<ExprPtr> tests_of_part(const ExprPtr& part) {
  return is_plain_test(*part) ? std::vector{part} : implied_tests(*part);
}

}  // namespace

std::vector<ExprPtr> implied_tests(const Expr& condition) {
  if (condition.kind != Expr::Kind::kAnd && condition.kind != Expr::Kind::kOr) {
    return {};
  }
  std::vector<ExprPtr> tests = tests_of_part(condition.arguments.front());
  for (const ExprPtr& part : std::span(condition.arguments).subspan(1)) {
    const std::vector<ExprPtr> others = tests_of_part(part);
    if (condition.kind == Expr::Kind::kAnd) {
      tests.insert(tests.end(), others.begin(), others.end());
      continue;
    }
    std::erase_if(tests, [&](const ExprPtr& test) {
      return std::ranges::none_of(others, [&](const ExprPtr& other) { return same_test(*test, *other); });
    });
  }
  return tests;
}

}  // namespace cubit::sql
