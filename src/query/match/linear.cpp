#include "query/match/linear.hpp"

namespace cubit::query {
namespace {

using Kind = sql::Expr::Kind;

enum class Degree { kConstant, kLinear, kOther };

/// A FLOAT is rounded to seven digits in each row, which no sum shows.
bool is_precise(Type type) { return type.is_numeric() && type.id != TypeId::kFloat; }

class LinearProof {
 public:
  LinearProof(const sql::Expr& expr, const Resolver& resolver, const FindVariable& find_variable)
      : resolver_(resolver), find_variable_(find_variable), linear_{&expr} {}

  std::optional<Linear> run() && {
    const auto is_float = [](const Linear::Variable& variable) {
      return variable.nodes.front()->type.layout() == Layout::kDouble;
    };
    // The sums of two floating-point columns may cancel where their rows do not.
    if (degree(*linear_.expr) != Degree::kLinear ||
        (linear_.variables.size() > 1 && std::ranges::any_of(linear_.variables, is_float))) {
      return std::nullopt;
    }
    return std::move(linear_);
  }

 private:
  bool take_variable(const sql::Expr& node) {
    std::optional<Linear::Variable> found = is_precise(node.type) ? find_variable_(node) : std::nullopt;
    if (!found) {
      return false;
    }
    const auto known = std::ranges::find(linear_.variables, found->nulls, &Linear::Variable::nulls);
    auto& nodes =
        (known != linear_.variables.end() ? *known : linear_.variables.emplace_back(std::move(*found))).nodes;
    if (std::ranges::count(nodes, &node) == 0) {
      nodes.push_back(&node);
    }
    return true;
  }

  bool take_operand(const sql::Expr& node) {
    std::optional<CellExpr> operand =
        node.type.id == TypeId::kOther ? std::nullopt : resolver_.try_resolve(node);
    if (operand && node.kind != Kind::kConstant) {
      linear_.operands.push_back(std::move(*operand));
    }
    return operand.has_value();
  }

  /// A condition may ask whether a variable is NULL, as rows with and without a value are summed apart.
  bool take_condition(const sql::Expr& test) {
    if (take_operand(test)) {
      return true;
    }
    if (test.kind == Kind::kAnd || test.kind == Kind::kOr || test.kind == Kind::kNot) {
      return std::ranges::all_of(test.arguments,
                                 [&](const sql::ExprPtr& part) { return take_condition(*part); });
    }
    return (test.kind == Kind::kIsNull || test.kind == Kind::kIsNotNull) &&
           take_variable(*test.arguments.front());
  }

  static bool keeps_sums(const sql::Expr& node) {
    switch (node.kind) {
      case Kind::kCast:
        return sql::is_lossless_cast(node) ||
               (node.type.id == TypeId::kDouble && node.arguments.front()->type.is_numeric());
      case Kind::kCall:
        return node.name == "+" || node.name == "-" || node.name == "*" || node.name == "coalesce" ||
               (node.name == "/" && node.type.id == TypeId::kDouble);
      default:
        return node.kind == Kind::kCase;
    }
  }

  Degree degree(const sql::Expr& node) {
    if (take_operand(node)) {
      return Degree::kConstant;
    }
    if (take_variable(node)) {
      return Degree::kLinear;
    }
    if (!is_precise(node.type) || !keeps_sums(node)) {
      return Degree::kOther;
    }
    std::size_t linear_arguments = 0;
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
      if (node.kind == Kind::kCase && i % 2 == 0 && i + 1 < node.arguments.size()) {
        if (!take_condition(*node.arguments[i])) {
          return Degree::kOther;
        }
        continue;
      }
      const Degree argument = degree(*node.arguments[i]);
      if (argument == Degree::kOther || (argument == Degree::kLinear && node.name == "/" && i == 1)) {
        return Degree::kOther;
      }
      linear_arguments += argument == Degree::kLinear ? 1 : 0;
    }
    return node.name == "*" && linear_arguments > 1 ? Degree::kOther : Degree::kLinear;
  }

  const Resolver& resolver_;
  const FindVariable& find_variable_;
  Linear linear_;
};

}  // namespace

std::optional<Linear> as_linear(const sql::Expr& expr, const Resolver& resolver,
                                const FindVariable& find_variable) {
  return LinearProof(expr, resolver, find_variable).run();
}

}  // namespace cubit::query
