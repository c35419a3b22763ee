#include "sql/duck/functions/deep_json.hpp"

#include <fmt/core.h>

#include <mutex>

#include "sql/duck/functions/long_calls.hpp"
#include "sql/text/json_cursor.hpp"

namespace cubit::sql {
namespace {

void check_nesting(std::string_view json, const std::string& function) {
  int depth = 0;
  for (std::size_t place = 0; place < json.size() && json.size() > JsonCursor::kMostNesting;) {
    const char letter = json[place];
    place = letter == '"' ? end_of_json_string(json, place) : place + 1;
    depth += letter == '{' || letter == '[' ? 1 : letter == '}' || letter == ']' ? -1 : 0;
    if (depth > JsonCursor::kMostNesting) {
      throw duckdb::Exception(
          duckdb::ExceptionType::OBJECT_SIZE,
          fmt::format("{}() takes JSON that is nested at most {} deep.", function, JsonCursor::kMostNesting));
    }
  }
}

void check_arguments(duckdb::ScalarFunction& function) {
  function.function = [call = function.function, name = function.name](duckdb::DataChunk& arguments,
                                                                       duckdb::ExpressionState& state,
                                                                       duckdb::Vector& result) {
    for (duckdb::Vector& argument : arguments.data) {
      duckdb::UnifiedVectorFormat texts;
      argument.ToUnifiedFormat(arguments.size(), texts);
      const bool is_text = argument.GetType().id() == duckdb::LogicalTypeId::VARCHAR;
      for (duckdb::idx_t row = 0; row < arguments.size() && is_text; ++row) {
        if (const duckdb::idx_t at = texts.sel->get_index(row); texts.validity.RowIsValid(at)) {
          const duckdb::string_t& text = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(texts)[at];
          check_nesting({text.GetData(), text.GetSize()}, name);
        }
      }
    }
    call(arguments, state, result);
  };
}

/// DuckDB's, for json_transform and its like. Their second argument is a constant that gives the result's
/// type.
duckdb::bind_scalar_function_t bind_transform = nullptr;

duckdb::unique_ptr<duckdb::FunctionData> bind_checked_transform(duckdb::ClientContext& context,
                                                                duckdb::ScalarFunction& function,
                                                                duckdb::vector<ExpressionPtr>& arguments) {
  if (arguments[1]->IsFoldable()) {
    const duckdb::Value structure = duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[1]);
    check_nesting(structure.ToString(), function.name);
  }
  auto bound = bind_transform(context, function, arguments);
  if (duckdb::ExpressionBinder::ContainsType(function.return_type, duckdb::LogicalTypeId::VARIANT)) {
    throw duckdb::BinderException("The type VARIANT is not available. Use JSON.");
  }
  return bound;
}

}  // namespace

void limit_json_nesting(duckdb::DatabaseInstance& database) {
  for (const char* name :
       {"json_structure", "json_contains", "json_merge_patch", "json_pretty", "json_deserialize_sql"}) {
    std::ranges::for_each(scalar_overloads_of(database, name), check_arguments);
  }
  static std::once_flag once;
  for (const char* name : {"json_transform", "from_json", "json_transform_strict", "from_json_strict"}) {
    for (duckdb::ScalarFunction& function : scalar_overloads_of(database, name)) {
      std::call_once(once, [&] { bind_transform = function.bind; });
      function.bind = bind_checked_transform;
    }
  }
}

}  // namespace cubit::sql
