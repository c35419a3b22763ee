// Expressions as SQL for people to read.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "sql/expr.hpp"
#include "sql/result.hpp"

namespace cubit::sql {
namespace {

bool is_word(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

std::string readable_name(const std::string& name) { return is_word(name) ? name : quote_name(name); }

std::string describe_constant(const Expr& expr) {
  if (expr.is_null()) {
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
  if (expr.kind != Expr::Kind::kCall) {
    return expr.kind == Expr::Kind::kCast || expr.kind == Expr::Kind::kCase ? "" : operator_name(expr);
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
    const bool binds_tighter = (expr.kind == Expr::Kind::kAnd || expr.kind == Expr::Kind::kOr) &&
                               operand.kind != Expr::Kind::kAnd && operand.kind != Expr::Kind::kOr;
    if (!operand.arguments.empty() && !infix_of(operand).empty() && !binds_tighter) {
      parts[index] = '(' + parts[index] + ')';
    }
  }
  if (expr.kind == Expr::Kind::kIn) {
    return fmt::format("{} IN ({})", parts.front(), join(std::span(parts).subspan(1), ", "));
  }
  if (expr.kind == Expr::Kind::kIsNull || expr.kind == Expr::Kind::kIsNotNull) {
    return parts.front() + ' ' + infix;
  }
  return parts.size() == 1 ? infix + ' ' + parts.front() : join(parts, ' ' + infix + ' ');
}

}  // namespace

std::string describe(const Expr& expr, std::span<const std::string> relations, const Respelling& respell) {
  if (std::optional<std::string> text = respell ? respell(expr) : std::nullopt) {
    return std::move(*text);
  }
  if (expr.kind == Expr::Kind::kColumn) {
    const std::string& relation = relations[expr.relation];
    return (relation.empty() ? "" : readable_name(relation) + '.') + readable_name(expr.name);
  }
  if (expr.kind == Expr::Kind::kConstant) {
    return describe_constant(expr);
  }
  std::vector<std::string> parts;
  parts.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) {
    parts.push_back(describe(*argument, relations, respell));
  }
  if (expr.kind == Expr::Kind::kCast) {
    return fmt::format("{}({} AS {})", expr.name == "cast" ? "CAST" : "TRY_CAST", parts.front(),
                       type_name(expr));
  }
  if (expr.kind == Expr::Kind::kCase) {
    return describe_case(parts);
  }
  const std::string infix = infix_of(expr);
  return infix.empty() ? expr.name + '(' + join(parts, ", ") + ')'
                       : describe_operator(expr, infix, std::move(parts));
}

}  // namespace cubit::sql
