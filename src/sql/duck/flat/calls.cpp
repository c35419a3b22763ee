#include "sql/duck/flat/calls.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "measure/functions.hpp"
#include "sql/duck/evaluator.hpp"
#include "sql/duck/flat/quantiles.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

/// DuckDB's own flag is no help: it is set for avg and for sums of floats too.
bool depends_on_row_order(const duckdb::BoundAggregateExpression& call) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "arg",
       "min_by", "max_by", "mode", "reservoir"});
  return call.order_bys != nullptr || std::ranges::any_of(kPrefixes, [&](std::string_view prefix) {
           return call.function.name.starts_with(prefix);
         });
}

ExprPtr without_widening(ExprPtr expr) {
  while (is_widening_cast(*expr)) {
    expr = expr->arguments.front();
  }
  return expr;
}

/// Moves the constant numbers at the end of the arguments, but never the first argument.
void take_parameters(AggregateCall& call) {
  for (; call.arguments.size() > 1; call.arguments.pop_back()) {
    const Expr& last = *call.arguments.back();
    if (last.kind != Expr::Kind::kConstant || !last.type.is_numeric() || last.is_null()) {
      return;
    }
    const auto& constant = origin_of(last).Cast<duckdb::BoundConstantExpression>();
    call.parameters.insert(call.parameters.begin(), constant.value.GetValue<double>());
  }
}

void unpack_tuple(AggregateCall& call) {
  if (call.function != "count" || !call.distinct || call.arguments.size() != 1) {
    return;
  }
  const ExprPtr tuple = call.arguments.front();
  if (tuple->kind == Expr::Kind::kCall && tuple->name == "row" && tuple->arguments.size() > 1) {
    call.function = kCountDistinctRows;
    call.arguments = tuple->arguments;
  }
}

/// Whether `expr` casts to DOUBLE exact numbers whose sum has room in 128 bits. That rounds each by no more
/// than adding them as DOUBLEs does.
bool only_rounds(const Expr& expr) {
  constexpr int kMaxDigits = 28;
  if (expr.kind != Expr::Kind::kCast || expr.type.id != TypeId::kDouble) {
    return false;
  }
  const Type from = expr.arguments.front()->type;
  return from.id == TypeId::kDecimal ? from.precision <= kMaxDigits
                                     : from.is_integer() && from.id != TypeId::kHugeInt;
}

Type type_of_sum(Type addend) {
  if (addend.id == TypeId::kDecimal) {
    return {TypeId::kDecimal, kMaxDecimalDigits, addend.scale};
  }
  return {addend.is_integer() ? TypeId::kHugeInt : TypeId::kDouble};
}

/// SUM(CAST(x AS t)) is CAST(SUM(x) AS t), so one measure serves every such cast.
void move_casts_outward(AggregateCall& call) {
  const bool picks = call.function == "min" || call.function == "max";
  const bool adds = call.function == "sum" || call.function == "avg" || call.function == "count";
  if (call.arguments.size() != 1 || (!picks && !adds)) {
    return;
  }
  ExprPtr& argument = call.arguments.front();
  while (is_lossless_cast(*argument) || (adds && !call.distinct && only_rounds(*argument))) {
    argument = ExprPtr(argument->arguments.front());
    if (picks || call.function == "sum") {
      call.type = picks ? argument->type : type_of_sum(argument->type);
    }
  }
}

}  // namespace

AggregateCall call_of(const duckdb::BoundAggregateExpression& call, Flattener& input) {
  const std::string& name = call.function.name;
  AggregateCall flat{.function = name == "mean" ? "avg" : name, .distinct = call.IsDistinct()};
  for (const ExpressionPtr& argument : call.children) {
    flat.arguments.push_back(without_widening(input.translate(*argument)));
  }
  if (depends_on_row_order(call)) {
    throw Obstacle(fmt::format("the result of {}() depends on the order of the rows", name));
  }
  take_parameters(flat);
  unpack_tuple(flat);
  if (const std::optional<double> quantile = quantile_of(call)) {
    flat.parameters.push_back(*quantile);
  } else if (!call.function.original_arguments.empty()) {
    throw Obstacle(fmt::format("it calls {}() with a setting that only the raw rows can serve", name));
  }
  flat.type = type_of(call.return_type);
  if (flat.type.id == TypeId::kOther) {
    throw Obstacle(fmt::format("{}() gives a value of type {}, which a cube cannot hold", name,
                               call.return_type.ToString()));
  }
  if (call.filter) {
    flat.filter = input.translate(*call.filter);
  }
  move_casts_outward(flat);
  return flat;
}

}  // namespace cubit::sql
