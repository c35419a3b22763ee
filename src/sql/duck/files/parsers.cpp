#include <duckdb/main/extension/extension_loader.hpp>

#include "base/text.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/files.hpp"

namespace cubit::sql {
namespace {

std::string_view view_of(const duckdb::string_t& text) { return {text.GetData(), text.GetSize()}; }

/// The text at `row` of `format`, if it is not NULL.
std::optional<std::string_view> text_at(const duckdb::UnifiedVectorFormat& format, std::size_t row) {
  const duckdb::idx_t index = format.sel->get_index(row);
  if (!format.validity.RowIsValid(index)) {
    return std::nullopt;
  }
  return view_of(duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format)[index]);
}

/// cubit_parse(text, file, NULL of the type, column, decimal mark, date pattern or '', declared)
void parse_values(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  if (arguments.size() == 0) {
    return;
  }
  const std::string pattern = arguments.GetValue(5, 0).ToString();
  const Spelling spelling{static_cast<DecimalMark>(arguments.GetValue(4, 0).GetValue<int>()),
                          pattern.empty() ? std::nullopt : std::optional(TimePattern(pattern)),
                          arguments.GetValue(6, 0).GetValue<bool>()};
  duckdb::UnifiedVectorFormat texts;
  arguments.data[0].ToUnifiedFormat(arguments.size(), texts);
  Column values(type_of(result.GetType()));
  for (std::size_t row = 0; row < arguments.size(); ++row) {
    const std::string_view text = text_at(texts, row).value_or("");
    const std::optional<Value> value = parse_value(text, values.type(), spelling);
    if (!value) {
      throw duckdb::IOException(describe_misfit(arguments.GetValue(1, row).ToString(),
                                                arguments.GetValue(3, 0).ToString(), text, values.type(),
                                                spelling));
    }
    values.push_back(*value);
  }
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  duckdb::FlatVector::Validity(result).Reset();
  fill_vector(state.GetContext(), values, Rows::range(0, values.size()), result);
  if (arguments.AllConstant()) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
}

/// cubit_time(text, pattern)
void parse_times(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  if (arguments.size() == 0) {
    return;
  }
  const TimePattern pattern(arguments.GetValue(1, 0).ToString());
  // Rows of one partition time tend to lie together.
  duckdb::string_t last_text("");
  std::optional<Time> time;
  duckdb::UnaryExecutor::ExecuteWithNulls<duckdb::string_t, std::int64_t>(
      arguments.data[0], result, arguments.size(),
      [&](duckdb::string_t text, duckdb::ValidityMask& valid, duckdb::idx_t row) {
        if (!(text == last_text)) {
          last_text = text;
          std::string_view rest = view_of(text);
          time = pattern.consume(rest);
          time = rest.empty() || rest.find_first_of(" T.") == 0 ? time : std::nullopt;
        }
        if (!time) {
          valid.SetInvalid(row);
        }
        return time.value_or(0);
      });
}

}  // namespace

duckdb::unique_ptr<duckdb::FunctionData> bind_type_of_third(duckdb::ClientContext& /*context*/,
                                                            duckdb::ScalarFunction& function,
                                                            duckdb::vector<ExpressionPtr>& arguments) {
  function.return_type = arguments[2]->return_type;
  return nullptr;
}

void register_parsers(duckdb::DatabaseInstance& instance) {
  using duckdb::LogicalType;
  duckdb::ExtensionLoader loader(instance, "cubit");
  duckdb::ScalarFunction parse(
      "cubit_parse",
      {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::ANY, LogicalType::VARCHAR,
       LogicalType::INTEGER, LogicalType::VARCHAR, LogicalType::BOOLEAN},
      LogicalType::ANY, parse_values, bind_type_of_third);
  parse.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  parse.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  loader.RegisterFunction(std::move(parse));
  register_json_fields(instance);
  loader.RegisterFunction(duckdb::ScalarFunction("cubit_time", {LogicalType::VARCHAR, LogicalType::VARCHAR},
                                                 LogicalType::BIGINT, parse_times));
}

std::string parse_value_sql(const std::string& text, const std::string& file, const std::string& column,
                            Type type, const Spelling& spelling) {
  return fmt::format("cubit_parse({}, {}, NULL::{}, {}, {}, {}, {})", text, file, type.name(),
                     quote_text(column), static_cast<int>(spelling.mark),
                     quote_text(spelling.dates ? spelling.dates->text() : ""), spelling.declared);
}

std::string parse_time_sql(const std::string& text, const TimePattern& pattern) {
  return fmt::format("cubit_time({}, {})", text, quote_text(pattern.text()));
}

}  // namespace cubit::sql
