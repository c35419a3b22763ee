#pragma once

#include <span>

#include "model/bound.hpp"

namespace cubit {

/// `expr` for a model whose node `i` is now node `numbers[i]`.
BoundExpr renumbered(BoundExpr expr, std::span<const int> numbers);

/// The cube whose one cuboid is a copy of a lookup: its key, then its derived columns.
/// A segment of it, built from that table alone, is how the copy is stored.
BoundCube copy_cube(const BoundCube& cube, const DerivedTable& derived);

}  // namespace cubit
