#pragma once

#include <cstdint>

#include "engine/definitions/project.hpp"

/// The webhook's `dead_letters` events. A cube sends at most one in five minutes, which counts all the bad
/// messages since the last: else one-second builds would crowd every other event out of the outbox.
namespace cubit::engine {

/// In the transaction that publishes them.
void count_dead_letters(catalog::Writer& writer, const Cube& cube, std::uint64_t count, catalog::JobId job,
                        Time now);

/// Sends what had to wait, if its time has come.
void tell_of_dead_letters(Home& home, const Cube& cube);

}  // namespace cubit::engine
