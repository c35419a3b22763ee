#pragma once

#include <string>

#include "engine/answer/snapshot.hpp"

namespace cubit::engine {

/// Call before reading `times` of a cube's fact table from the source, for the rows that pass a partition
/// filter. Throws UserError(kNoCube) if that could miss rows that only frozen segments still have.
void refuse_to_miss_frozen_rows(const Snapshot& snapshot, const ServedCube& served, const TimeSet& times,
                                const std::string& filter, Control& control);

/// Where `keeper` has frozen rows that pass the filter, and that neither the source nor `other` has.
TimeSet frozen_times_missed(const Snapshot& snapshot, const ServedCube& keeper, const ServedCube& other,
                            const std::string& filter, Control& control);

}  // namespace cubit::engine
