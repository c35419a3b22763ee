#include <duckdb/main/extension/extension_loader.hpp>

#include "base/text.hpp"
#include "model/text/column_values.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/files.hpp"

namespace cubit::sql {
namespace {

std::string_view view_of(const duckdb::string_t& text) { return {text.GetData(), text.GetSize()}; }

/// cubit_parse(text, file, NULL of the type, column, decimal mark, date pattern or '', declared)
void parse_texts(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  if (arguments.size() == 0) {
    return;
  }
  const std::string pattern = arguments.GetValue(5, 0).ToString();
  const Spelling spelling{static_cast<DecimalMark>(arguments.GetValue(4, 0).GetValue<int>()),
                          pattern.empty() ? std::nullopt : std::optional(TimePattern(pattern)),
                          arguments.GetValue(6, 0).GetValue<bool>()};
  Column column(Type{TypeId::kVarchar});
  view_vector(state.GetContext(), arguments.data[0], arguments.size(), column);
  const std::span<const std::string_view> texts = column.values<std::string_view>();
  Column values(type_of(result.GetType()));
  if (const std::optional<std::size_t> row = parse_values(texts, spelling, values)) {
    throw duckdb::IOException(describe_misfit(arguments.GetValue(1, *row).ToString(),
                                              arguments.GetValue(3, 0).ToString(), texts[*row], values.type(),
                                              spelling));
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

duckdb::unique_ptr<duckdb::FunctionData> bind_type_of_third(duckdb::ClientContext& /*context*/,
                                                            duckdb::ScalarFunction& function,
                                                            duckdb::vector<ExpressionPtr>& arguments) {
  function.return_type = arguments[2]->return_type;
  return nullptr;
}

}  // namespace

void register_parsers(duckdb::DatabaseInstance& instance) {
  using duckdb::LogicalType;
  duckdb::ExtensionLoader loader(instance, "cubit");
  duckdb::ScalarFunction parse(
      "cubit_parse",
      {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::ANY, LogicalType::VARCHAR,
       LogicalType::INTEGER, LogicalType::VARCHAR, LogicalType::BOOLEAN},
      LogicalType::ANY, parse_texts, bind_type_of_third);
  parse.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  parse.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  loader.RegisterFunction(std::move(parse));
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
