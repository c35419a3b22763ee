#include "sql/expr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <limits>

#include "base/text.hpp"
#include "sql/respelling.hpp"
#include "sql/result.hpp"

namespace cubit::sql {
namespace {

using Kind = Expr::Kind;

std::string type_name(const Expr& expr) {
  return expr.type.id == TypeId::kOther ? expr.other_type : expr.type.name();
}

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
  return (expr.kind == Kind::kCast || expr.kind == Kind::kCall) &&
         (is_zoned(expr) ||
          std::ranges::any_of(expr.arguments, [&](const ExprPtr& at) { return is_zoned(*at); }));
}

bool is_commutative(const Expr& expr) {
  switch (expr.kind) {
    case Kind::kAnd:
    case Kind::kOr:
      return true;
    case Kind::kCompare:
      return expr.name.front() == 'i' || expr.name == "=" || expr.name == "<>";
    case Kind::kCall:
      return (expr.name == "+" || expr.name == "*") && expr.type.is_numeric();
    default:
      return false;
  }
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

/// The unit that a call such as date_trunc('Month', x) names, in lower case; else nothing.
std::string date_unit_of(const Expr& expr) {
  static constexpr std::array<std::string_view, 3> kFunctions = {"date_part", "date_trunc", "date_diff"};
  if (expr.kind != Kind::kCall || std::ranges::find(kFunctions, expr.name) == kFunctions.end()) {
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
  const bool redundant = expr.kind == Kind::kCast && expr.type.is_integer() && operand.type.is_integer() &&
                         is_widening_cast(operand);
  return redundant ? essential(expr, *operand.arguments.front()) : operand;
}

/// The most digits before the point that a value of an integer or DECIMAL type can have.
int whole_digits(Type type) {
  static constexpr std::array kOfIntegers = {3, 5, 10, 19, 39, 3, 5, 10, 20};
  return type.is_integer() ? kOfIntegers.at(static_cast<int>(type.id) - static_cast<int>(TypeId::kTinyInt))
                           : type.precision - type.scale;
}

bool is_word(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

std::string readable_name(const std::string& name) { return is_word(name) ? name : quote_name(name); }

std::string describe_constant(const Expr& expr) {
  if (std::holds_alternative<std::monostate>(expr.value)) {
    return "NULL";
  }
  Column column(expr.type);
  column.push_back(expr.value);
  std::string text = std::get<std::string>(to_text(column).value(0));
  if (expr.type.is_numeric() || expr.type.id == TypeId::kBoolean) {
    return text;
  }
  return expr.type.id == TypeId::kVarchar ? quote_text(text) : type_name(expr) + ' ' + quote_text(text);
}

/// The SQL for an operator that DuckDB binds as a function, or nothing for an ordinary function.
std::string infix_of(const Expr& expr) {
  if (expr.kind != Kind::kCall) {
    return expr.kind == Kind::kCast || expr.kind == Kind::kCase ? "" : operator_name(expr);
  }
  for (const auto& [symbol, words] :
       {std::pair{"~~", "LIKE"}, {"!~~", "NOT LIKE"}, {"~~*", "ILIKE"}, {"!~~*", "NOT ILIKE"}}) {
    if (expr.name == symbol) {
      return words;
    }
  }
  return is_word(expr.name) || expr.name.find('(') != std::string::npos ? "" : expr.name;
}

std::string describe_case(std::span<const std::string> parts) {
  std::string text = "CASE";
  for (; parts.size() > 1; parts = parts.subspan(2)) {
    text += fmt::format(" WHEN {} THEN {}", parts[0], parts[1]);
  }
  return fmt::format("{} ELSE {} END", text, parts.front());
}

std::string describe_operator(const Expr& expr, const std::string& infix, std::vector<std::string> parts) {
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Expr& operand = *expr.arguments[index];
    const bool binds_tighter = (expr.kind == Kind::kAnd || expr.kind == Kind::kOr) &&
                               operand.kind != Kind::kAnd && operand.kind != Kind::kOr;
    if (!operand.arguments.empty() && !infix_of(operand).empty() && !binds_tighter) {
      parts[index] = '(' + parts[index] + ')';
    }
  }
  if (expr.kind == Kind::kIn) {
    return fmt::format("{} IN ({})", parts.front(), join(std::span(parts).subspan(1), ", "));
  }
  if (expr.kind == Kind::kIsNull || expr.kind == Kind::kIsNotNull) {
    return parts.front() + ' ' + infix;
  }
  return parts.size() == 1 ? infix + ' ' + parts.front() : join(parts, ' ' + infix + ' ');
}

}  // namespace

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

std::string meaning_of(const Expr& expr, std::span<const std::string> relations) {
  if (expr.kind == Kind::kColumn) {
    return relations[expr.relation] + '.' + quote_name(lower_case(expr.name)) + ':' + type_name(expr);
  }
  if (expr.kind == Kind::kConstant) {
    return exact_text(expr.value) + ':' + type_name(expr);
  }
  std::vector<std::string> parts;
  parts.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) {
    parts.push_back(meaning_of(essential(expr, *argument), relations));
  }
  std::string name = operator_name(expr);
  if (expr.kind == Kind::kCompare && name.front() == '>') {
    name.front() = '<';
    std::ranges::reverse(parts);
  } else if (expr.kind == Kind::kIn) {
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

std::string describe(const Expr& expr, std::span<const std::string> relations) {
  return describe(expr, relations, {});
}

std::string describe(const Expr& expr, std::span<const std::string> relations, const Respelling& respell) {
  if (std::optional<std::string> text = respell ? respell(expr) : std::nullopt) {
    return std::move(*text);
  }
  if (expr.kind == Kind::kColumn) {
    const std::string& relation = relations[expr.relation];
    return (relation.empty() ? "" : readable_name(relation) + '.') + readable_name(expr.name);
  }
  if (expr.kind == Kind::kConstant) {
    return describe_constant(expr);
  }
  std::vector<std::string> parts;
  parts.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) {
    parts.push_back(describe(*argument, relations, respell));
  }
  if (expr.kind == Kind::kCast) {
    return fmt::format("{}({} AS {})", expr.name == "cast" ? "CAST" : "TRY_CAST", parts.front(),
                       type_name(expr));
  }
  if (expr.kind == Kind::kCase) {
    return describe_case(parts);
  }
  const std::string infix = infix_of(expr);
  return infix.empty() ? expr.name + '(' + join(parts, ", ") + ')'
                       : describe_operator(expr, infix, std::move(parts));
}

}  // namespace cubit::sql
