#include "engine/answer/partition_filter.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"

namespace cubit::engine {
namespace {

using Kind = sql::Expr::Kind;

/// Functions that read back as the same call when written with their bound arguments.
constexpr std::array<std::string_view, 11> kPlainFunctions = {
    "year",      "quarter", "month", "day",         "date_trunc", "substr",
    "substring", "left",    "~~",    "starts_with", "prefix"};

std::string constant_sql(const sql::Expr& expr) {
  Column column(expr.type);
  column.push_back(expr.value);
  const std::string literal =
      column.is_null(0) ? "NULL" : quote_text(std::get<std::string>(sql::to_text(column).value(0)));
  return fmt::format("CAST({} AS {})", literal, expr.type.name());
}

std::optional<std::string> operator_sql(const sql::Expr& expr, std::span<const std::string> operands) {
  switch (expr.kind) {
    case Kind::kCompare:
      return join(operands, ' ' + expr.name + ' ');
    case Kind::kAnd:
      return join(operands, " AND ");
    case Kind::kOr:
      return join(operands, " OR ");
    case Kind::kNot:
      return "NOT " + operands[0];
    case Kind::kIn:
      return fmt::format("{} IN ({})", operands[0], join(operands.subspan(1), ", "));
    case Kind::kIsNull:
      return operands[0] + " IS NULL";
    case Kind::kIsNotNull:
      return operands[0] + " IS NOT NULL";
    case Kind::kCast:
      return fmt::format("{}({} AS {})", expr.name, operands[0], expr.type.name());
    default:
      if (expr.kind == Kind::kCall && std::ranges::count(kPlainFunctions, expr.name) > 0) {
        return fmt::format("{}({})", quote_name(expr.name), join(operands, ", "));
      }
      return std::nullopt;
  }
}

/// SQL that computes exactly `expr`, if it is simple and reads only `columns` of `relation`.
std::optional<std::string> exact_sql(const sql::Expr& expr, int relation,
                                     std::span<const std::string> columns) {
  if (expr.type.id == TypeId::kOther) {
    return std::nullopt;
  }
  if (expr.kind == Kind::kConstant) {
    return constant_sql(expr);
  }
  if (expr.kind == Kind::kColumn) {
    const bool wanted =
        expr.relation == relation &&
        std::ranges::any_of(columns, [&](const std::string& name) { return same_name(name, expr.name); });
    return wanted ? std::optional(quote_name(expr.name)) : std::nullopt;
  }
  std::vector<std::string> operands;
  for (const sql::ExprPtr& argument : expr.arguments) {
    const auto operand = exact_sql(*argument, relation, columns);
    if (!operand) {
      return std::nullopt;
    }
    operands.push_back('(' + *operand + ')');
  }
  return operator_sql(expr, operands);
}

}  // namespace

std::string partition_filter(const sql::Aggregation& aggregation, const Model& model) {
  const auto is_fact = [&](const sql::Relation& relation) {
    return same_name(relation.table, model.tables.front()->name());
  };
  const auto fact = std::ranges::find_if(aggregation.relations, is_fact);
  if (!model.partitioning || std::ranges::count_if(aggregation.relations, is_fact) != 1 || fact->outer) {
    return {};
  }
  std::vector<std::string> conjuncts;
  for (const sql::ExprPtr& filter : aggregation.filters) {
    if (const auto text = exact_sql(*filter, static_cast<int>(fact - aggregation.relations.begin()),
                                    model.partitioning->columns())) {
      conjuncts.push_back('(' + *text + ')');
    }
  }
  return join(conjuncts, " AND ");
}

std::string filtered(const std::string& select, const std::string& condition) {
  return condition.empty() ? select : fmt::format("SELECT * FROM ({}) WHERE {}", select, condition);
}

}  // namespace cubit::engine
