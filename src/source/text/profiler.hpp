#pragma once

#include <span>
#include <string>

#include "source/files/format.hpp"
#include "source/text/profile.hpp"

namespace cubit::source {

struct TextColumns {
  std::span<const std::string> names;
  std::span<const TimePattern> patterns;
  const Options& options;
  bool json;  ///< Whether strings come in quotes.
};

/// Adds every text that `scan` reads from `parts` to the profile of its column.
/// Throws UserError(kBadSource) for CSV rows that are no data: the header again, or totals at the end.
void profile_rows(sql::Database& database, const Scan& scan, std::span<const Part> parts,
                  const TextColumns& columns, std::span<Profile> profiles, Control& control);

}  // namespace cubit::source
