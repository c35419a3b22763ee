#include <duckdb/main/extension/extension_loader.hpp>
#include <unordered_map>

#include "base/text.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/files.hpp"
#include "sql/json_members.hpp"

namespace cubit::sql {
namespace {

/// Puts the members of each object of a chunk into the fields that have their names.
class FieldFiller {
 public:
  FieldFiller(duckdb::Vector& objects, duckdb::Vector& result, bool keep_quotes)
      : fields_(duckdb::StructVector::GetEntries(result)), keep_quotes_(keep_quotes) {
    for (const auto& [name, type] : duckdb::StructType::GetChildTypes(result.GetType())) {
      positions_.emplace(name, positions_.size());
    }
    for (const duckdb::unique_ptr<duckdb::Vector>& field : fields_) {
      field->SetVectorType(duckdb::VectorType::FLAT_VECTOR);
      duckdb::FlatVector::Validity(*field).SetAllInvalid(STANDARD_VECTOR_SIZE);
      duckdb::StringVector::AddHeapReference(*field, objects);
    }
  }

  /// Returns what is wrong with the row, or "".
  std::string fill(std::size_t row, std::string_view object) {
    if (!object.starts_with('{')) {
      return object == "null" ? "" : "is not an object";
    }
    JsonMembers members(object);
    for (std::size_t index = 0; const auto member = members.next(); ++index) {
      duckdb::Vector* field = field_of(index, member->key);
      if (field == nullptr || member->value == "null") {
        continue;
      }
      duckdb::ValidityMask& valid = duckdb::FlatVector::Validity(*field);
      if (valid.RowIsValidUnsafe(row)) {
        return fmt::format("has the key {} twice", member->key);
      }
      valid.SetValidUnsafe(row);
      duckdb::FlatVector::GetData<duckdb::string_t>(*field)[row] = text_of(member->value, *field);
    }
    return {};
  }

 private:
  /// Rows mostly have their keys in the order of the row before.
  duckdb::Vector* field_of(std::size_t index, std::string_view key) {
    last_keys_.resize(std::max(last_keys_.size(), index + 1));
    auto& [last_key, field] = last_keys_[index];
    if (key != last_key) {
      const auto found = positions_.find(unquoted(key, scratch_));
      field = found == positions_.end() ? nullptr : fields_[found->second].get();
      last_key = key;
    }
    return field;
  }

  duckdb::string_t text_of(std::string_view value, duckdb::Vector& field) {
    if (value.starts_with('"') && !keep_quotes_) {
      value = unquoted(value, scratch_);
    } else if (value.starts_with('{') || value.starts_with('[')) {
      value = compacted(value, scratch_);
    }
    return value.data() == scratch_.data()
               ? duckdb::StringVector::AddStringOrBlob(
                     field, {value.data(), static_cast<std::uint32_t>(value.size())})
               : duckdb::string_t(value.data(), static_cast<std::uint32_t>(value.size()));
  }

  duckdb::vector<duckdb::unique_ptr<duckdb::Vector>>& fields_;
  bool keep_quotes_;
  std::unordered_map<std::string_view, std::size_t> positions_;
  std::vector<std::pair<std::string_view, duckdb::Vector*>> last_keys_;
  std::string scratch_;
};

/// cubit_json_fields(object, file, NULL of the struct, keep quotes)
void split_objects(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  if (arguments.size() == 0) {
    return;
  }
  duckdb::UnifiedVectorFormat objects;
  arguments.data[0].ToUnifiedFormat(arguments.size(), objects);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  FieldFiller filler(arguments.data[0], result, arguments.GetValue(3, 0).GetValue<bool>());
  for (std::size_t row = 0; row < arguments.size(); ++row) {
    const duckdb::idx_t index = objects.sel->get_index(row);
    if (!objects.validity.RowIsValid(index)) {
      continue;
    }
    const duckdb::string_t& text = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(objects)[index];
    const std::string_view object(text.GetData(), text.GetSize());
    if (const std::string fault = filler.fill(row, object); !fault.empty()) {
      throw duckdb::IOException(
          fmt::format("{}: the row {} {}. Correct the file: each row must be one JSON object.",
                      arguments.GetValue(1, row).ToString(), excerpt(object), fault));
    }
  }
}

}  // namespace

void register_json_fields(duckdb::DatabaseInstance& instance) {
  using duckdb::LogicalType;
  duckdb::ScalarFunction split(
      "cubit_json_fields",
      {LogicalType::JSON(), LogicalType::VARCHAR, LogicalType::ANY, LogicalType::BOOLEAN}, LogicalType::ANY,
      split_objects, bind_type_of_third);
  split.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  split.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  duckdb::ExtensionLoader(instance, "cubit").RegisterFunction(std::move(split));
}

std::string json_fields_sql(const std::string& object, const std::string& file,
                            std::span<const std::string> keys, bool keep_quotes) {
  std::vector<std::string> fields;
  for (const std::string& key : keys) {
    fields.push_back(quote_name(key) + " VARCHAR");
  }
  return fmt::format("cubit_json_fields({}, {}, NULL::STRUCT({}), {})", object, file, join(fields, ", "),
                     keep_quotes);
}

}  // namespace cubit::sql
