// Expressions as segments store them. No change here may alter the text of any expression.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.hpp"
#include "sql/expr.hpp"

namespace cubit::sql {
namespace {

/// A value exactly as it lies in memory, so that the text does not depend on how any library prints it.
std::string exact_text(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "null";
        } else if constexpr (std::is_same_v<T, std::string>) {
          return quote_text(held);
        } else if constexpr (std::is_same_v<T, double>) {
          return fmt::format("x{:x}", std::bit_cast<std::uint64_t>(held));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

/// Comparisons and NULL tests see only the instant; a cast or a function may see the clock on the wall.
bool depends_on_time_zone(const Expr& expr) {
  const auto is_zoned = [](const Expr& node) {
    return node.type.id == TypeId::kTimestampTz || node.type.id == TypeId::kOther;
  };
  return (expr.kind == Expr::Kind::kCast || expr.kind == Expr::Kind::kCall) &&
         (is_zoned(expr) ||
          std::ranges::any_of(expr.arguments, [&](const ExprPtr& at) { return is_zoned(*at); }));
}

bool is_commutative(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::kAnd:
    case Expr::Kind::kOr:
      return true;
    case Expr::Kind::kCompare:
      return expr.name.front() == 'i' || expr.name == "=" || expr.name == "<>";
    case Expr::Kind::kCall:
      return (expr.name == "+" || expr.name == "*") && expr.type.is_numeric();
    default:
      return false;
  }
}

/// The unit that a call such as date_trunc('Month', x) names, in lower case; else nothing.
std::string date_unit_of(const Expr& expr) {
  static constexpr std::array<std::string_view, 3> kFunctions = {"date_part", "date_trunc", "date_diff"};
  if (expr.kind != Expr::Kind::kCall || std::ranges::find(kFunctions, expr.name) == kFunctions.end()) {
    return {};
  }
  const auto* unit = std::get_if<std::string>(&expr.arguments.front()->value);
  return unit == nullptr ? "" : lower_case(*unit);
}

/// Whether date_part(unit, x) is the same as unit(x).
bool is_also_a_function(std::string_view unit) {
  static constexpr std::array<std::string_view, 8> kUnits = {"year", "quarter", "month",  "week",
                                                             "day",  "hour",    "minute", "second"};
  return std::ranges::find(kUnits, unit) != kUnits.end();
}

/// The operand of `expr` without casts that make no difference to it.
const Expr& essential(const Expr& expr, const Expr& operand) {
  const bool redundant = expr.kind == Expr::Kind::kCast && expr.type.is_integer() &&
                         operand.type.is_integer() && is_widening_cast(operand);
  return redundant ? essential(expr, *operand.arguments.front()) : operand;
}

}  // namespace

std::string meaning_of(const Expr& expr, std::span<const std::string> relations) {
  if (expr.kind == Expr::Kind::kColumn) {
    return relations[expr.relation] + '.' + quote_name(lower_case(expr.name)) + ':' + type_name(expr);
  }
  if (expr.kind == Expr::Kind::kConstant) {
    return exact_text(expr.value) + ':' + type_name(expr);
  }
  std::vector<std::string> parts;
  parts.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) {
    parts.push_back(meaning_of(essential(expr, *argument), relations));
  }
  std::string name = operator_name(expr);
  if (expr.kind == Expr::Kind::kCompare && name.front() == '>') {
    name.front() = '<';
    std::ranges::reverse(parts);
  } else if (expr.kind == Expr::Kind::kIn) {
    std::sort(parts.begin() + 1, parts.end());
  } else if (is_commutative(expr)) {
    std::ranges::sort(parts);
  } else if (const std::string unit = date_unit_of(expr);
             expr.name == "date_part" && is_also_a_function(unit)) {
    name = quote_name(unit);
    parts.erase(parts.begin());
  } else if (!unit.empty()) {
    parts.front() = quote_text(unit);
  }
  if (depends_on_time_zone(expr)) {
    name += '@' + quote_text(kTimeZone);
  }
  return name + '(' + join(parts, ",") + "):" + type_name(expr);
}

}  // namespace cubit::sql
