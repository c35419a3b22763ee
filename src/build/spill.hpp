#pragma once

#include <functional>
#include <memory>

#include "build/builder.hpp"

namespace cubit::build {

/// Writes a temporary segment with `write` and opens it. Its name is removed at once, so the disk space comes
/// back when the last reference goes, however the build ends. Any thread may call this.
std::shared_ptr<const Segment> spill(const Resources& resources,
                                     const std::function<void(WritableFile&)>& write);

}  // namespace cubit::build
