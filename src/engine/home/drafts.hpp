#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "catalog/lease.hpp"
#include "engine/home/home.hpp"

namespace cubit::engine {

inline constexpr std::string_view kSegmentExtension = ".segment";

/// Names new files in the folder of segments, and shields them from `remove_unused_files` while it lives.
/// Afterwards only those that the metastore lists survive, so a failure or a crash needs no undoing.
class Drafts {
 public:
  explicit Drafts(Home& home) : home_(home), lease_(home.catalog().leases()) {}

  std::string new_name(std::string_view extension);

  /// Makes a file that survives power loss, and returns its name.
  std::string write(std::string_view extension, const std::function<void(WritableFile&)>& fill);

  /// The same for `count` files at once, which wait for the disk together.
  std::vector<std::string> write(std::string_view extension, std::size_t count,
                                 const std::function<void(std::span<WritableFile* const>)>& fill);

 private:
  Home& home_;
  catalog::Lease lease_;
  std::int64_t owner_ = 0;  ///< The number of the lease, and the start of each name.
  std::uint64_t count_ = 0;
};

/// Removes the files that the metastore does not list, that no live Drafts named, and whose grace is over;
/// also what dead processes spilled. Returns how many.
std::size_t remove_unused_files(Home& home);

/// The same, for when the real work is over and a failure here would only hide its outcome.
void try_to_remove_unused_files(Home& home);

}  // namespace cubit::engine
