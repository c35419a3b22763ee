#pragma once

#include <span>
#include <string_view>

#include "base/codec/integers.hpp"
#include "base/column.hpp"

/// Encodes up to kBlockSize values of any layout. NULLs are the caller's to record.
namespace cubit {

/// Whether the values ascend, so that their differences are smaller than they are.
enum class Order : bool { kAny, kAscending };

void pack_values(std::span<const std::int64_t> values, Order order, ByteWriter& out);
void pack_values(std::span<const Int128> values, Order order, ByteWriter& out);
void pack_values(std::span<const double> values, Order order, ByteWriter& out);
void pack_values(std::span<const std::string_view> values, Order order, ByteWriter& out);

void unpack_values(ByteReader& in, Order order, std::span<std::int64_t> values);
void unpack_values(ByteReader& in, Order order, std::span<Int128> values);
void unpack_values(ByteReader& in, Order order, std::span<double> values);

/// Fills all of `column`, which holds the bytes of its strings.
void unpack_values(ByteReader& in, Order order, Column& column);

}  // namespace cubit
