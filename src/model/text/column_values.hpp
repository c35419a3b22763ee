#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/column.hpp"
#include "model/text/value.hpp"

namespace cubit {

/// Makes `values` what `parse_value` gives for each of `texts`, only much faster for the spellings that
/// programs write. Returns the position of the first text that its type cannot hold, if there is one.
std::optional<std::size_t> parse_values(std::span<const std::string_view> texts, const Spelling& spelling,
                                        Column& values);

}  // namespace cubit
