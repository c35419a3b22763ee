#include <gtest/gtest.h>

#include <filesystem>

#include "base/file_system.hpp"
#include "fuzz/target.hpp"

namespace cubit::fuzz {
namespace {

/// Files named found-* once made their target fail. The others are well formed, so that fuzzing starts from
/// them.
TEST(FuzzTest, SeedsAreAcceptedAndPastFindingsDoNoHarm) {
  for (const auto& [name, run] : targets()) {
    int seeds = 0;
    for (const auto& entry : std::filesystem::directory_iterator("tests/fuzz/seeds/" + name)) {
      const std::filesystem::path& path = entry.path();
      SCOPED_TRACE(path.string());
      const auto file = local_file_system().map(path);
      const auto replay = [&, run = run] {
        run({reinterpret_cast<const char*>(file->bytes().data()), file->bytes().size()});
      };
      if (path.filename().string().starts_with("found-")) {
        EXPECT_NO_THROW(accepts(replay));
      } else {
        EXPECT_NO_THROW(replay());
        ++seeds;
      }
    }
    EXPECT_GT(seeds, 0) << name;
  }
}

}  // namespace
}  // namespace cubit::fuzz
