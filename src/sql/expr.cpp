#include "sql/expr.hpp"

#include <array>
#include <limits>

#include "base/text.hpp"

namespace cubit::sql {
namespace {

using Kind = Expr::Kind;

/// The most digits before the point that a value of an integer or DECIMAL type can have.
int whole_digits(Type type) {
  static constexpr std::array kOfIntegers = {3, 5, 10, 19, 39, 3, 5, 10, 20};
  return type.is_integer() ? kOfIntegers.at(static_cast<int>(type.id) - static_cast<int>(TypeId::kTinyInt))
                           : type.precision - type.scale;
}

}  // namespace

std::string type_name(const Expr& expr) {
  return expr.type.id == TypeId::kOther ? expr.other_type : expr.type.name();
}

std::string operator_name(const Expr& expr) {
  switch (expr.kind) {
    case Kind::kAnd:
      return "AND";
    case Kind::kOr:
      return "OR";
    case Kind::kNot:
      return "NOT";
    case Kind::kIn:
      return "IN";
    case Kind::kIsNull:
      return "IS NULL";
    case Kind::kIsNotNull:
      return "IS NOT NULL";
    case Kind::kCase:
      return "CASE";
    case Kind::kCall:
      return quote_name(expr.name);
    default:
      return expr.name;
  }
}

bool is_widening_cast(const Expr& expr) {
  if (expr.kind != Kind::kCast) {
    return false;
  }
  const Type from = expr.arguments.front()->type;
  if (!from.is_integer() || !expr.type.is_integer()) {
    return from.id == TypeId::kFloat && expr.type.id == TypeId::kDouble;
  }
  return from.bits() < expr.type.bits() && (expr.type.is_signed() || !from.is_signed());
}

bool is_lossless_cast(const Expr& expr) {
  if (expr.kind != Kind::kCast) {
    return false;
  }
  const Type from = expr.arguments.front()->type;
  const Type to = expr.type;
  if (to.id == TypeId::kDecimal && (from.is_integer() || from.id == TypeId::kDecimal)) {
    return to.scale >= from.scale && whole_digits(to) >= whole_digits(from);
  }
  if (from.is_integer() && to.layout() == Layout::kDouble) {
    return whole_digits(from) <= (to.id == TypeId::kFloat ? std::numeric_limits<float>::digits10
                                                          : std::numeric_limits<double>::digits10);
  }
  return from == to ? from.is_numeric() : is_widening_cast(expr);
}

}  // namespace cubit::sql
