#pragma once

#include <string>

#include "engine/definitions/project.hpp"
#include "engine/home/drafts.hpp"

/// A witness is a merge of many segments that keeps only the lookup rows they saw, matched or not. If changed
/// lookups agree with it, they agree with all those segments, and none of them need be opened.
namespace cubit::engine {

/// Whether to renew it, given how many segments have none, and how many have just been compared one by one.
/// That is soon while lookups keep changing, and otherwise seldom.
constexpr bool is_witness_due(std::size_t without_one, std::size_t compared_alone) {
  return without_one >= 64 || compared_alone >= 4;
}

/// Gives one new witness to the complete segments that agree with `lookup_state`, and none to the rest.
void renew_witness(Home& home, const Cube& cube, const std::string& lookup_state, Drafts& drafts,
                   Control& control);

}  // namespace cubit::engine
