#pragma once

#include "base/codec/bytes.hpp"
#include "base/column.hpp"

/// Whole columns as plain bytes: quick rather than small, for caches.
namespace cubit {

void write_column(const Column& column, ByteWriter& out);

/// The column holds its own strings.
Column read_column(ByteReader& in);

/// Segment files hold types in this form too.
void write_type(Type type, ByteWriter& out);
Type read_type(ByteReader& in);

}  // namespace cubit
