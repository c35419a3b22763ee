#include "sql/kylin/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "sql/kylin/time_units.hpp"

namespace cubit::sql::kylin {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::FunctionExpression;
using duckdb::LogicalTypeId;
using duckdb::ParsedExpression;
using Arguments = duckdb::vector<ParsedPtr>;

/// A call of Kylin's, in DuckDB's terms. They are expanded here, and not by the catalog, where they would
/// also change cubit's own SQL.
struct Macro {
  std::string_view name;
  std::size_t arguments;
  const char* body;
};

constexpr auto kMacros = std::to_array<Macro>({
    {"curdate", 0, "current_date"},
    {"curtime", 0, "localtime"},
    {"dayofweek", 1, "dayofweek($1) + 1"},
    {"insert", 4, "substring($1, 1, $2 - 1) || $4 || substring($1, $2 + $3)"},
    {"locate", 2, "instr($2, $1)"},
    {"locate", 3, "coalesce(nullif(instr(substring($2, $3), $1), 0) + $3 - 1, instr($2, $1) * $3 * 0)"},
    {"now", 0, "localtimestamp"},
    {"overlay", 3, "substring($1, 1, $3 - 1) || $2 || substring($1, $3 + length($2))"},
    {"overlay", 4, "substring($1, 1, $3 - 1) || $2 || substring($1, $3 + $4)"},
    {"rand", 0, "random()"},
    {"rand_integer", 1, "CAST(floor(random() * $1) AS INTEGER)"},
    {"space", 1, "repeat(' ', $1)"},
    {"truncate", 1, "trunc($1)"},
    {"truncate", 2, "trunc($1, $2)"},
    {"version", 0, "'3.1.3'"},
});

void substitute(ParsedPtr& body, const Arguments& arguments) {
  if (body->GetExpressionClass() == ExpressionClass::PARAMETER) {
    body = arguments.at(std::stoul(body->Cast<duckdb::ParameterExpression>().identifier) - 1)->Copy();
    return;
  }
  body->SetQueryLocation({});
  duckdb::ParsedExpressionIterator::EnumerateChildren(
      *body, [&](ParsedPtr& child) { substitute(child, arguments); });
}

/// `body`, with `arguments` for its $1, $2, ...
ParsedPtr expand(const std::string& body, const Arguments& arguments) {
  ParsedPtr expanded = std::move(duckdb::Parser::ParseExpressionList(body).front());
  substitute(expanded, arguments);
  return expanded;
}

template <class... Children>
ParsedPtr call(const std::string& name, Children... children) {
  Arguments arguments;
  (arguments.push_back(std::move(children)), ...);
  return duckdb::make_uniq<FunctionExpression>(name, std::move(arguments));
}

template <class... Children>
ParsedPtr operation(const std::string& name, Children... children) {
  ParsedPtr parsed = call(name, std::move(children)...);
  parsed->Cast<FunctionExpression>().is_operator = true;
  return parsed;
}

void wrap(ParsedPtr& expression, const std::string& function) {
  expression = call(function, std::move(expression));
}

FunctionExpression* as_call(ParsedExpression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::FUNCTION ? &expression.Cast<FunctionExpression>()
                                                                      : nullptr;
}

const duckdb::Value* as_constant(const ParsedExpression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::CONSTANT
             ? &expression.Cast<duckdb::ConstantExpression>().value
             : nullptr;
}

std::optional<std::string> as_text(const ParsedExpression& expression) {
  const duckdb::Value* value = as_constant(expression);
  return value != nullptr && value->type().id() == LogicalTypeId::VARCHAR && !value->IsNull()
             ? std::optional(duckdb::StringValue::Get(*value))
             : std::nullopt;
}

bool is_number(const ParsedExpression& expression) {
  return as_constant(expression) != nullptr && as_constant(expression)->type().IsNumeric();
}

/// Whether it is an interval of days or longer units, or a multiple of one.
bool is_whole_days(ParsedExpression& expression) {
  const FunctionExpression* function = as_call(expression);
  if (function == nullptr) {
    return false;
  }
  if (function->function_name == "*" || (function->function_name == "-" && function->children.size() == 1)) {
    return std::ranges::any_of(function->children,
                               [](const ParsedPtr& child) { return is_whole_days(*child); });
  }
  return is_at_least(unit_of_interval_function(function->function_name), "day");
}

// Each of these gives what is to take a node's place, or null if the node, perhaps changed, stays.

ParsedPtr rewrite_operator(const std::string& name, ParsedPtr& left, ParsedPtr& right) {
  if (name == "/") {
    return call("kylin_divide", std::move(left), std::move(right));
  }
  if (name == "+" && is_whole_days(*left) && !is_whole_days(*right)) {
    std::swap(left, right);
  }
  if ((name == "+" || name == "-") && is_whole_days(*right)) {
    return call("kylin_add_days", std::move(left),
                name == "+" ? std::move(right) : operation("-", std::move(right)));
  }
  return nullptr;
}

ParsedPtr timestamp_add(std::string_view unit, const Arguments& arguments) {
  return expand(fmt::format(fmt::runtime(is_at_least(unit, "day")
                                             ? "kylin_add_days($3, {}(CAST(kylin_whole($2) AS INTEGER)))"
                                             : "kylin_time($3) + {}(CAST(kylin_whole($2) AS BIGINT))"),
                            interval_function(unit)),
                arguments);
}

ParsedPtr timestamp_difference(std::string_view unit, const Arguments& arguments) {
  return expand(fmt::format("CAST(date_sub($1, kylin_time($2), kylin_time($3)) AS {})",
                            is_at_least(unit, "minute") ? "INTEGER" : "BIGINT"),
                arguments);
}

/// NULL if any part is.
ParsedPtr concatenation(Arguments& parts) {
  ParsedPtr joined = std::move(parts.front());
  for (std::size_t index = 1; index < parts.size(); ++index) {
    joined = operation("||", std::move(joined), std::move(parts[index]));
  }
  return joined;
}

ParsedPtr rewrite_call(FunctionExpression& function) {
  constexpr std::size_t kMaxConcatenated = 256;  // The binder refuses deeper trees than 1,000.
  const std::string& name = function.function_name;
  Arguments& arguments = function.children;
  const std::size_t count = arguments.size();
  const std::string first_text = count == 0 ? "" : lower_case(as_text(*arguments[0]).value_or(""));
  order_nulls(function.order_bys->orders);
  if (function.is_operator) {
    return count == 2 ? rewrite_operator(name, arguments[0], arguments[1]) : nullptr;
  }
  if (name == "concat" && count > kMaxConcatenated) {
    throw duckdb::ParserException("CONCAT takes at most %d arguments.", kMaxConcatenated);
  }
  if (name == "concat" && count > 1) {
    return concatenation(arguments);
  }
  if (name == "date_part" && count == 2 && (first_text == "dow" || first_text == "dayofweek")) {
    return expand("dayofweek($2) + 1", arguments);
  }
  if ((name == "timestampadd" || name == "timestampdiff") && count == 3 && !time_unit(first_text).empty()) {
    return (name == "timestampadd" ? timestamp_add : timestamp_difference)(first_text, arguments);
  }
  if (name == "percentile") {
    function.function_name = "percentile_approx";
  } else if (name == "kylin_char") {
    function.schema = DEFAULT_SCHEMA;  // Tells it from a user's RPAD: see `is_padded`.
    function.function_name = "rpad";
    arguments.push_back(duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(" ")));
  }
  const auto* const macro = std::ranges::find_if(
      kMacros, [&](const Macro& one) { return one.name == name && one.arguments == count; });
  if (macro == kMacros.end()) {
    return nullptr;
  }
  // Some bodies use an argument twice, so that each level of nesting doubles the size.
  constexpr std::size_t kMaxExpandedBytes = 1 << 18;
  ParsedPtr expanded = expand(macro->body, arguments);
  if (expanded->ToString().size() > kMaxExpandedBytes) {
    throw duckdb::ParserException("Calls of %s are nested too deeply. Name the inner ones in a subquery.",
                                  upper_case(name));
  }
  return expanded;
}

/// A cast to an integer drops the fraction, and gives an interval's number of units.
void rewrite_cast(duckdb::CastExpression& cast) {
  if (!cast.cast_type.IsIntegral() || cast.try_cast) {
    return;
  }
  FunctionExpression* function = as_call(*cast.child);
  const bool is_interval = function != nullptr && function->children.size() == 1 &&
                           !unit_of_interval_function(function->function_name).empty();
  cast.child = call("kylin_whole", std::move(is_interval ? function->children[0] : cast.child));
}

bool is_padded(ParsedExpression& expression) {
  const FunctionExpression* function = as_call(expression);
  return function != nullptr && function->function_name == "rpad" && function->schema == DEFAULT_SCHEMA;
}

/// Text that is compared with a number is read as one, and the blanks of a CHAR(n) do not count.
void rewrite_comparison(ParsedExpression& comparison) {
  bool has_number = false;
  bool has_padding = false;
  duckdb::ParsedExpressionIterator::EnumerateChildren(comparison, [&](ParsedPtr& operand) {
    has_number = has_number || is_number(*operand);
    has_padding = has_padding || is_padded(*operand);
  });
  duckdb::ParsedExpressionIterator::EnumerateChildren(comparison, [&](ParsedPtr& operand) {
    if (has_padding && (is_padded(*operand) || as_text(*operand))) {
      wrap(operand, "rtrim");
    }
    if (has_number && as_constant(*operand) == nullptr) {
      wrap(operand, "kylin_number");
    }
  });
}

/// The truth of a comparison of two literals of one type.
std::optional<bool> constant_truth(const ParsedExpression& condition) {
  if (condition.GetExpressionClass() != ExpressionClass::COMPARISON) {
    return std::nullopt;
  }
  const auto& comparison = condition.Cast<duckdb::ComparisonExpression>();
  const duckdb::Value* left = as_constant(*comparison.left);
  const duckdb::Value* right = as_constant(*comparison.right);
  if (left == nullptr || right == nullptr || left->type() != right->type() || left->IsNull()) {
    return std::nullopt;
  }
  switch (condition.GetExpressionType()) {
    case ExpressionType::COMPARE_EQUAL:
      return *left == *right;
    case ExpressionType::COMPARE_NOTEQUAL:
      return *left != *right;
    case ExpressionType::COMPARE_LESSTHAN:
      return *left < *right;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return *left <= *right;
    case ExpressionType::COMPARE_GREATERTHAN:
      return *left > *right;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return *left >= *right;
    default:
      return std::nullopt;
  }
}

/// Where constant conditions choose the branch, the others need not have its type.
ParsedPtr rewrite_case(duckdb::CaseExpression& choice) {
  std::size_t chosen = 0;
  for (; chosen < choice.case_checks.size(); ++chosen) {
    const std::optional<bool> truth = constant_truth(*choice.case_checks[chosen].when_expr);
    if (!truth) {
      return nullptr;
    }
    if (*truth) {
      break;
    }
  }
  Arguments branches;
  for (duckdb::CaseCheck& check : choice.case_checks) {
    branches.push_back(std::move(check.then_expr));
  }
  branches.push_back(std::move(choice.else_expr));
  std::swap(branches.front(), branches[chosen]);
  return duckdb::make_uniq<FunctionExpression>("kylin_branch", std::move(branches));
}

ParsedPtr replacement_of(ParsedExpression& expression) {
  const ExpressionType type = expression.GetExpressionType();
  switch (expression.GetExpressionClass()) {
    case ExpressionClass::FUNCTION:
      return rewrite_call(expression.Cast<FunctionExpression>());
    case ExpressionClass::CASE:
      return rewrite_case(expression.Cast<duckdb::CaseExpression>());
    case ExpressionClass::CAST:
      rewrite_cast(expression.Cast<duckdb::CastExpression>());
      break;
    case ExpressionClass::COMPARISON:
    case ExpressionClass::BETWEEN:
      rewrite_comparison(expression);
      break;
    case ExpressionClass::OPERATOR:
      if (type == ExpressionType::COMPARE_IN || type == ExpressionType::COMPARE_NOT_IN) {
        rewrite_comparison(expression);
      }
      break;
    case ExpressionClass::WINDOW:
      order_nulls(expression.Cast<duckdb::WindowExpression>().orders);
      order_nulls(expression.Cast<duckdb::WindowExpression>().arg_orders);
      break;
    default:
      break;
  }
  return nullptr;
}

}  // namespace

void rewrite_node(ParsedPtr& expression) {
  if (ParsedPtr replacement = replacement_of(*expression)) {
    replacement->SetAlias(expression->GetAlias());
    replacement->SetQueryLocation(expression->GetQueryLocation());
    expression = std::move(replacement);
  }
}

void order_nulls(duckdb::vector<duckdb::OrderByNode>& orders) {
  for (duckdb::OrderByNode& order : orders) {
    if (order.type == duckdb::OrderType::DESCENDING &&
        order.null_order == duckdb::OrderByNullType::ORDER_DEFAULT) {
      order.null_order = duckdb::OrderByNullType::NULLS_FIRST;
    }
  }
}

std::size_t padded_width(const ParsedExpression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::CASE) {
    return 0;
  }
  std::set<std::size_t> lengths;
  const auto is_literal = [&](const ParsedPtr& branch) {
    if (const std::optional<std::string> text = as_text(*branch)) {
      const auto starts_letter = [](char byte) { return (byte & 0xC0) != 0x80; };
      lengths.insert(static_cast<std::size_t>(std::ranges::count_if(*text, starts_letter)));
      return true;
    }
    return as_constant(*branch) != nullptr && as_constant(*branch)->IsNull();
  };
  const auto& choice = expression.Cast<duckdb::CaseExpression>();
  const bool all_literals =
      is_literal(choice.else_expr) &&
      std::ranges::all_of(choice.case_checks, is_literal, &duckdb::CaseCheck::then_expr);
  return all_literals && lengths.size() > 1 ? *lengths.rbegin() : 0;
}

}  // namespace cubit::sql::kylin
