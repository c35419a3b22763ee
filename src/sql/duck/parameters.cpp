#include "sql/duck/parameters.hpp"

#include <algorithm>

#include "sql/duck/plan.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

using Values = std::vector<duckdb::Value>;

duckdb::Value duckdb_value(duckdb::ClientContext& context, const Parameter& parameter) {
  if (std::holds_alternative<std::monostate>(parameter.value)) {
    return duckdb::Value();
  }
  if (parameter.type.id == TypeId::kVarchar) {
    return {std::get<std::string>(parameter.value)};
  }
  Column column(parameter.type);
  column.push_back(parameter.value);
  duckdb::Vector vector(logical_type_of(parameter.type), 1);
  fill_vector(context, column, Rows::range(0, 1), vector);
  return vector.GetValue(0);
}

/// The number that `text` spells; or `text` itself.
duckdb::Value as_number(const duckdb::Value& text) {
  if (text.type().id() != duckdb::LogicalTypeId::VARCHAR) {
    return text;
  }
  const std::string& digits = duckdb::StringValue::Get(text);
  const std::size_t point = digits.find('.');
  std::vector<duckdb::LogicalType> types = {duckdb::LogicalType::INTEGER, duckdb::LogicalType::BIGINT,
                                            duckdb::LogicalType::HUGEINT};
  if (digits.find_first_of("eE") != std::string::npos || digits.size() > kMaxDecimalDigits) {
    types = {duckdb::LogicalType::DOUBLE};
  } else if (point != std::string::npos) {
    types = {duckdb::LogicalType::DECIMAL(digits.size(), digits.size() - point - 1)};
  }
  duckdb::Value number = text;
  return std::ranges::any_of(types, [&](const auto& type) { return number.DefaultTryCastAs(type); }) ? number
                                                                                                     : text;
}

/// Whether `plan` casts `text` to an integer or a DECIMAL.
bool reads_as_exact_number(duckdb::LogicalOperator& plan, const duckdb::Value& text) {
  bool found = false;
  visit_expressions(plan, [&](const duckdb::Expression& expression) {
    const Type type = type_of(expression.return_type);
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST &&
        (type.is_integer() || type.id == TypeId::kDecimal)) {
      found = found || expression.Cast<duckdb::BoundCastExpression>().child->Equals(
                           duckdb::BoundConstantExpression(text));
    }
  });
  return found || std::ranges::any_of(plan.children, [&](const PlanPtr& child) {
           return reads_as_exact_number(*child, text);
         });
}

/// Beside an integer column, the text '2.5' would be rounded to 3. Makes such values numbers, and returns
/// whether there were any.
bool keep_fractions(duckdb::LogicalOperator& plan, Values& values) {
  bool changed = false;
  for (duckdb::Value& value : values) {
    duckdb::Value number = as_number(value);
    if (number.type() != value.type() && !number.type().IsIntegral() && reads_as_exact_number(plan, value)) {
      value = std::move(number);
      changed = true;
    }
  }
  return changed;
}

/// Puts back those of `given`, from `first` up to `end`, with which the statement still binds.
void restore_texts(Values& values, const Values& given, std::size_t first, std::size_t end,
                   const BindValues& bind) {
  Values restored = values;
  std::ranges::copy(std::span(given).subspan(first, end - first), &restored[first]);
  try {
    bind(restored);
    values = std::move(restored);
  } catch (const duckdb::Exception&) {
    if (const std::size_t middle = (first + end) / 2; middle != first) {
      restore_texts(values, given, first, middle, bind);
      restore_texts(values, given, middle, end, bind);
    }
  }
}

/// DuckDB cannot tell which + is meant by 1 + '2'. Changes as few of `values` to numbers as will do.
BoundSelect bind_with_numbers(Values& values, const BindValues& bind) {
  try {
    return bind(values);
  } catch (const duckdb::Exception&) {
    if (values.empty()) {
      throw;
    }
  }
  const Values given = values;
  std::ranges::transform(given, values.begin(), as_number);
  bind(values);  // If this fails too, the mistake is elsewhere.
  restore_texts(values, given, 0, given.size(), bind);
  return bind(values);
}

}  // namespace

BoundSelect bind_parameters(duckdb::ClientContext& context, std::span<const Parameter> parameters,
                            const BindValues& bind) {
  Values values;
  values.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    values.push_back(duckdb_value(context, parameter));
  }
  BoundSelect bound = bind_with_numbers(values, bind);
  if (keep_fractions(*bound.plan, values)) {
    bound = bind(values);
  }
  return bound;
}

}  // namespace cubit::sql
