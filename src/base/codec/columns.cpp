#include "base/codec/columns.hpp"

#include <algorithm>

namespace cubit {

void write_type(Type type, ByteWriter& out) {
  out.number(static_cast<std::uint8_t>(type.id));
  out.number(type.precision);
  out.number(type.scale);
}

Type read_type(ByteReader& in) {
  constexpr std::uint64_t kMaxDigits = 38;
  return {static_cast<TypeId>(in.number_up_to(static_cast<std::uint8_t>(TypeId::kBlob))),
          static_cast<std::uint8_t>(in.number_up_to(kMaxDigits)),
          static_cast<std::uint8_t>(in.number_up_to(kMaxDigits))};
}

void write_column(const Column& column, ByteWriter& out) {
  write_type(column.type(), out);
  out.number(column.size());
  with_layout(column.type().layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (const std::string_view text : column.values<T>()) {
        out.text(text);
      }
    } else {
      out.append(std::as_bytes(column.values<T>()));
    }
  });
  out.sized(std::as_bytes(std::span(column.nulls(), column.nulls() == nullptr ? 0 : column.size())));
}

Column read_column(ByteReader& in) {
  const Type type = read_type(in);
  Column column(type, in.length());
  with_layout(type.layout(), [&]<class T>() {
    const std::span<T> values = column.values<T>();
    if constexpr (std::is_same_v<T, std::string_view>) {
      std::ranges::generate(values, [&] { return column.hold(in.text()); });
    } else {
      std::ranges::copy(in.take(values.size_bytes()), std::as_writable_bytes(values).begin());
    }
  });
  if (const std::span<const std::byte> nulls = in.sized(); !nulls.empty()) {
    ByteReader::expect(nulls.size() == column.size());
    std::ranges::copy(nulls, std::as_writable_bytes(column.mutable_nulls()).begin());
  }
  return column;
}

}  // namespace cubit
