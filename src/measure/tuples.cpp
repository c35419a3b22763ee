#include "measure/tuples.hpp"

#include <cmath>
#include <limits>

#include "base/short_text.hpp"

namespace cubit {
namespace {

/// Of a value beside a string's bytes: its mark, and two words or a number.
constexpr std::size_t kMostFixedBytes = 17;

char* put_number(std::uint64_t value, char* to) {
  for (; value >= 0x80; value >>= 7) {
    *to++ = static_cast<char>(value | 0x80);
  }
  *to = static_cast<char>(value);
  return to + 1;
}

/// As ByteWriter would. Gives the end.
template <class T>
char* put_value(T value, char* to) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return copy_text(value, put_number(value.size(), to)) + value.size();
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return put_number(zigzag(value), to);
  } else {
    if constexpr (std::is_same_v<T, double>) {
      value = canonical(value);
    }
    std::memcpy(to, &value, sizeof(value));
    return to + sizeof(value);
  }
}

}  // namespace

double canonical(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

Column make_tuples(std::span<const Column* const> columns, TupleNulls nulls) {
  Column tuples({TypeId::kBlob}, columns.front()->size());
  std::size_t most_bytes = columns.size() * tuples.size() * kMostFixedBytes;
  for (const Column* column : columns) {
    for (std::size_t row = 0; column->type().layout() == Layout::kString && row < tuples.size(); ++row) {
      most_bytes += column->values<std::string_view>()[row].size();
    }
  }
  const auto bytes = std::make_shared<Buffer<char>>(most_bytes);
  tuples.keep_alive(bytes);
  char* next = bytes->data();
  for (std::size_t row = 0; row < tuples.size(); ++row) {
    const char* start = next;
    bool has_null = false;
    for (const Column* column : columns) {
      const bool is_null = column->is_null(row);
      has_null |= is_null;
      *next++ = is_null ? 0 : 1;
      if (!is_null) {
        next = with_layout(column->type().layout(),
                           [&]<class T>() { return put_value(column->values<T>()[row], next); });
      }
    }
    tuples.values<std::string_view>()[row] = {start, next};
    if (has_null && nulls == TupleNulls::kSpread) {
      tuples.set_null(row);
    }
  }
  return tuples;
}

Value read_tuple_value(ByteReader& tuple, Layout layout) {
  if (tuple.number() == 0) {
    return {};
  }
  switch (layout) {
    case Layout::kInt64:
      return tuple.signed_number();
    case Layout::kDouble:
      return std::bit_cast<double>(tuple.fixed());
    case Layout::kInt128: {
      const std::uint64_t low = tuple.fixed();
      return static_cast<Int128>(UInt128{tuple.fixed()} << 64 | low);
    }
    default:
      return std::string(tuple.text());
  }
}

}  // namespace cubit
