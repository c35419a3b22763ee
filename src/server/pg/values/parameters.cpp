#include "server/pg/values/parameters.hpp"

#include <algorithm>
#include <bit>
#include <boost/algorithm/hex.hpp>
#include <limits>

#include "server/number_type.hpp"
#include "server/pg/values/lists.hpp"
#include "server/pg/values/numeric.hpp"
#include "sql/result.hpp"
#include "sql/value_text.hpp"

namespace cubit::pg {
namespace {

constexpr std::size_t kMaxDecimalDigits = 38;
constexpr std::size_t kDateLetters = 10;

/// What stands for a numeric where its digits are not known.
constexpr Type kAnyDecimal{TypeId::kDecimal, kMaxDecimalDigits, 10};

/// "2024-01-31 +01", which is how JDBC sends a date.
bool is_date_with_zone(std::string_view text) {
  return text.size() > kDateLetters + 3 && text.size() <= kDateLetters + 10 && text[4] == '-' &&
         (text.substr(kDateLetters, 2) == " +" || text.substr(kDateLetters, 2) == " -");
}

sql::Parameter number_in(std::string_view text) {
  const Type type = server::number_type_for(text);
  return {sql::value_from_text(text, type), type};
}

std::string bytes_in(std::string_view text) {
  if (!text.starts_with("\\x")) {
    if (text.find('\\') != std::string_view::npos) {
      throw Error(state::kInvalidText, "Send a bytea in binary, or in hexadecimal after \\x.");
    }
    return std::string(text);
  }
  try {
    return boost::algorithm::unhex(std::string(text.substr(2)));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw Error(state::kInvalidText, "A bytea needs two hexadecimal digits for each byte.");
  }
}

/// With the era and the zone where cubit's SQL looks for them.
std::string respelled_time(std::string_view text) {
  std::string respelled(text);
  if (is_date_with_zone(text)) {
    respelled.insert(kDateLetters + 1, "00:00:00");
  } else if (text.ends_with(" BC")) {
    respelled.resize(text.size() - 3);
    respelled.insert(text.find(' '), " (BC)");
  }
  return respelled;
}

sql::Parameter from_text(std::string_view text, const ScalarType& type) {
  const Type own{type.own};
  if (type.oid == oid::kNumeric) {
    return number_in(text);
  }
  if (type.oid == oid::kBytea) {
    return {bytes_in(text), own};
  }
  if (own.is_integer() && text.find('.') != std::string_view::npos) {  // A cast would round it.
    throw Error(state::kInvalidText, "A parameter of type {} cannot have a fraction.", type.standard_name);
  }
  return {type.category == 'D' ? sql::value_from_text(respelled_time(text), own)
                               : sql::value_from_text(text, own),
          own};
}

template <class Integer>
std::int64_t read_time(Reader& reader, std::int64_t epoch) {
  using Limits = std::numeric_limits<Integer>;
  const std::int64_t time = reader.get<Integer>();
  if (time == Limits::max() || time == Limits::min()) {
    return time > 0 ? Limits::max() : -Limits::max();
  }
  if (time >= Limits::max() - epoch) {
    throw Error(state::kOutOfRange, "A date or timestamp is too far in the future.");
  }
  return time + epoch;
}

Value read_value(Reader& reader, Oid type) {
  switch (type) {
    case oid::kBool:
      return std::int64_t{reader.get<std::uint8_t>() != 0 ? 1 : 0};
    case oid::kInt2:
      return std::int64_t{reader.get<std::int16_t>()};
    case oid::kInt4:
      return std::int64_t{reader.get<std::int32_t>()};
    case oid::kOid:
      return std::int64_t{reader.get<std::uint32_t>()};
    case oid::kInt8:
      return reader.get<std::int64_t>();
    case oid::kFloat4:
      return double{std::bit_cast<float>(reader.get<std::uint32_t>())};
    case oid::kFloat8:
      return std::bit_cast<double>(reader.get<std::uint64_t>());
    case oid::kDate:
      return read_time<std::int32_t>(reader, kEpochDays);
    case oid::kTimestamp:
    case oid::kTimestampTz:
      return read_time<std::int64_t>(reader, kEpochMicroseconds);
    case oid::kTime: {
      const auto time = reader.get<std::int64_t>();
      if (time < 0 || time > kEpochMicroseconds / kEpochDays) {
        throw Error(state::kOutOfRange, "A time is outside the day.");
      }
      return time;
    }
    case oid::kUuid: {
      const UInt128 high = reader.get<std::uint64_t>();
      return static_cast<Int128>((high << 64 | reader.get<std::uint64_t>()) ^ kUuidOrderBit);
    }
    case oid::kInterval: {
      const auto microseconds = reader.get<std::int64_t>();
      const auto days = reader.get<std::int32_t>();
      return fmt::format("{} months {} days {} microseconds", reader.get<std::int32_t>(), days, microseconds);
    }
    default:
      return std::string(reader.rest());
  }
}

sql::Parameter from_binary(std::string_view bytes, const ScalarType& type) {
  Reader reader(bytes, state::kInvalidBinary);
  sql::Parameter parameter = type.oid == oid::kNumeric
                                 ? number_in(read_numeric(reader))
                                 : sql::Parameter{read_value(reader, type.oid), {type.own}};
  reader.expect_end();
  return parameter;
}

std::string element_text(const sql::Parameter& parameter) {
  Column column(parameter.type);
  column.push_back(parameter.value);
  return std::string(sql::to_text(column).values<std::string_view>().front());
}

Elements read_array(std::string_view bytes, const ScalarType& type) {
  Reader reader(bytes, state::kInvalidBinary);
  const auto dimensions = reader.get<std::uint32_t>();
  reader.get<std::int32_t>();  // Whether it has NULLs.
  if (dimensions > 1 || reader.get<Oid>() != type.oid) {
    throw Error(state::kInvalidBinary, "Expected an array of {} with one dimension.", type.standard_name);
  }
  Elements elements;
  if (dimensions == 1) {
    const auto count = reader.get<std::uint32_t>();
    reader.get<std::int32_t>();  // The first index.
    while (elements.size() < count) {
      const auto size = reader.get<std::int32_t>();
      elements.push_back(size == -1 ? std::nullopt
                                    : std::optional(element_text(from_binary(
                                          reader.bytes(static_cast<std::uint32_t>(size)), type))));
    }
  }
  reader.expect_end();
  return elements;
}

Elements parse_array(std::string_view text, const ScalarType& type) {
  Elements elements = parse_list(text);
  for (std::optional<std::string>& element : elements) {
    if (element) {
      element = element_text(from_text(*element, type));
    }
  }
  return elements;
}

}  // namespace

sql::Parameter decode_parameter(std::string_view bytes, Oid type, bool binary) {
  const WireType known = wire_type_with(type);
  if (known.scalar == nullptr) {
    if (binary) {
      throw Error(state::kUnsupported, "Parameters of type {} must be sent as text.", type);
    }
    return {std::string(bytes)};
  }
  if (known.is_array) {
    return {list_text(binary ? read_array(bytes, *known.scalar) : parse_array(bytes, *known.scalar))};
  }
  return binary ? from_binary(bytes, *known.scalar) : from_text(bytes, *known.scalar);
}

bool needs_type(std::string_view text) {
  return text.starts_with('{') || text.starts_with("\\x") || text.ends_with(" BC") || is_date_with_zone(text);
}

std::string cast_for(Oid type) {
  const WireType known = wire_type_with(type);
  if (known.scalar == nullptr || (!known.is_array && type != oid::kInterval)) {
    return {};
  }
  const Oid scalar = known.scalar->oid;
  const std::string name = scalar == oid::kInterval  ? "INTERVAL"
                           : scalar == oid::kNumeric ? "DECIMAL(38, 18)"
                                                     : Type{known.scalar->own}.name();
  return known.is_array ? name + "[]" : name;
}

sql::Parameter placeholder_for(Oid type) {
  const WireType known = wire_type_with(type);
  if (known.scalar == nullptr || known.is_array) {
    return {};
  }
  return {{}, type == oid::kNumeric ? kAnyDecimal : Type{known.scalar->own}};
}

}  // namespace cubit::pg
