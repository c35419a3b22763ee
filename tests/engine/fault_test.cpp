#include <fstream>

#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using Fault = FaultyDisk::Fault;
using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// The cube answers from its segments alone, so that the source cannot make up for one that is lost.
class FaultTest : public ShopTest, public testing::WithParamInterface<Fault> {
 protected:
  FaultTest() { build_daily(2, {.cube = ", freshness: built"}); }

  std::string state() {
    std::string text = answer(kByCity);
    for (const engine::SegmentInfo& segment : engine_->segments({"c"}).segments) {
      text += segment.status == engine::SegmentStatus::kReady ? ' ' + segment.name : "";
    }
    return text;
  }

  void reset_home() {
    engine_.reset();
    std::filesystem::remove_all(options_.home);
    std::filesystem::copy(folder_.file("saved"), options_.home, std::filesystem::copy_options::recursive);
    restart();
  }

  /// Returns whether the command was acknowledged.
  static bool try_command(const std::function<void()>& command) {
    try {
      command();
      return true;
    } catch (const UserError& error) {
      EXPECT_EQ(name_of(error.code()), name_of(ErrorCode::kIo)) << error.what();
      return false;
    }
  }

  void expect_before_or_after_at_every_step(const std::function<void()>& command) {
    std::filesystem::copy(options_.home, folder_.file("saved"), std::filesystem::copy_options::recursive);
    const std::string before = state();
    command();
    const std::string after = state();
    const std::size_t files_after = file_count();
    ASSERT_NE(before, after);

    int step = 0;
    for (bool struck = true; struck; ++step) {
      SCOPED_TRACE(step);
      reset_home();
      bool acknowledged = false;
      struck = disk_.run_with_fault(GetParam(), step, [&] {
        acknowledged = try_command(command);
        engine_.reset();
      });
      restart();
      ASSERT_THAT(state(), AnyOf(acknowledged ? after : before, after));
      command();
      ASSERT_EQ(state(), after);
      ASSERT_EQ(file_count(), files_after);
    }
    EXPECT_GT(step, 15);
  }
};

std::string fault_name(const testing::TestParamInfo<Fault>& info) {
  return std::array{"Error", "FullDisk", "PowerLoss"}.at(static_cast<std::size_t>(info.param));
}

INSTANTIATE_TEST_SUITE_P(Faults, FaultTest, testing::Values(Fault::kError, Fault::kFull, Fault::kPowerLoss),
                         fault_name);

TEST_P(FaultTest, ABuildLeavesTheCubeAsBeforeOrAfter) {
  write_days(3, 3);
  expect_before_or_after_at_every_step([&] { build(); });
}

TEST_P(FaultTest, AddingALateFileLeavesTheCubeAsBeforeOrAfter) {
  write_day(1, "3,tea,500\n", "late.csv");
  expect_before_or_after_at_every_step([&] { build(); });
}

TEST_P(FaultTest, ARefreshLeavesTheCubeAsBeforeOrAfter) {
  write_day(2, "3,tea,500\n");
  expect_before_or_after_at_every_step([&] { engine_->refresh(days(2, 2), control_); });
}

TEST_P(FaultTest, AMergeLeavesTheCubeAsBeforeOrAfter) {
  expect_before_or_after_at_every_step([&] { engine_->merge({"c"}, control_); });
}

class DamageTest : public ShopTest {
 protected:
  DamageTest() {
    build_daily(2);
    file_ = engine_->segments({"c"}).segments.at(0).file;
  }

  void flip(std::streamoff offset) {
    std::fstream file(file_, std::ios::in | std::ios::out | std::ios::binary);
    const auto byte = static_cast<char>(file.seekg(offset).get() ^ 0x10);
    file.seekp(offset).put(byte);
  }

  std::string file_;
};

TEST_F(DamageTest, AFlippedByteAnywhereGivesANamedErrorOrTheRightAnswer) {
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(file_));
  int errors = 0;
  for (std::streamoff offset = 0; offset < size; ++offset) {
    flip(offset);
    engine_->poll();  // With the next, this closes the file.
    try {
      ASSERT_EQ(answer(kByCity), "cube: Oslo 3, Rome 30") << offset;
    } catch (const UserError& error) {
      ASSERT_THAT(error.code(), AnyOf(ErrorCode::kCorrupt, ErrorCode::kNewerFormat)) << error.what();
      ASSERT_THAT(error.what(), HasSubstr(file_));
      ++errors;
    }
    flip(offset);
  }
  EXPECT_GT(errors, size / 4);
}

TEST_F(DamageTest, VerifyNamesADamagedFileAndRefreshRepairsIt) {
  flip(static_cast<std::streamoff>(std::filesystem::file_size(file_) / 2));
  EXPECT_THAT(engine_->verify({"c"}, control_).problems, ElementsAre(HasSubstr(file_)));
  EXPECT_THAT([&] { engine_->merge({"c"}, control_); }, fails_with(ErrorCode::kCorrupt, file_));
  EXPECT_THAT([&] { engine_->backup(folder_.file("backup"), control_); },
              fails_with(ErrorCode::kCorrupt, file_));
  engine_->refresh(days(1, 1), control_);
  EXPECT_THAT(engine_->verify({"c"}, control_).problems, ElementsAre());
}

TEST_F(DamageTest, AMissingFileIsANamedError) {
  std::filesystem::remove(file_);
  EXPECT_THAT([&] { answer(kTotal); }, fails_with(ErrorCode::kCorrupt, file_));
  engine_->refresh({"c"}, control_);
  EXPECT_EQ(answer(kTotal), "cube: 33");
}

TEST_F(DamageTest, VerifyFindsASoundFileWithTheWrongRows) {
  std::filesystem::copy_file(engine_->segments({"c"}).segments.at(1).file, file_,
                             std::filesystem::copy_options::overwrite_existing);
  const engine::VerifyReport report = engine_->verify({"c"}, control_);
  EXPECT_EQ(report.compared, 2);
  EXPECT_THAT(report.problems, ElementsAre(HasSubstr("[2024-01-01, 2024-01-02)")));
}

}  // namespace
}  // namespace cubit::test
