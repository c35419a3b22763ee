#pragma once

#include <memory>

#include "advisor/design/design.hpp"

#include "advisor/estimator.hpp"

namespace cubit::advisor {

BoundCube bind_design(sql::Database& database, const ModelDesign& model, const CubeDesign& cube);

/// From a sample of the source; but if the user gave a budget, it may read all rows to keep it.
std::unique_ptr<Estimator> make_estimator(const Setting& setting, const ModelDesign& model,
                                          const CubeDesign& cube);

/// Calls `plan` with ever less room, starting from `budget`, until the bytes that it gives are within that.
/// With no room, it must give none.
void keep_within(double budget, const std::function<double(double room)>& plan);

/// `key` by its dimensions' names, with its size as the reason.
ReasonedList describe_cuboid(const BoundCube& cube, const Cuboid& key, Estimator& estimator);

}  // namespace cubit::advisor
