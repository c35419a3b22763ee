#include "build/spill.hpp"

#include <atomic>

namespace cubit::build {

std::shared_ptr<const Segment> spill(const Resources& resources,
                                     const std::function<void(WritableFile&)>& write) {
  static std::atomic<std::uint64_t> files_made = 0;
  const std::string path = fmt::format("{}.{}", resources.spill_prefix, ++files_made);
  FileSystem& files = resources.spill_files;
  std::shared_ptr<const Segment> segment;
  try {
    write(*files.create(path));
    segment = Segment::open(files, path);
  } catch (...) {
    files.remove(path);
    throw;
  }
  files.remove(path);
  return segment;
}

}  // namespace cubit::build
