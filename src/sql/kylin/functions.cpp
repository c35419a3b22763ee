#include <cctype>
#include <duckdb/catalog/catalog_transaction.hpp>
#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/parser/parsed_data/create_scalar_function_info.hpp>
#include <duckdb/planner/expression_binder.hpp>

#include "sql/kylin/dialect.hpp"

/// The functions that rewritten SQL calls. Most are expansions: once the binder knows the types of their
/// arguments they turn into DuckDB's own operators, so that cubes match them like any other expression.
/// Stored definitions hold these names, so their meanings must never change.
namespace cubit::sql::kylin {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::string_t;
using Input = duckdb::FunctionBindExpressionInput;

/// Expansions take any number of arguments, of any type, as they are.
ExpressionPtr take(Input& input, std::size_t index) {
  if (index >= input.children.size()) {
    throw duckdb::BinderException("A function is missing an argument.");
  }
  return std::move(input.children[index]);
}

ExpressionPtr constant(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

ExpressionPtr cast(Input& input, ExpressionPtr value, const LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(input.context, std::move(value), type);
}

template <class... Arguments>
ExpressionPtr call(Input& input, const std::string& name, Arguments... arguments) {
  duckdb::vector<ExpressionPtr> children;
  (children.push_back(std::move(arguments)), ...);
  duckdb::ErrorData error;
  const bool is_operator = std::isalpha(static_cast<unsigned char>(name.front())) == 0;
  ExpressionPtr bound =
      duckdb::FunctionBinder(input.context)
          .BindScalarFunction(DEFAULT_SCHEMA, name, std::move(children), error, is_operator);
  if (!bound) {
    error.Throw();
  }
  return bound;
}

/// The first argument, read as `type` if it is text.
ExpressionPtr text_as(Input& input, const LogicalType& type) {
  ExpressionPtr value = take(input, 0);
  return value->return_type.id() == LogicalTypeId::VARCHAR ? cast(input, std::move(value), type)
                                                           : std::move(value);
}

ExpressionPtr as_time(Input& input) { return text_as(input, LogicalType::TIMESTAMP); }

/// Wide enough for every BIGINT.
ExpressionPtr as_number(Input& input) { return text_as(input, LogicalType::DECIMAL(38, 18)); }

/// Without its fraction, which a cast to an integer would round.
ExpressionPtr whole(Input& input) {
  ExpressionPtr value = as_number(input);
  const bool has_fraction = value->return_type.IsNumeric() && !value->return_type.IsIntegral();
  return has_fraction ? call(input, "trunc", std::move(value)) : std::move(value);
}

/// `compute(the first argument)`, in that argument's type.
template <class Compute>
ExpressionPtr keeping_type(Input& input, Compute&& compute) {
  ExpressionPtr time = as_time(input);
  const LogicalType type = time->return_type;
  return cast(input, compute(std::move(time)), type);
}

ExpressionPtr add_days(Input& input) {
  return keeping_type(input,
                      [&](ExpressionPtr time) { return call(input, "+", std::move(time), take(input, 1)); });
}

ExpressionPtr floor_time(Input& input) {
  return keeping_type(
      input, [&](ExpressionPtr time) { return call(input, "date_trunc", take(input, 1), std::move(time)); });
}

ExpressionPtr ceil_time(Input& input) {
  return keeping_type(input, [&](ExpressionPtr time) {
    ExpressionPtr unit = take(input, 1);
    ExpressionPtr one = call(input, "||", constant("1 "), unit->Copy());
    ExpressionPtr before = call(input, "-", std::move(time), constant(duckdb::Value::INTERVAL(0, 0, 1)));
    return call(input, "+", call(input, "date_trunc", std::move(unit), std::move(before)),
                cast(input, std::move(one), LogicalType::INTERVAL));
  });
}

/// The first argument: the branch of a CASE that constant conditions chose. It has the type that it shares
/// with the other branches, if there is one.
ExpressionPtr chosen_branch(Input& input) {
  LogicalType shared = LogicalType::SQLNULL;
  for (const ExpressionPtr& branch : input.children) {
    if (!LogicalType::TryGetMaxLogicalType(
            input.context, shared, duckdb::ExpressionBinder::GetExpressionReturnType(*branch), shared)) {
      return take(input, 0);
    }
  }
  return cast(input, take(input, 0), LogicalType::NormalizeType(shared));
}

template <class Number>
void divide_or_fail(duckdb::DataChunk& operands, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  duckdb::BinaryExecutor::Execute<Number, Number, Number>(
      operands.data[0], operands.data[1], result, operands.size(), [](Number dividend, Number divisor) {
        if (divisor == Number(0)) {
          throw duckdb::OutOfRangeException(
              "Division by zero. For NULL instead, divide by NULLIF(divisor, 0).");
        }
        if (divisor == Number(-1) && dividend == duckdb::NumericLimits<Number>::Minimum()) {
          throw duckdb::OutOfRangeException(
              "Overflow in a division by -1. Cast the dividend to a wider type.");
        }
        return dividend / divisor;
      });
}

/// Decimals are divided as DOUBLEs, as DuckDB's own operator does.
duckdb::ScalarFunctionSet checked_division() {
  duckdb::ScalarFunctionSet overloads("kylin_quotient");
  const auto add = [&](const LogicalType& type, const duckdb::scalar_function_t& divide) {
    duckdb::ScalarFunction overload({type, type}, type, divide);
    overload.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
    overloads.AddFunction(overload);
  };
  add(LogicalType::INTEGER, divide_or_fail<std::int32_t>);
  add(LogicalType::BIGINT, divide_or_fail<std::int64_t>);
  add(LogicalType::HUGEINT, divide_or_fail<duckdb::hugeint_t>);
  add(LogicalType::DOUBLE, divide_or_fail<double>);
  return overloads;
}

bool is_plainly_not_zero(duckdb::ClientContext& context, const duckdb::Expression& divisor) {
  duckdb::Value value;
  return divisor.IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context, divisor, value) &&
         (value.IsNull() || value.GetValue<double>() != 0);
}

/// Integers give an integer, and only floating-point numbers can be divided by zero.
ExpressionPtr divide(Input& input) {
  ExpressionPtr dividend = take(input, 0);
  ExpressionPtr divisor = take(input, 1);
  const auto both = [&](auto&& holds) { return holds(dividend->return_type) && holds(divisor->return_type); };
  const bool are_whole = both([](const LogicalType& type) { return type.IsIntegral(); });
  const bool needs_check = both([](const LogicalType& type) {
                             return type.IsIntegral() || type.id() == LogicalTypeId::DECIMAL;
                           }) &&
                           !is_plainly_not_zero(input.context, *divisor);
  if (!needs_check) {
    return call(input, are_whole ? "//" : "/", std::move(dividend), std::move(divisor));
  }
  if (!are_whole) {
    dividend = cast(input, std::move(dividend), LogicalType::DOUBLE);
  }
  return call(input, "kylin_quotient", std::move(dividend), std::move(divisor));
}

/// The regular expression for a pattern of SIMILAR TO.
std::string similar_to_regex(std::string_view pattern, std::string_view escape) {
  std::string regex = "(?s)";
  bool in_brackets = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool escaped =
        !escape.empty() && pattern.substr(at).starts_with(escape) && at + escape.size() < pattern.size();
    at += escaped ? escape.size() : 0;
    const char letter = pattern[at];
    const bool is_plain =
        escaped || letter == '\\' || (!in_brackets && (letter == '.' || letter == '^' || letter == '$'));
    if (is_plain) {
      regex += std::ispunct(static_cast<unsigned char>(letter)) != 0 ? std::string{'\\', letter}
                                                                     : std::string{letter};
    } else if (!in_brackets && (letter == '%' || letter == '_')) {
      regex += letter == '%' ? ".*" : ".";
    } else {
      in_brackets = letter == '[' || (in_brackets && letter != ']');
      regex += letter;
    }
  }
  return regex;
}

void similar(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  duckdb::Vector no_escape(duckdb::Value(""));
  duckdb::BinaryExecutor::Execute<string_t, string_t, string_t>(
      arguments.data[0], arguments.ColumnCount() > 1 ? arguments.data[1] : no_escape, result,
      arguments.size(), [&](string_t pattern, string_t escape) {
        return duckdb::StringVector::AddString(result,
                                               similar_to_regex(pattern.GetString(), escape.GetString()));
      });
}

/// As in Kylin, only ASCII letters change.
void initcap(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  duckdb::UnaryExecutor::Execute<string_t, string_t>(
      arguments.data[0], result, arguments.size(), [&](string_t given) {
        std::string text = given.GetString();
        bool in_word = false;
        for (char& letter : text) {
          letter = in_word ? duckdb::StringUtil::CharacterToLower(letter)
                           : duckdb::StringUtil::CharacterToUpper(letter);
          const auto byte = static_cast<unsigned char>(letter);
          in_word = std::isalnum(byte) != 0 || byte >= 0x80;
        }
        return duckdb::StringVector::AddString(result, text);
      });
}

duckdb::ScalarFunction expansion(const char* name, duckdb::function_bind_expression_t expand) {
  duckdb::ScalarFunction function(name, {}, LogicalType::SQLNULL, duckdb::ScalarFunction::NopFunction);
  function.varargs = LogicalType::ANY;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.bind_expression = expand;
  return function;
}

}  // namespace

void register_functions(duckdb::DatabaseInstance& instance) {
  const auto add = [&](duckdb::CreateScalarFunctionInfo info) {
    duckdb::Catalog::GetSystemCatalog(instance).CreateFunction(
        duckdb::CatalogTransaction::GetSystemTransaction(instance), info);
  };
  const LogicalType text = LogicalType::VARCHAR;
  duckdb::ScalarFunction pattern("kylin_similar", {text}, text, similar);
  pattern.varargs = text;
  for (const duckdb::ScalarFunction& function :
       {expansion("kylin_time", as_time), expansion("kylin_number", as_number),
        expansion("kylin_whole", whole), expansion("kylin_add_days", add_days),
        expansion("kylin_floor", floor_time), expansion("kylin_ceil", ceil_time),
        expansion("kylin_branch", chosen_branch), expansion("kylin_divide", divide), pattern,
        duckdb::ScalarFunction("initcap", {text}, text, initcap)}) {
    add(duckdb::CreateScalarFunctionInfo(function));
  }
  add(duckdb::CreateScalarFunctionInfo(checked_division()));
}

}  // namespace cubit::sql::kylin
