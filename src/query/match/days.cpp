#include "query/match/days.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cubit::query {
namespace {

bool is_timestamp_column(const sql::Expr& expr) {
  return expr.kind == sql::Expr::Kind::kColumn &&
         (expr.type.id == TypeId::kTimestamp || expr.type.id == TypeId::kTimestampTz);
}

bool is_midnight(const sql::Expr& expr) {
  constexpr std::int64_t kMicrosecondsInADay = 86'400'000'000;
  const auto* time = std::get_if<std::int64_t>(&expr.value);
  return expr.kind == sql::Expr::Kind::kConstant && time != nullptr && *time % kMicrosecondsInADay == 0;
}

bool is_part_of_a_date(std::string_view name) {
  static constexpr std::array<std::string_view, 14> kParts = {
      "year", "quarter", "month",      "week",      "day",       "dow",     "isodow",
      "doy",  "isoyear", "dayofmonth", "dayofweek", "dayofyear", "dayname", "monthname"};
  return std::ranges::count(kParts, lower_case(name)) > 0;
}

bool shows_only_the_date(std::string_view pattern) {
  for (std::size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%', at + 2)) {
    if (pattern.find_first_of("YymdbBaAjGV", at) != at + 1) {
      return false;
    }
  }
  return true;
}

bool is_text_that(const sql::Expr& expr, bool (*holds)(std::string_view)) {
  const auto* text = std::get_if<std::string>(&expr.value);
  return expr.kind == sql::Expr::Kind::kConstant && text != nullptr && holds(*text);
}

/// `place` is that of the column among the node's operands.
bool ignores_time_of_day(const sql::Expr& node, std::size_t place) {
  using Kind = sql::Expr::Kind;
  if (node.arguments.size() == 1) {
    return node.kind == Kind::kCast ? node.type.id == TypeId::kDate
                                    : node.kind == Kind::kCall && is_part_of_a_date(node.name);
  }
  const sql::Expr& other = *node.arguments[1 - place];
  if (node.kind == Kind::kCompare) {
    return is_midnight(other) &&
           (place == 0 ? node.name == ">=" || node.name == "<" : node.name == "<=" || node.name == ">");
  }
  return node.kind == Kind::kCall &&
         (node.name == "date_trunc" || node.name == "date_part"
              ? is_text_that(other, is_part_of_a_date)
              : node.name == "strftime" && is_text_that(other, shows_only_the_date));
}

}  // namespace

sql::ExprPtr column_read_by_day(const sql::Expr& node) {
  for (std::size_t place = 0; place < node.arguments.size() && node.arguments.size() <= 2; ++place) {
    if (is_timestamp_column(*node.arguments[place]) && ignores_time_of_day(node, place)) {
      return node.arguments[place];
    }
  }
  return nullptr;
}

sql::ExprPtr start_of_day(const sql::ExprPtr& column) {
  const auto cast = [](const sql::ExprPtr& operand, Type type) {
    return std::make_shared<const sql::Expr>(
        sql::Expr{.kind = sql::Expr::Kind::kCast, .type = type, .name = "cast", .arguments = {operand}});
  };
  return cast(cast(column, {TypeId::kDate}), column->type);
}

}  // namespace cubit::query
