#include "sql/duck/evaluator.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/flat/translator.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/interruption.hpp"

namespace cubit::sql {
namespace {

using Arguments = duckdb::vector<ExpressionPtr>;
using duckdb::ExpressionType;

duckdb::LogicalType type_in_duckdb(const Expr& expr) {
  return expr.type.id == TypeId::kOther ? origin_of(expr).return_type : logical_type_of(expr.type);
}

ExpressionPtr make_operator(ExpressionType type, const Expr& expr, Arguments arguments) {
  auto node = duckdb::make_uniq<duckdb::BoundOperatorExpression>(type, type_in_duckdb(expr));
  node->children = std::move(arguments);
  return node;
}

ExpressionPtr make_conjunction(ExpressionType type, Arguments arguments) {
  auto node = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(type);
  node->children = std::move(arguments);
  return node;
}

ExpressionPtr make_case(const Expr& expr, Arguments arguments) {
  auto node = duckdb::make_uniq<duckdb::BoundCaseExpression>(type_in_duckdb(expr));
  for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
    node->case_checks.push_back({std::move(arguments[index]), std::move(arguments[index + 1])});
  }
  node->else_expr = std::move(arguments.back());
  return node;
}

ExpressionPtr make_cast(const Expr& expr, Arguments arguments) {
  const auto& cast = origin_of(expr).Cast<duckdb::BoundCastExpression>();
  return duckdb::make_uniq<duckdb::BoundCastExpression>(std::move(arguments.front()), cast.return_type,
                                                        cast.bound_cast.Copy(), cast.try_cast);
}

ExpressionPtr make_call(const Expr& expr, Arguments arguments) {
  const duckdb::Expression& origin = origin_of(expr);
  if (origin.GetExpressionClass() == duckdb::ExpressionClass::BOUND_OPERATOR) {
    return make_operator(origin.GetExpressionType(), expr, std::move(arguments));
  }
  const auto& call = origin.Cast<duckdb::BoundFunctionExpression>();
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      call.return_type, call.function, std::move(arguments),
      call.bind_info ? call.bind_info->Copy() : nullptr);
}

/// Runs the expression that `make(operands)` returns.
template <class Make>
Column compute_all(duckdb::ClientContext& context, std::size_t rows, Make&& make) {
  return converting_errors(
      [&] {
        Operands operands;
        Control never_cancelled;
        const ExpressionPtr expression = make(operands);
        return operands.compute(context, *expression, Rows::range(0, rows), never_cancelled);
      },
      [](const duckdb::ErrorData& error) {
        return UserError(ErrorCode::kEvaluation, "{}", message_of(error));
      });
}

}  // namespace

const duckdb::Expression& origin_of(const Expr& expr) {
  ensure(expr.origin != nullptr, "an expression to evaluate is not from a statement");
  return *static_cast<const duckdb::Expression*>(expr.origin);
}

/// Every use of a column is as good as any other.
bool stands_for(const Expr& input, const Expr& expr) {
  return &input == &expr || (input.kind == Expr::Kind::kColumn && expr.kind == Expr::Kind::kColumn &&
                             input.relation == expr.relation && input.name == expr.name);
}

ExpressionPtr Operands::read(const Column& column, const duckdb::LogicalType& type) {
  const auto index = static_cast<std::size_t>(std::ranges::find(columns_, &column) - columns_.begin());
  if (index < columns_.size() && types_[index] == type) {
    return duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, index);
  }
  columns_.push_back(&column);
  types_.push_back(type);
  return duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, columns_.size() - 1);
}

Column Operands::compute(duckdb::ClientContext& context, const duckdb::Expression& expression, Rows rows,
                         Control& control) const {
  constexpr std::size_t kTaskRows = std::size_t{16} * STANDARD_VECTOR_SIZE;
  Column values(type_of(expression.return_type));
  if (rows.size() == 0) {
    return values;
  }
  if (rows.size() > kTaskRows && !expression.IsVolatile()) {
    const auto parts = std::make_shared<std::vector<Column>>((rows.size() + kTaskRows - 1) / kTaskRows);
    Control* const watcher = Interruptible::current();
    parallel_for(parts->size(), [&](std::size_t task) {
      const Interruptible interruptible(watcher != nullptr ? *watcher : control);
      const std::size_t first = task * kTaskRows;
      (*parts)[task] =
          compute(context, expression, rows.slice(first, std::min(kTaskRows, rows.size() - first)), control);
    });
    for (const Column& part : *parts) {
      values.append_views(part, Rows::range(0, part.size()));
    }
    if (values.type().layout() == Layout::kString) {
      values.keep_alive(parts);
    }
    return values;
  }
  duckdb::ExpressionExecutor executor(context, expression);
  duckdb::DataChunk input;
  duckdb::DataChunk output;
  input.Initialize(context, types_);
  output.Initialize(context, {expression.return_type});
  for (std::size_t first = 0; first < rows.size(); first += STANDARD_VECTOR_SIZE) {
    control.check();
    if (Interruptible::is_cancelled()) {
      throw duckdb::InterruptException();
    }
    const Rows batch = rows.slice(first, std::min<std::size_t>(STANDARD_VECTOR_SIZE, rows.size() - first));
    input.Reset();
    output.Reset();
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      fill_vector(context, *columns_[index], batch, input.data[index]);
    }
    input.SetCardinality(batch.size());
    executor.Execute(input, output);
    append_vector(context, output.data[0], batch.size(), values);
  }
  return values;
}

ExpressionPtr rebuild(const Expr& expr, const Substitute& substitute) {
  if (ExpressionPtr replacement = substitute(expr)) {
    return replacement;
  }
  Arguments arguments;
  arguments.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) {
    arguments.push_back(rebuild(*argument, substitute));
  }
  switch (expr.kind) {
    case Expr::Kind::kColumn:
      break;
    case Expr::Kind::kConstant:
      return origin_of(expr).Copy();
    case Expr::Kind::kCompare:
      return duckdb::make_uniq<duckdb::BoundComparisonExpression>(
          comparison_named(expr.name), std::move(arguments[0]), std::move(arguments[1]));
    case Expr::Kind::kAnd:
      return make_conjunction(ExpressionType::CONJUNCTION_AND, std::move(arguments));
    case Expr::Kind::kOr:
      return make_conjunction(ExpressionType::CONJUNCTION_OR, std::move(arguments));
    case Expr::Kind::kNot:
      return make_operator(ExpressionType::OPERATOR_NOT, expr, std::move(arguments));
    case Expr::Kind::kIn:
      return make_operator(ExpressionType::COMPARE_IN, expr, std::move(arguments));
    case Expr::Kind::kIsNull:
      return make_operator(ExpressionType::OPERATOR_IS_NULL, expr, std::move(arguments));
    case Expr::Kind::kIsNotNull:
      return make_operator(ExpressionType::OPERATOR_IS_NOT_NULL, expr, std::move(arguments));
    case Expr::Kind::kCast:
      return make_cast(expr, std::move(arguments));
    case Expr::Kind::kCase:
      return make_case(expr, std::move(arguments));
    case Expr::Kind::kCall:
      return make_call(expr, std::move(arguments));
  }
  throw InternalError("an expression reads a column that is not among its inputs");
}

Column evaluate(duckdb::ClientContext& context, const Expr& expr, std::span<const Input> inputs,
                std::size_t rows) {
  return compute_all(context, rows, [&](Operands& operands) {
    return rebuild(expr, [&](const Expr& node) {
      const auto input =
          std::ranges::find_if(inputs, [&](const Input& at) { return stands_for(*at.node, node); });
      return input == inputs.end() ? nullptr : operands.read(*input->values, type_in_duckdb(node));
    });
  });
}

Column cast_column(duckdb::ClientContext& context, const Column& values, const duckdb::LogicalType& type) {
  return compute_all(context, values.size(), [&](Operands& operands) {
    return duckdb::BoundCastExpression::AddCastToType(
        context, operands.read(values, logical_type_of(values.type())), type);
  });
}

}  // namespace cubit::sql
