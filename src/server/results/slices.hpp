#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/column.hpp"

namespace cubit::results {

/// Appends to `out` the form that the rows of `slice` are sent in. They stand from `position` on among the
/// rows that were given.
using SliceWriter =
    std::function<void(std::span<const Column> slice, std::size_t position, std::string& out)>;

/// Writes `rows` of `batch` to `out` a slice at a time, calling `written` after each. Up to `threads` slices
/// are in the making at once, each in a string of its own; with one thread they go straight into `out`.
void write_in_slices(std::span<const Column> batch, Rows rows, std::size_t threads, std::string& out,
                     const SliceWriter& write, const std::function<void()>& written);

}  // namespace cubit::results
