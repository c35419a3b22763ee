#pragma once

#include <span>
#include <vector>

#include "base/control.hpp"
#include "cells/cells.hpp"

/// Sorts and merges any number of cells in parallel, by cutting them into ranges of keys that fit the cache.
namespace cubit {

/// Takes chunks in any order, with keys of `layout` that may repeat.
Cells regroup(std::vector<CellChunk> chunks, const KeyLayout& layout, Control& control);

/// The cells of a cuboid whose key is `fields` of its parent's, in that order.
Cells roll_up(const Cells& parent, std::span<const std::size_t> fields, Control& control);

}  // namespace cubit
