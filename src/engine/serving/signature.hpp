#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/answer/candidate.hpp"

namespace cubit::engine {

/// What an answer was made from. While that is unchanged, so is the answer.
struct Signature {
  struct Input {
    std::string name;
    std::string state;

    friend bool operator==(const Input&, const Input&) = default;
  };

  std::vector<Input> tables;  ///< Whose files it read, or whose copies.
  std::vector<Input> cubes;   ///< That answered, or that could have made it an error.

  /// For each aggregation that a cube answered alone, which segments it read; else empty.
  std::vector<std::string> segments;

  std::uint64_t day = 0;  ///< Unless 0, the only value of `current_day` on which it holds.
};

/// Counted from 1970, in UTC, by the clock that SQL reads.
std::uint64_t current_day();

/// Nothing if the answer may change unseen, as one from a database does.
std::optional<Signature> sign(const QueryContext& context, const QueryReport& report,
                              std::span<const std::string> tables_read, std::vector<std::string> segments);

enum class Validity : std::uint8_t {
  kOutdated,
  kCurrent,
  kRenewed,  ///< Cubes changed, but in no segment that it read. The signature now says so.
};

/// Also brings the report's time up to date.
Validity check_signature(const QueryContext& context, const Text& sql, Signature& signature,
                         QueryReport& report);

}  // namespace cubit::engine
