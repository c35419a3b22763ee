#pragma once

#include "query/match/resolver.hpp"

namespace cubit::query {

/// Finds how to compute `call` from cells, and adds the states that it needs to `match`.
/// If there is no way, tells `resolver` why.
MatchedCall match_call(const sql::AggregateCall& call, Resolver& resolver, Match& match);

}  // namespace cubit::query
