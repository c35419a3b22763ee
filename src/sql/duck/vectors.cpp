#include "sql/duck/vectors.hpp"

#include <array>
#include <string_view>

#include "base/error.hpp"
#include "base/simd/kernels.hpp"
#include "sql/duck/errors.hpp"
#include "sql/result.hpp"
#include "sql/value_text.hpp"

namespace cubit::sql {
namespace {

using duckdb::LogicalTypeId;
using duckdb::PhysicalType;

/// By TypeId.
constexpr std::array kLogicalTypes = {
    LogicalTypeId::INVALID,      LogicalTypeId::BOOLEAN,      LogicalTypeId::TINYINT,
    LogicalTypeId::SMALLINT,     LogicalTypeId::INTEGER,      LogicalTypeId::BIGINT,
    LogicalTypeId::HUGEINT,      LogicalTypeId::UTINYINT,     LogicalTypeId::USMALLINT,
    LogicalTypeId::UINTEGER,     LogicalTypeId::UBIGINT,      LogicalTypeId::DECIMAL,
    LogicalTypeId::FLOAT,        LogicalTypeId::DOUBLE,       LogicalTypeId::DATE,
    LogicalTypeId::TIME,         LogicalTypeId::TIMESTAMP,    LogicalTypeId::TIMESTAMP_SEC,
    LogicalTypeId::TIMESTAMP_MS, LogicalTypeId::TIMESTAMP_NS, LogicalTypeId::TIMESTAMP_TZ,
    LogicalTypeId::UUID,         LogicalTypeId::VARCHAR,      LogicalTypeId::BLOB};

/// Calls `action.template operator()<Theirs, Ours>()` with the C++ types of one value.
template <class Action>
void with_physical_type(const duckdb::LogicalType& type, Action&& action) {
  switch (type.InternalType()) {
    case PhysicalType::BOOL:
    case PhysicalType::UINT8:
      return action.template operator()<std::uint8_t, std::int64_t>();
    case PhysicalType::INT8:
      return action.template operator()<std::int8_t, std::int64_t>();
    case PhysicalType::INT16:
      return action.template operator()<std::int16_t, std::int64_t>();
    case PhysicalType::UINT16:
      return action.template operator()<std::uint16_t, std::int64_t>();
    case PhysicalType::INT32:
      return action.template operator()<std::int32_t, std::int64_t>();
    case PhysicalType::UINT32:
      return action.template operator()<std::uint32_t, std::int64_t>();
    case PhysicalType::INT64:
      return action.template operator()<std::int64_t, std::int64_t>();
    case PhysicalType::UINT64:
      return action.template operator()<std::uint64_t, Int128>();
    case PhysicalType::INT128:
      return action.template operator()<duckdb::hugeint_t, Int128>();
    case PhysicalType::FLOAT:
      return action.template operator()<float, double>();
    case PhysicalType::DOUBLE:
      return action.template operator()<double, double>();
    case PhysicalType::VARCHAR:
      return action.template operator()<duckdb::string_t, std::string_view>();
    default:
      throw InternalError("a nested type was not turned into text");
  }
}

/// `value` is a reference because a short string lies inside it.
template <class Ours, class Theirs>
Ours widen(const Theirs& value) {
  if constexpr (std::is_same_v<Theirs, duckdb::string_t>) {
    return {value.GetData(), value.GetSize()};
  } else if constexpr (std::is_same_v<Theirs, duckdb::hugeint_t>) {
    return static_cast<Int128>(static_cast<UInt128>(value.upper) << 64 | value.lower);
  } else {
    return value;
  }
}

template <class Theirs, class Ours>
Theirs narrow(Ours value) {
  if constexpr (std::is_same_v<Theirs, duckdb::string_t>) {
    return {value.data(), static_cast<std::uint32_t>(value.size())};
  } else if constexpr (std::is_same_v<Theirs, duckdb::hugeint_t>) {
    return {static_cast<std::int64_t>(value >> 64), static_cast<std::uint64_t>(value)};
  } else {
    return static_cast<Theirs>(value);
  }
}

template <class Theirs, class Ours>
void widen_all(const Theirs* __restrict source, const duckdb::sel_t* positions, std::size_t count,
               Ours* __restrict target) {
  if (positions == nullptr) {
    for (std::size_t row = 0; row < count; ++row) {
      target[row] = widen<Ours>(source[row]);
    }
  } else {
    for (std::size_t row = 0; row < count; ++row) {
      target[row] = widen<Ours>(source[positions[row]]);
    }
  }
}

/// Has no branch on a row: where NULLs are common, they are also unpredictable.
template <class Ours>
void mark_nulls(const duckdb::UnifiedVectorFormat& format, std::span<Ours> values,
                std::uint8_t* __restrict nulls) {
  const duckdb::validity_t* valid = format.validity.GetData();
  const duckdb::sel_t* positions = format.sel->data();
  Ours spare;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::size_t position = positions == nullptr ? row : positions[row];
    const std::size_t is_valid = (valid[position / 64] >> (position % 64)) & 1;
    nulls[row] = static_cast<std::uint8_t>(is_valid ^ 1);
    *std::array{&values[row], &spare}[is_valid] = Ours{};
  }
}

/// A reader may allocate the mask and then find no NULL. Parquet's dictionaries end with one, used or not.
bool may_have_nulls(const duckdb::UnifiedVectorFormat& format, std::size_t count) {
  if (format.validity.AllValid() || count == 0) {
    return false;
  }
  const std::size_t reached = format.sel->IsSet()
                                  ? simd::kernels().extent_u32(format.sel->data(), count).max + std::size_t{1}
                                  : count;
  return !format.validity.CheckAllValid(reached);
}

/// Adds `count` values of a vector whose type is not kOther, as views.
void append_views(duckdb::Vector& vector, std::size_t count, Column& column) {
  duckdb::UnifiedVectorFormat format;
  vector.ToUnifiedFormat(count, format);
  const std::size_t first = column.size();
  column.resize(first + count);
  const bool has_nulls = may_have_nulls(format, count);
  with_physical_type(vector.GetType(), [&]<class Theirs, class Ours>() {
    const std::span<Ours> added = column.values<Ours>().last(count);
    widen_all(duckdb::UnifiedVectorFormat::GetDataUnsafe<Theirs>(format), format.sel->data(), count,
              added.data());
    if (has_nulls) {
      mark_nulls(format, added, column.mutable_nulls().data() + first);
    }
  });
}

void append_copies(duckdb::Vector& vector, std::size_t count, Column& column) {
  if (column.type().layout() != Layout::kString) {
    append_views(vector, count, column);
    return;
  }
  Column views(column.type());
  append_views(vector, count, views);
  column.append(views, Rows::range(0, count));
}

/// As fill_vector, for a vector whose type is not kOther.
void fill_directly(const Column& column, Rows rows, duckdb::Vector& vector) {
  with_physical_type(vector.GetType(), [&]<class Theirs, class Ours>() {
    const Ours* source = column.values<Ours>().data();
    auto* target = duckdb::FlatVector::GetDataUnsafe<Theirs>(vector);
    rows.for_each(
        [=](std::size_t position, std::size_t row) { target[position] = narrow<Theirs>(source[row]); });
  });
  if (const std::uint8_t* nulls = column.nulls()) {
    duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(vector);
    rows.for_each([&](std::size_t position, std::size_t row) {
      if (nulls[row] != 0) {
        validity.SetInvalid(position);
      }
    });
  }
}

/// `value` is not NULL, and its type is not kOther.
Value widened(const duckdb::Value& value) {
  Value converted;
  with_physical_type(value.type(), [&]<class Theirs, class Ours>() {
    if constexpr (std::is_same_v<Ours, std::string_view>) {
      converted = duckdb::StringValue::Get(value);
    } else {
      converted = widen<Ours>(value.GetValueUnsafe<Theirs>());
    }
  });
  return converted;
}

}  // namespace

Type type_of(const duckdb::LogicalType& type) {
  const auto* const found = std::ranges::find(kLogicalTypes, type.id());
  if (found == kLogicalTypes.end() || type.HasAlias()) {
    return {};
  }
  if (type.id() == LogicalTypeId::DECIMAL) {
    return {TypeId::kDecimal, duckdb::DecimalType::GetWidth(type), duckdb::DecimalType::GetScale(type)};
  }
  return {static_cast<TypeId>(found - kLogicalTypes.begin())};
}

duckdb::LogicalType logical_type_of(Type type) {
  if (type.id == TypeId::kDecimal) {
    return duckdb::LogicalType::DECIMAL(type.precision, type.scale);
  }
  return kLogicalTypes.at(static_cast<std::size_t>(type.id));
}

Value value_of(duckdb::ClientContext& context, const duckdb::Value& value) {
  if (value.IsNull()) {
    return {};
  }
  if (type_of(value.type()).id == TypeId::kOther) {
    return duckdb::StringValue::Get(value.CastAs(context, duckdb::LogicalType::VARCHAR));
  }
  return widened(value);
}

Value value_from_text(std::string_view text, Type type) {
  if (type.id == TypeId::kVarchar) {
    return std::string(text);
  }
  return guarded(ErrorCode::kEvaluation, [&] {
    return widened(duckdb::Value(std::string(text)).DefaultCastAs(logical_type_of(type)));
  });
}

void view_vector(duckdb::ClientContext& context, duckdb::Vector& vector, std::size_t count, Column& column) {
  column.clear();
  if (column.type().id == TypeId::kOther) {
    append_vector(context, vector, count, column);
  } else {
    append_views(vector, count, column);
  }
}

void append_vector(duckdb::ClientContext& context, duckdb::Vector& vector, std::size_t count,
                   Column& column) {
  if (column.type().id == TypeId::kOther) {
    duckdb::Vector text(duckdb::LogicalType::VARCHAR, count);
    duckdb::VectorOperations::Cast(context, vector, text, count);
    append_copies(text, count, column);
  } else {
    append_copies(vector, count, column);
  }
}

void fill_vector(duckdb::ClientContext& context, const Column& column, Rows rows, duckdb::Vector& vector) {
  if (column.type().id == TypeId::kOther) {
    duckdb::Vector text(duckdb::LogicalType::VARCHAR, rows.size());
    fill_directly(column, rows, text);
    duckdb::VectorOperations::Cast(context, text, vector, rows.size());
  } else {
    ensure(column.type().layout() == type_of(vector.GetType()).layout(), "a column has the wrong layout");
    fill_directly(column, rows, vector);
  }
}

Column to_text(const Column& column) {
  Column text(Type{TypeId::kVarchar});
  const Rows all = Rows::range(0, column.size());
  if (column.type().id == TypeId::kVarchar || column.type().id == TypeId::kOther) {
    text.append(column, all);
    return text;
  }
  for (std::size_t first = 0; first < all.size(); first += STANDARD_VECTOR_SIZE) {
    const Rows rows = all.slice(first, std::min<std::size_t>(STANDARD_VECTOR_SIZE, all.size() - first));
    duckdb::Vector values(logical_type_of(column.type()), rows.size());
    duckdb::Vector texts(duckdb::LogicalType::VARCHAR, rows.size());
    fill_directly(column, rows, values);
    duckdb::VectorOperations::DefaultCast(values, texts, rows.size());
    append_copies(texts, rows.size(), text);
  }
  return text;
}

}  // namespace cubit::sql
