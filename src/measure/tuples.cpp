#include "measure/tuples.hpp"

#include <cmath>
#include <limits>
#include "base/text.hpp"

namespace cubit {
namespace {

template <class T>
void write_value(T value, ByteWriter& out) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    out.text(value);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    out.signed_number(value);
  } else if constexpr (std::is_same_v<T, double>) {
    out.fixed(std::bit_cast<std::uint64_t>(canonical(value)));
  } else {
    out.fixed(static_cast<std::uint64_t>(value));
    out.fixed(static_cast<std::uint64_t>(value >> 64));
  }
}

}  // namespace

double canonical(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

Column make_tuples(std::span<const Column* const> columns, TupleNulls nulls) {
  Column tuples({TypeId::kBlob}, columns.front()->size());
  ByteWriter tuple;
  for (std::size_t row = 0; row < tuples.size(); ++row) {
    tuple.clear();
    bool has_null = false;
    for (const Column* column : columns) {
      const bool is_null = column->is_null(row);
      has_null |= is_null;
      tuple.number(is_null ? 0 : 1);
      if (!is_null) {
        with_layout(column->type().layout(),
                    [&]<class T>() { write_value(column->values<T>()[row], tuple); });
      }
    }
    if (has_null && nulls == TupleNulls::kSpread) {
      tuples.set_null(row);
    } else {
      tuples.values<std::string_view>()[row] = tuples.hold(as_text(tuple.bytes()));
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
