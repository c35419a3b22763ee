#include "sql/duck/flat/quantiles.hpp"

#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>

/// The classes that hold these values are private to DuckDB; their serialized form is not.
namespace cubit::sql {
namespace {

constexpr duckdb::field_id_t kQuantilesField = 100;

std::optional<double> read_approximate(duckdb::Deserializer& fields) {
  const auto quantiles = fields.ReadProperty<duckdb::vector<float>>(kQuantilesField, "quantiles");
  return quantiles.size() == 1 ? std::optional<double>(quantiles.front()) : std::nullopt;
}

std::optional<double> read_exact(duckdb::Deserializer& fields) {
  const auto quantiles = fields.ReadProperty<duckdb::vector<duckdb::Value>>(kQuantilesField, "quantiles");
  fields.ReadProperty<duckdb::vector<duckdb::idx_t>>(kQuantilesField + 1, "order");
  const bool from_the_top = fields.ReadProperty<bool>(kQuantilesField + 2, "desc");
  return quantiles.size() == 1 && !from_the_top ? std::optional(quantiles.front().GetValue<double>())
                                                : std::nullopt;
}

}  // namespace

std::optional<double> quantile_of(const duckdb::BoundAggregateExpression& call) {
  const std::string& name = call.function.name;
  const bool approximate = name == "approx_quantile";
  if ((!approximate && !name.starts_with("quantile")) || call.function.serialize == nullptr) {
    return std::nullopt;
  }
  duckdb::MemoryStream bytes;
  duckdb::BinarySerializer writer(bytes);
  writer.Begin();
  call.function.serialize(writer, call.bind_info.get(), call.function);
  writer.End();
  bytes.Rewind();
  duckdb::BinaryDeserializer reader(bytes);
  reader.Begin();
  return approximate ? read_approximate(reader) : read_exact(reader);
}

}  // namespace cubit::sql
