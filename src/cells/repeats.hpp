#pragma once

#include "cells/ranking.hpp"

namespace cubit {

/// As `rank_values` by bits, and quicker where most values repeat: it sorts only the distinct ones.
Ranking<Column> rank_repeating(const Column& values);

/// Whether a sample shows that `rank_repeating` would be the quicker.
bool repeats_often(const Column& values);

}  // namespace cubit
