#pragma once

#include "build/builder.hpp"

/// A merge that several processes share. Each takes an equal stretch of the cells, cut by cuboid and by range
/// of keys, and needs nothing of the others.
namespace cubit::build {

struct Share {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// `segments` were built for `cube` as it is, and every share is given them in the same order.
void merge_share(const BoundCube& cube, std::span<const std::shared_ptr<const Segment>> segments, Share share,
                 WritableFile& file, const Resources& resources);

/// Makes the segment from the files of all the shares, in order, by copying their blocks.
Summary join_shares(std::span<const std::shared_ptr<const Segment>> shares, WritableFile& file,
                    Control& control);

}  // namespace cubit::build
