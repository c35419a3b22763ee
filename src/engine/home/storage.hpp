#pragma once

#include <memory>
#include <string>

#include "base/control.hpp"
#include "base/remote/bucket_files.hpp"
#include "engine/home/home.hpp"

namespace cubit::engine {

/// What the home's file storage.url says; empty if its segments are in its own folder.
std::string storage_url(const Home& home);
std::shared_ptr<BucketFiles> open_bucket(const Home& home, const std::string& url);

/// Copies the segments to `target`, an s3:// URL with nothing under it or "local", checks the copies, makes
/// the home use them, and removes the old ones. Makes the home if there is none. Throws kConflict while a job
/// or a scheduler runs. `home` is of no more use afterwards.
void move_storage(Home& home, const std::string& target, Control& control);

}  // namespace cubit::engine
