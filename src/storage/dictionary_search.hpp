#pragma once

#include <span>
#include <string_view>

#include "storage/dictionary.hpp"

/// Searches that touch much of a large dictionary. They use all threads.
namespace cubit::storage {

/// The codes of the values that equal any of `wanted`, which has no NULL. A code may come more than once.
Buffer<std::uint32_t> find_all(const Dictionary& dictionary, std::span<const Value* const> wanted);

/// The codes, in order, of the strings that contain `piece`, which is not empty.
Buffer<std::uint32_t> find_containing(const Dictionary& dictionary, std::string_view piece);

}  // namespace cubit::storage
