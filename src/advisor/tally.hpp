#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "advisor/mask.hpp"
#include "storage/segment.hpp"

namespace cubit::advisor {

/// Whether a state is a set or a sketch, which grows with its rows and is slow to merge.
inline bool is_set(const StateSpec& state) { return state.kind >= StateKind::kIds; }

/// What one cuboid takes, over all the segments that have it.
struct StoredSize {
  std::uint64_t segments = 0;
  std::uint64_t cells = 0;
  std::uint64_t blocks = 0;
  std::uint64_t key_bytes = 0;
  std::uint64_t state_bytes = 0;
  std::uint64_t set_bytes = 0;  ///< The part of `state_bytes` that is in sets and sketches.

  /// What a grand total's sets of ids would take more as bitmaps. Having every id, they are stored as runs.
  std::uint64_t saved_by_runs = 0;

  std::uint64_t bytes() const { return key_bytes + state_bytes; }
};

struct DictionarySize {
  std::uint64_t most_values = 0;  ///< In any one segment.
  std::uint64_t bytes = 0;
  std::optional<double> text_bytes;  ///< See `mean_text_bytes`.
};

/// Of a few pages of values; nothing unless it has texts.
std::optional<double> mean_text_bytes(const storage::Dictionary& dictionary);

/// Where the bytes of a cube's segments are. It reads their indexes, and no cells but grand totals.
struct Tally {
  void add(const BoundCube& cube, const Segment& segment);

  std::uint64_t segments = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;

  /// By key, without any dimension that the cube no longer has.
  std::map<Cuboid, StoredSize> cuboids;
  std::vector<std::pair<StateSpec, std::uint64_t>> state_bytes;
  std::map<std::string, DictionarySize> dictionaries;  ///< By meaning.

  /// Of the lookup rows that the builds saw, without their dictionaries.
  std::uint64_t lookup_bytes = 0;
};

}  // namespace cubit::advisor
