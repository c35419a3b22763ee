#pragma once

#include <span>

#include "base/codec/bytes.hpp"
#include "base/column.hpp"

/// Several values as one BLOB, equal to another just where SQL holds all their values equal.
/// Dictionaries and segments hold these bytes, so they never change.
namespace cubit {

enum class TupleNulls : bool {
  kKeep,    ///< A NULL is a value of the tuple.
  kSpread,  ///< A NULL makes the whole tuple NULL.
};

/// `columns` are one or more, of one size.
Column make_tuples(std::span<const Column* const> columns, TupleNulls nulls);

/// Takes the next value of a tuple.
Value read_tuple_value(ByteReader& tuple, Layout layout);

/// The one that stands for all that SQL holds equal to `value`: the zeros are one value, and so are all NaNs.
double canonical(double value);

}  // namespace cubit
