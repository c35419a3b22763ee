#pragma once

#include <cstdint>

namespace cubit::cli {

enum class Format : std::uint8_t { kTable, kCsv, kJson };

}  // namespace cubit::cli
