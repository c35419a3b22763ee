#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/control.hpp"
#include "base/file_system.hpp"
#include "storage/dependencies.hpp"
#include "storage/dictionary.hpp"
#include "storage/stored_cuboid.hpp"

namespace cubit {

/// An immutable segment file, open for reading. Any thread may call any method.
/// Damage is found when the damaged part is first read, and is a UserError(kCorrupt) that names the file.
class Segment {
 public:
  static std::shared_ptr<const Segment> open(FileSystem& files, const std::string& path) {
    return std::make_shared<Segment>(files, path);
  }

  Segment(FileSystem& files, const std::string& path);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  const storage::SourceFacts& source() const { return footer_.source; }

  /// The fact rows that it aggregates.
  std::uint64_t source_rows() const { return footer_.source.rows; }

  /// The cells of all its cuboids.
  std::uint64_t cells() const;
  std::uint64_t bytes() const { return file_.size(); }

  /// The whole file, unchecked, for copying it.
  std::span<const std::byte> contents() const { return file_.unchecked({0, file_.size()}); }

  std::span<const storage::Dictionary> dimensions() const { return dimensions_; }
  std::optional<std::size_t> find_dimension(std::string_view meaning) const;

  /// The first is the row count.
  std::span<const StateSpec> states() const { return footer_.states; }
  std::optional<std::size_t> find_state(const StateSpec& state) const;

  /// The cuboids of facts, fewest cells first.
  std::span<const storage::StoredCuboid> cuboids() const { return cuboids_; }

  /// The dimensions that any of them has.
  std::span<const std::size_t> cuboid_dimensions() const { return cuboid_dimensions_; }

  /// The lookup rows that the build saw through the join of that meaning; null if it had no such join.
  const storage::StoredCuboid* find_lookup(std::string_view join) const;

  /// All of those, fewest cells first.
  std::span<const storage::StoredCuboid> lookups() const { return lookups_; }

  const storage::Dependencies& dependencies() const { return dependencies_; }

  /// Checks every checksum, and the inside of every bitmap.
  void verify(Control& control) const;

 private:
  storage::CheckedFile file_;
  storage::Footer footer_;
  std::vector<storage::Dictionary> dimensions_;
  std::vector<storage::StoredCuboid> cuboids_;
  std::vector<storage::StoredCuboid> lookups_;
  std::vector<std::size_t> cuboid_dimensions_;
  storage::Dependencies dependencies_{*this};
};

/// The meaning of the hidden dimension that says whether a row found a match through a join.
/// Every cuboid has one for each join. Where all rows matched it has one value, and takes no space.
std::string matched_meaning(std::string_view join);

/// The meaning of one part of the keys in the lookup rows seen through a join; `foreign` is that of its fact
/// side.
std::string seen_key_meaning(std::string_view join, std::size_t part, std::string_view foreign);

/// Whether `key` is such a part, `dimension` is its fact side, and the two give each value the same code.
bool is_seen_key_of(const storage::Dictionary& key, const storage::Dictionary& dimension);

}  // namespace cubit
