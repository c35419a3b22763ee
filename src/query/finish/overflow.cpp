#include "query/finish/overflow.hpp"

#include <cmath>

namespace cubit::query {
namespace {

bool is_finite(Bounds bounds) { return std::isfinite(bounds.least) && std::isfinite(bounds.greatest); }

/// Of `left` and `right` under +, - or *.
Bounds combined(const std::string& operation, Bounds left, Bounds right) {
  if (operation == "+") {
    return {left.least + right.least, left.greatest + right.greatest};
  }
  if (operation == "-") {
    return {left.least - right.greatest, left.greatest - right.least};
  }
  const auto [least, greatest] = std::minmax({left.least * right.least, left.least * right.greatest,
                                              left.greatest * right.least, left.greatest * right.greatest});
  return {least, greatest};
}

/// A zero is left out: dividing by it shows in the sums.
Bounds reciprocal_bounds(const Column& divisors) {
  Bounds bounds;
  for (const double divisor : divisors.values<double>()) {
    if (divisor != 0) {
      bounds.add({1 / divisor, 1 / divisor});
    }
  }
  return bounds.padded();
}

/// Interval arithmetic on the forms that `as_linear` accepts.
class OverflowProof {
 public:
  OverflowProof(const Linear& linear, std::span<const Column> operands, const ScanContext& context)
      : linear_(linear), operands_(operands), context_(context) {}

  bool holds() && {
    bounds(*linear_.expr);
    return holds_;
  }

 private:
  /// Null unless the node is a constant or an operand.
  const Column* values_of(const sql::Expr& node) {
    if (node.kind == sql::Expr::Kind::kConstant) {
      constant_ = Column(node.type);
      constant_.push_back(node.value);
      return &constant_;
    }
    const auto found = std::ranges::find(linear_.operands, &node, &CellExpr::expr);
    return found == linear_.operands.end() ? nullptr : &operands_[found - linear_.operands.begin()];
  }

  Bounds bounds(const sql::Expr& node) {
    if (const Column* values = values_of(node)) {
      return bounds_of(*values);
    }
    for (const Linear::Variable& variable : linear_.variables) {
      if (std::ranges::count(variable.nodes, &node) > 0) {
        return context_.bounds_of(variable.nulls);
      }
    }
    return node.kind == sql::Expr::Kind::kCall && node.name != "coalesce" ? of_arithmetic(node)
                                                                          : of_any_argument(node);
  }

  /// For a cast, COALESCE or CASE, which give the value of an argument.
  Bounds of_any_argument(const sql::Expr& node) {
    Bounds all;
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
      const bool is_condition =
          node.kind == sql::Expr::Kind::kCase && i % 2 == 0 && i + 1 < node.arguments.size();
      all.add(is_condition ? Bounds() : bounds(*node.arguments[i]));
    }
    return all;
  }

  Bounds of_arithmetic(const sql::Expr& node) {
    const bool divides = node.name == "/";
    const sql::Expr& last = *node.arguments.back();
    const Bounds left = node.arguments.size() == 1 ? Bounds{0, 0} : bounds(*node.arguments.front());
    const Bounds right = divides ? reciprocal_bounds(*values_of(last)) : bounds(last);
    if (left.empty() || right.empty()) {
      return {};
    }
    const Bounds result = combined(node.name, left, right).padded();
    const Bounds allowed = bounds_of(node.type);
    holds_ &= is_finite(left) && is_finite(right) && result.least >= allowed.least &&
              result.greatest <= allowed.greatest;
    return result;
  }

  const Linear& linear_;
  std::span<const Column> operands_;
  const ScanContext& context_;
  Column constant_;
  bool holds_ = true;
};

}  // namespace

bool cannot_overflow(const Linear& linear, std::span<const Column> operands, const ScanContext& context) {
  return OverflowProof(linear, operands, context).holds();
}

}  // namespace cubit::query
