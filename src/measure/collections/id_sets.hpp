#pragma once

#include "measure/states.hpp"

namespace cubit {

/// Sets of 32-bit ids, for exact distinct counts: sorted lists while small, then Roaring bitmaps, which are
/// united straight from the segment file. The input is a BIGINT column of ids; `finish` counts them.
std::unique_ptr<States> make_id_sets();

/// Throws UserError(kCorrupt) if a loaded bitmap breaks Roaring's rules. `load` checks only each one's
/// outline, as this costs more than a query's work on it.
void verify_id_sets(const States& sets);

/// The same sets, with each id from `first` on replaced by `new_ids[id - first]`.
std::unique_ptr<States> renumber_ids(const States& sets, std::uint32_t first,
                                     std::span<const std::uint32_t> new_ids);

/// For each group, as a BIGINT, how many ids are in its set in every one of `sets`.
Column count_common_ids(std::span<const States* const> sets);

}  // namespace cubit
