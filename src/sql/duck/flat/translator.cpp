#include "sql/duck/flat/translator.hpp"

#include <algorithm>
#include <array>

#include "sql/duck/errors.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/variation.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using Kind = Expr::Kind;

constexpr std::size_t kMaxSteps = 250'000;
constexpr std::size_t kMaxDepth = 500;

struct Comparison {
  ExpressionType type;
  std::string_view name;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {ExpressionType::COMPARE_EQUAL, "="},
    {ExpressionType::COMPARE_NOTEQUAL, "<>"},
    {ExpressionType::COMPARE_LESSTHAN, "<"},
    {ExpressionType::COMPARE_LESSTHANOREQUALTO, "<="},
    {ExpressionType::COMPARE_GREATERTHAN, ">"},
    {ExpressionType::COMPARE_GREATERTHANOREQUALTO, ">="},
    {ExpressionType::COMPARE_DISTINCT_FROM, "is distinct from"},
    {ExpressionType::COMPARE_NOT_DISTINCT_FROM, "is not distinct from"},
});

/// Other names for one function, so that the choice of name does not change a meaning.
std::string main_name(const std::string& name) {
  static constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, const char*>>({
      {"lcase", "lower"},
      {"ucase", "upper"},
      {"substr", "substring"},
      {"ceiling", "ceil"},
      {"power", "pow"},
      {"datepart", "date_part"},
      {"datetrunc", "date_trunc"},
      {"datediff", "date_diff"},
      {"dayofmonth", "day"},
  });
  const auto* const synonym = std::ranges::find(kSynonyms, name, [](const auto& pair) { return pair.first; });
  return synonym == kSynonyms.end() ? name : synonym->second;
}

/// Whether more than its name, type and arguments decides what a call gives.
bool hides_arguments(const duckdb::ScalarFunction& function) {
  return !function.original_arguments.empty() || function.name.find("aggr") != std::string::npos ||
         function.name == "alias" || function.name == "vector_type" || function.name == "struct_update";
}

bool all_constant(const std::vector<ExprPtr>& arguments) {
  return std::ranges::all_of(arguments,
                             [](const ExprPtr& argument) { return argument->kind == Kind::kConstant; });
}

/// The binder casts each literal, mostly to the type that it already has.
bool changes_nothing(const duckdb::BoundCastExpression& cast) {
  return cast.child->GetExpressionClass() == ExpressionClass::BOUND_CONSTANT &&
         cast.child->return_type == cast.return_type;
}

std::shared_ptr<Expr> make_conjunction(const duckdb::Expression& origin,
                                       const std::vector<ExprPtr>& arguments) {
  auto expr = make_expr(origin.GetExpressionType() == ExpressionType::CONJUNCTION_OR ? Kind::kOr : Kind::kAnd,
                        origin);
  for (const ExprPtr& argument : arguments) {
    if (argument->kind == expr->kind) {
      expr->arguments.insert(expr->arguments.end(), argument->arguments.begin(), argument->arguments.end());
    } else {
      expr->arguments.push_back(argument);
    }
  }
  return expr;
}

}  // namespace

ExpressionType comparison_named(std::string_view name) {
  const auto* const found = std::ranges::find(kComparisons, name, &Comparison::name);
  ensure(found != kComparisons.end(), "a comparison has an unknown name");
  return found->type;
}

std::shared_ptr<Expr> make_expr(Kind kind, const duckdb::Expression& origin, std::string name,
                                std::vector<ExprPtr> arguments) {
  auto expr = std::make_shared<Expr>();
  expr->kind = kind;
  expr->type = type_of(origin.return_type);
  expr->name = std::move(name);
  expr->arguments = std::move(arguments);
  expr->origin = &origin;
  if (expr->type.id == TypeId::kOther) {
    expr->other_type = origin.return_type.ToString();
  }
  return expr;
}

Translator::Step::Step(Translator& translator) : translator_(translator) {
  if (++translator.steps_ > kMaxSteps) {
    throw Obstacle(fmt::format("it has more than {} terms once its subqueries are written out", kMaxSteps));
  }
  if (translator.depth_ == kMaxDepth) {
    throw Obstacle(fmt::format("it is nested more than {} deep", kMaxDepth));
  }
  ++translator.depth_;
}

ExprPtr Translator::translate(const duckdb::Expression& expression, const Resolver& resolve) {
  const Step step(*this);
  if (expression.return_type.id() == duckdb::LogicalTypeId::VARCHAR && expression.return_type.AuxInfo() &&
      !duckdb::StringType::GetCollation(expression.return_type).empty()) {
    throw Obstacle("it uses COLLATE");
  }
  switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_COLUMN_REF:
      return resolve(expression.Cast<duckdb::BoundColumnRefExpression>());
    case ExpressionClass::BOUND_CONSTANT:
      return constant(expression.Cast<duckdb::BoundConstantExpression>());
    case ExpressionClass::BOUND_CAST:
      if (const auto& cast = expression.Cast<duckdb::BoundCastExpression>(); changes_nothing(cast)) {
        return translate(*cast.child, resolve);
      }
      [[fallthrough]];
    default:
      return translate_node(expression, resolve);
  }
}

ExprPtr Translator::translate_node(const duckdb::Expression& expression, const Resolver& resolve) {
  std::vector<ExprPtr> arguments;
  arguments.reserve(2);
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { arguments.push_back(translate(child, resolve)); });
  switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_COMPARISON:
      return compare(expression.GetExpressionType(), std::move(arguments[0]), std::move(arguments[1]));
    case ExpressionClass::BOUND_BETWEEN: {
      const auto& between = expression.Cast<duckdb::BoundBetweenExpression>();
      return folded(
          make_conjunction(expression, {compare(between.LowerComparisonType(), arguments[0], arguments[1]),
                                        compare(between.UpperComparisonType(), arguments[0], arguments[2])}));
    }
    case ExpressionClass::BOUND_CONJUNCTION:
      return folded(make_conjunction(expression, arguments));
    case ExpressionClass::BOUND_CASE:
      return folded(make_expr(Kind::kCase, expression, {}, std::move(arguments)));
    case ExpressionClass::BOUND_CAST: {
      const bool tries = expression.Cast<duckdb::BoundCastExpression>().try_cast;
      return folded(make_expr(Kind::kCast, expression, tries ? "try_cast" : "cast", std::move(arguments)));
    }
    case ExpressionClass::BOUND_OPERATOR:
      return translate_operator(expression, std::move(arguments));
    case ExpressionClass::BOUND_FUNCTION:
      return translate_call(expression.Cast<duckdb::BoundFunctionExpression>(), std::move(arguments));
    default:
      throw Obstacle("it uses " + expression.ToString());
  }
}

ExprPtr Translator::translate_operator(const duckdb::Expression& expression, std::vector<ExprPtr> arguments) {
  const auto node = [&](Kind kind, const char* name = "") {
    return folded(make_expr(kind, expression, name, std::move(arguments)));
  };
  switch (expression.GetExpressionType()) {
    case ExpressionType::OPERATOR_NOT:
      return node(Kind::kNot);
    case ExpressionType::OPERATOR_IS_NULL:
      return node(Kind::kIsNull);
    case ExpressionType::OPERATOR_IS_NOT_NULL:
      return node(Kind::kIsNotNull);
    case ExpressionType::COMPARE_IN:
      return node(Kind::kIn);
    case ExpressionType::COMPARE_NOT_IN:
      return folded(make_expr(Kind::kNot, expression, {}, {node(Kind::kIn)}));
    case ExpressionType::OPERATOR_COALESCE:
      return node(Kind::kCall, "coalesce");
    case ExpressionType::OPERATOR_TRY:
      return node(Kind::kCall, "try");
    default:
      throw Obstacle("it uses " + expression.ToString());
  }
}

ExprPtr Translator::translate_call(const duckdb::BoundFunctionExpression& call,
                                   std::vector<ExprPtr> arguments) {
  const std::string& name = call.function.name;
  if (call.function.stability == duckdb::FunctionStability::VOLATILE) {
    throw Obstacle(fmt::format("it calls {}(), which must run once for each row", name));
  }
  if (call.function.bind_lambda != nullptr) {
    throw Obstacle(fmt::format("it passes a lambda to {}()", name));
  }
  if (hides_arguments(call.function)) {
    throw Obstacle(fmt::format("it calls {}() in a form that only the raw rows can serve", name));
  }
  if (varies_between_statements(call) && (lifetime_ == Lifetime::kStored || !all_constant(arguments))) {
    throw Obstacle(fmt::format("it calls {}(), whose value depends on the clock or the session", name));
  }
  return folded(make_expr(Kind::kCall, call, main_name(name), std::move(arguments)));
}

ExprPtr Translator::compare(ExpressionType comparison, ExprPtr left, ExprPtr right) {
  const auto* const found = std::ranges::find(kComparisons, comparison, &Comparison::type);
  if (found == kComparisons.end()) {
    throw Obstacle("it uses the comparison " + duckdb::ExpressionTypeToString(comparison));
  }
  auto expr = std::make_shared<Expr>();
  expr->kind = Kind::kCompare;
  expr->type = {TypeId::kBoolean};
  expr->name = found->name;
  expr->arguments = {std::move(left), std::move(right)};
  return folded(std::move(expr));
}

ExprPtr Translator::constant(const duckdb::BoundConstantExpression& origin) {
  auto expr = make_expr(Kind::kConstant, origin);
  // A constant of another type is known by its text, in which a UNION does not show its tag.
  if (expr->other_type.find("UNION(") != std::string::npos) {
    throw Obstacle{"it has a constant of a UNION type"};
  }
  expr->value = value_of(context_, origin.value);
  if (origin.return_type.id() == duckdb::LogicalTypeId::LIST && !origin.value.IsNull()) {
    for (const duckdb::Value& element : duckdb::ListValue::GetChildren(origin.value)) {
      expr->arguments.push_back(constant(element));
    }
  }
  return expr;
}

ExprPtr Translator::constant(duckdb::Value value) {
  return constant(keep(duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value)))
                      .Cast<duckdb::BoundConstantExpression>());
}

duckdb::Value Translator::value_on_nulls(const Expr& expr) const {
  const ExpressionPtr constant = rebuild(expr, [](const Expr& node) -> ExpressionPtr {
    return node.kind != Kind::kColumn ? nullptr
                                      : duckdb::make_uniq<duckdb::BoundConstantExpression>(
                                            duckdb::Value(origin_of(node).return_type));
  });
  return duckdb::ExpressionExecutor::EvaluateScalar(context_, *constant);
}

bool Translator::is_null_on_nulls(const Expr& expr) const {
  try {
    return expr.kind == Kind::kColumn || value_on_nulls(expr).IsNull();
  } catch (const duckdb::Exception&) {
    return false;
  }
}

ExprPtr Translator::folded(std::shared_ptr<Expr> expr) {
  if (!all_constant(expr->arguments)) {
    return expr;
  }
  // The raw rows may never reach this constant, so its failure is not yet the statement's.
  duckdb::Value value = converting_errors(
      [&] { return value_on_nulls(*expr); },
      [](const duckdb::ErrorData& error) {
        return Obstacle("it has a constant that cannot be computed (" + message_of(error) + ')');
      });
  return constant(std::move(value));
}

}  // namespace cubit::sql
