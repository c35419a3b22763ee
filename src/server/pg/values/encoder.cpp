#include "server/pg/values/encoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>

#include "server/pg/values/interval.hpp"
#include "server/pg/values/lists.hpp"
#include "server/pg/values/numeric.hpp"
#include "sql/value_text.hpp"

namespace cubit::pg {
namespace {

bool has_values(const Column& column) {
  const std::uint8_t* nulls = column.nulls();
  return nulls == nullptr ? column.size() != 0 : std::count(nulls, nulls + column.size(), 0) != 0;
}

bool holds_integers(WireType type) {
  const Oid id = type.oid();
  return id == oid::kInt2 || id == oid::kInt4 || id == oid::kInt8 || id == oid::kNumeric;
}

/// DuckDB's infinite dates and timestamps are the greatest number and its negation.
template <class Integer>
bool is_infinite(std::int64_t time) {
  return time >= std::numeric_limits<Integer>::max() || time <= -std::numeric_limits<Integer>::max();
}

std::optional<Column> in_microseconds(const Column& column) {
  const TypeId id = column.type().id;
  if (id != TypeId::kTimestampS && id != TypeId::kTimestampMs && id != TypeId::kTimestampNs) {
    return std::nullopt;
  }
  Column converted(Type{TypeId::kTimestamp});
  converted.append(column, Rows::range(0, column.size()));
  for (std::int64_t& time : converted.values<std::int64_t>()) {
    if (is_infinite<std::int64_t>(time)) {
      continue;
    }
    if (id == TypeId::kTimestampNs) {
      time = time / 1000 - (time % 1000 < 0 ? 1 : 0);
    } else if (__builtin_mul_overflow(time, id == TypeId::kTimestampS ? 1'000'000 : 1000, &time)) {
      throw Error(state::kOutOfRange, "A timestamp is too far from today. Cast it to VARCHAR.");
    }
  }
  return converted;
}

template <class Integer>
void put_time(results::Appender& out, std::int64_t time, std::int64_t epoch) {
  using Limits = std::numeric_limits<Integer>;
  if (is_infinite<Integer>(time)) {
    return put(out, time > 0 ? Limits::max() : Limits::min());
  }
  if (time <= Limits::min() + epoch) {
    throw Error(state::kOutOfRange, "A date or timestamp is too far in the past. Cast it to VARCHAR.");
  }
  put(out, static_cast<Integer>(time - epoch));
}

template <class Float>
void append_float(results::Appender& out, Float value) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  constexpr Float kFirstWithExponent = std::is_same_v<Float, float> ? 1e6 : 1e15;
  const Float size = std::abs(value);
  const bool is_plain = size == 0 || (size >= static_cast<Float>(1e-4) && size < kFirstWithExponent);
  constexpr std::size_t kLongest = 32;
  out.append_up_to(kLongest, [&](char* start) {
    return std::to_chars(start, start + kLongest, value,
                         is_plain ? std::chars_format::fixed : std::chars_format::scientific)
        .ptr;
  });
}

/// The era stands after the date in `text`, and last in PostgreSQL's.
void append_time(results::Appender& out, std::string_view text) {
  constexpr std::string_view kEra = " (BC)";
  const std::size_t era = text.find(kEra);
  out += text.substr(0, era);
  if (era != std::string_view::npos) {
    (out += text.substr(era + kEra.size())) += " BC";
  }
}

/// For the rarer forms, whose writers take a string.
template <class Write, class Value>
void append_through(results::Appender& out, Write write, const Value& value) {
  std::string text;
  write(text, value);
  out += text;
}

void append_hex(std::string& out, std::string_view bytes) {
  boost::algorithm::hex_lower(bytes, std::back_inserter(out += "\\x"));
}

}  // namespace

Encoder::Encoder(const Column& values, WireType actual, WireType promised, bool binary)
    : microseconds_(in_microseconds(values)),
      values_(microseconds_ ? &*microseconds_ : &values),
      type_(actual),
      binary_(binary) {
  if (promised.oid() == oid::kText) {
    binary_ = false;  // Text is the same in both formats.
  } else if (values.type().is_integer() && holds_integers(promised)) {
    type_ = promised;
  } else if (promised.oid() != actual.oid() && has_values(values)) {
    throw StaleStatement();
  }
}

void Encoder::put_value(results::Appender& out, std::size_t row) {
  if (values_->is_null(row)) {
    return put<std::int32_t>(out, -1);
  }
  put_sized(out, /*counts_itself=*/false, [&] {
    if (type_.is_array) {
      put_array(out, row);
    } else if (binary_) {
      put_binary(out, row);
    } else {
      put_text(out, row);
    }
  });
}

results::Cells& Encoder::cells() { return cells_ ? *cells_ : cells_.emplace(*values_); }

void Encoder::put_text(results::Appender& out, std::size_t row) {
  switch (type_.scalar->oid) {
    case oid::kBool:
      out += values_->values<std::int64_t>()[row] != 0 ? 't' : 'f';
      return;
    case oid::kFloat4:
      return append_float(out, static_cast<float>(values_->values<double>()[row]));
    case oid::kFloat8:
      return append_float(out, values_->values<double>()[row]);
    case oid::kDate:
    case oid::kTimestamp:
    case oid::kTimestampTz:
      return cells().has_plain_dates() ? cells().append_text(out, row) : append_time(out, own_text(row));
    case oid::kInterval:
      return append_through(out, append_interval_text, parse_interval(own_text(row)));
    case oid::kBytea:
      return append_through(out, append_hex, values_->values<std::string_view>()[row]);
    default:
      cells().append_text(out, row);
  }
}

template <class Integer>
void Encoder::put_integer(results::Appender& out, std::size_t row) const {
  const Int128 value = values_->type().layout() == Layout::kInt128 ? values_->values<Int128>()[row]
                                                                   : values_->values<std::int64_t>()[row];
  if (value != static_cast<Integer>(value)) {
    throw Error(state::kOutOfRange, "A value is out of range for {}. Cast it to DECIMAL(38, 0).",
                type_.scalar->standard_name);
  }
  put(out, static_cast<Integer>(value));
}

void Encoder::put_binary(results::Appender& out, std::size_t row) {
  switch (type_.scalar->oid) {
    case oid::kBool:
      return put_integer<std::int8_t>(out, row);
    case oid::kInt2:
      return put_integer<std::int16_t>(out, row);
    case oid::kInt4:
      return put_integer<std::int32_t>(out, row);
    case oid::kInt8:
    case oid::kTime:
      return put_integer<std::int64_t>(out, row);
    case oid::kFloat4:
      return put(out, std::bit_cast<std::uint32_t>(static_cast<float>(values_->values<double>()[row])));
    case oid::kFloat8:
      return put(out, std::bit_cast<std::uint64_t>(values_->values<double>()[row]));
    case oid::kNumeric:
      return append_through(out, put_numeric, own_text(row));
    case oid::kDate:
      return put_time<std::int32_t>(out, values_->values<std::int64_t>()[row], kEpochDays);
    case oid::kTimestamp:
    case oid::kTimestampTz:
      return put_time<std::int64_t>(out, values_->values<std::int64_t>()[row], kEpochMicroseconds);
    case oid::kUuid: {
      const auto bits = static_cast<UInt128>(values_->values<Int128>()[row]) ^ kUuidOrderBit;
      put(out, static_cast<std::uint64_t>(bits >> 64));
      return put(out, static_cast<std::uint64_t>(bits));
    }
    case oid::kInterval: {
      const Interval interval = parse_interval(own_text(row));
      put(out, interval.microseconds);
      put(out, interval.days);
      return put(out, interval.months);
    }
    default:
      out += values_->values<std::string_view>()[row];
  }
}

// NOLINTNEXTLINE(misc-no-recursion): elements are never arrays.
void Encoder::put_array(results::Appender& out, std::size_t row) {
  Elements elements = parse_list(own_text(row));
  // Numerics are written from their text, whatever their precision.
  const Type own{type_.scalar->oid == oid::kNumeric ? TypeId::kVarchar : type_.scalar->own};
  Column column(own);
  for (const std::optional<std::string>& element : elements) {
    column.push_back(element ? sql::value_from_text(*element, own) : Value{});
  }
  const WireType element_type{type_.scalar};
  Encoder encoder(column, element_type, element_type, binary_);
  if (!binary_) {
    for (std::size_t index = 0; index < elements.size(); ++index) {
      if (std::optional<std::string>& element = elements[index];
          element && type_.scalar->oid == oid::kNumeric) {
        // A decimal with no room for whole digits is ".5" in a list.
        const std::size_t sign = element->starts_with('-') ? 1 : 0;
        element->insert(sign, (*element)[sign] == '.' ? 1 : 0, '0');
      } else if (element) {
        results::Appender text(element.emplace());
        encoder.put_text(text, index);
      }
    }
    return append_through(out, append_array_text, elements);
  }
  put<std::int32_t>(out, elements.empty() ? 0 : 1);
  put<std::int32_t>(out, std::ranges::count(elements, std::optional<std::string>()) != 0 ? 1 : 0);
  put(out, type_.scalar->oid);
  if (!elements.empty()) {
    put(out, static_cast<std::int32_t>(elements.size()));
    put<std::int32_t>(out, 1);  // The first index.
  }
  for (std::size_t index = 0; index < elements.size(); ++index) {
    encoder.put_value(out, index);
  }
}

}  // namespace cubit::pg
