#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/codec/bytes.hpp"
#include "measure/bounds.hpp"
#include "measure/state_spec.hpp"

/// The frame of a segment file, which docs/storage-format.md describes byte by byte.
namespace cubit::storage {

inline constexpr std::string_view kMagic = "CUBITSEG";
inline constexpr std::uint64_t kFormatVersion = 1;

/// The magic, then the version.
inline constexpr std::size_t kHeaderBytes = 16;

/// The footer's offset, then the magic.
inline constexpr std::size_t kTrailerBytes = 16;
inline constexpr std::size_t kChecksumBytes = 8;

/// Bytes of the file that end with their checksum, which `size` includes. An empty section has none.
struct Section {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct DimensionEntry {
  std::string meaning;
  Type type;
  std::uint64_t values = 0;  ///< Without NULL, whose code is the next one.
  bool has_null = false;
  std::uint64_t content_hash = 0;
  std::vector<Section> pages;  ///< Of kBlockSize values each.
  std::vector<Section>
      guide;  ///< The first value of each page, in pages likewise. Only long lists of strings have one.
};

struct CuboidEntry {
  /// Empty for a cuboid of facts. Otherwise this is the meaning of a join, and the cells, which have no
  /// states, are the lookup rows that the build saw through it.
  std::string lookup;

  std::vector<std::uint32_t> dimensions;  ///< Indexes into Footer::dimensions, in key order.
  std::uint64_t cells = 0;
  std::uint64_t blocks = 0;
  Section index;
};

/// A one-to-many join that multiplied fact rows.
struct RepeatingJoin {
  std::string join;    ///< Its meaning.
  std::string digest;  ///< Of all rows of the tables in its branch.

  friend bool operator==(const RepeatingJoin&, const RepeatingJoin&) = default;
};

struct InputBounds {
  std::string input;  ///< As StateSpec has it.
  Bounds bounds;
};

/// What a build learnt about its rows.
struct SourceFacts {
  /// Those of the input's type, unless narrower ones are known.
  Bounds bounds_of(const StateSpec& state) const;

  std::uint64_t rows = 0;     ///< That passed the model's filter.
  bool dropped_rows = false;  ///< Whether any did not.
  std::vector<RepeatingJoin> repeating_joins;
  std::vector<InputBounds> bounds;  ///< Of the inputs of the states for which `has_bounds` holds.
};

inline bool has_bounds(const StateSpec& state) {
  return state.kind == StateKind::kNulls && state.input_type.is_numeric();
}

struct Footer {
  SourceFacts source;
  std::vector<DimensionEntry> dimensions;
  std::vector<StateSpec> states;
  std::vector<CuboidEntry> cuboids;
};

void write_footer(const Footer& footer, ByteWriter& out);
Footer read_footer(ByteReader in);

}  // namespace cubit::storage
