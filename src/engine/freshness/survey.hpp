#pragma once

#include <set>

#include "engine/freshness/listings.hpp"

/// Finds out where in partition time the fact files have rows.
namespace cubit::engine {

/// The extents of the files that `known` lacks: from their paths or statistics, else by reading them.
/// `detailed` gains the paths of those whose statistics left nothing for `survey_wide_files` to narrow.
catalog::Extents survey_new_files(const Listings& listings, const Model& model, const catalog::Extents& known,
                                  Control& control, std::set<std::string>* detailed = nullptr);

/// Narrower extents for those files of `portions` that seem to span more than a month, from one scan of their
/// times. Else one late row or one stray date would involve a file in every segment in between.
catalog::Extents survey_wide_files(const Listings& listings, const Model& model,
                                   std::span<const Portion> portions, const catalog::Extents& known,
                                   Control& control);

inline constexpr Duration kMonth = 31 * kDay;

}  // namespace cubit::engine
