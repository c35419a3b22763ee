#include "catalog/catalog.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "catalog/connection.hpp"
#include "catalog/lease.hpp"
#include "catalog/location.hpp"
#include "catalog/unreachable.hpp"
#include "support/errors.hpp"
#include "support/postgresql.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::catalog {
namespace {

using test::fails_with;
using testing::ElementsAre;

class CatalogTest : public testing::Test {
 protected:
  void add(const SegmentRecord& segment) {
    catalog_.write([&](Writer& writer) { writer.add_segment(key_, segment); });
  }

  std::vector<std::string> files() {
    return Catalog(path_).read([&](Reader& reader) { return reader.segment_files(key_); });
  }

  test::TemporaryFolder folder_;
  std::string path_ = test::new_postgresql_metastore().value_or(folder_.file("a home = odd's/metastore.db"));
  Catalog catalog_{path_};
  CubeKey key_{"shop", "sales"};
};

TEST_F(CatalogTest, KeepsOpenRangesAndAnyTextExactly) {
  const FileVersion file{"/data/it's ? :p1 $1 \\ \1 é \xff.csv", "007"};
  add({.file = "a", .range = {}, .rows = std::uint64_t{1} << 62, .inputs = {{file, kTimeless}}});

  const auto segments = Catalog(path_).read([&](Reader& reader) { return reader.segments(key_); });
  ASSERT_EQ(segments.size(), 1);
  EXPECT_EQ(segments[0].range, TimeRange{});
  EXPECT_EQ(segments[0].rows, std::uint64_t{1} << 62);
  ASSERT_EQ(segments[0].inputs.size(), 1);
  EXPECT_EQ(segments[0].inputs[0].file, file);
  EXPECT_EQ(segments[0].inputs[0].range, kTimeless);
}

TEST_F(CatalogTest, SegmentsMayTouchButNotOverlap) {
  add({.file = "b", .range = {9, 100}});
  add({.file = "a", .range = {kOpenStart, 9}});
  EXPECT_THAT([&] { add({.file = "c", .range = {99, 200}}); }, fails_with(ErrorCode::kSegmentOverlap));
  EXPECT_THAT(files(), ElementsAre("a", "b"));
}

TEST_F(CatalogTest, AWriteThatThrowsChangesNothing) {
  add({.file = "old", .range = {0, 1}});
  const auto swap_badly = [&](Writer& writer) {
    writer.retire_segment(key_, "old", 0);
    writer.add_segment(key_, {.file = "new", .range = {0, 2}});
    writer.add_segment(key_, {.file = "clash", .range = {1, 2}});
  };
  EXPECT_THAT([&] { catalog_.write(swap_badly); }, fails_with(ErrorCode::kSegmentOverlap));
  EXPECT_THAT(files(), ElementsAre("old"));
}

TEST_F(CatalogTest, RemembersThatAFileHasNoRows) {
  catalog_.write([&](Writer& writer) { writer.put_extent(key_, {"empty.csv", "1"}, {}); });
  const Extents expected = {{{"empty.csv", "1"}, TimeSet()}};
  EXPECT_EQ(catalog_.read([&](Reader& reader) { return reader.extents(key_); }), expected);
}

TEST_F(CatalogTest, WritersOnSeparateConnectionsGetSeparateJobIds) {
  const auto add_jobs = [&] {
    Catalog own(path_);
    for (int count = 0; count < 10; ++count) {
      own.write([](Writer& writer) { writer.add_job({}, [](JobId) { return true; }); });
    }
  };
  {
    const std::jthread first(add_jobs);
    const std::jthread second(add_jobs);
  }
  const auto jobs = catalog_.read([](Reader& reader) { return reader.jobs({}); });
  ASSERT_EQ(jobs.size(), 20);
  EXPECT_EQ(jobs.front().id, 20);
}

TEST_F(CatalogTest, ADumpLoadsAsTheSameMetastore) {
  add({.file = "a", .range = {}, .inputs = {{{"x.csv", "1"}, {}}}});
  const Dump dump = catalog_.read([](Reader& reader) { return reader.dump(); });
  Catalog copy(folder_.file("copy.db"));
  copy.write([&](Writer& writer) { writer.load(dump); });
  EXPECT_EQ(copy.read([](Reader& reader) { return reader.dump(); }), dump);
  EXPECT_THAT(copy.read([&](Reader& reader) { return reader.segment_files(key_, {5, 6}); }),
              ElementsAre("a"));
}

TEST_F(CatalogTest, ReadingWritesNothing) {
  if (is_postgresql(path_)) {
    GTEST_SKIP() << "It is about SQLite's files.";
  }
  const auto before = std::filesystem::last_write_time(path_) - std::chrono::hours(1);
  const std::filesystem::path home = std::filesystem::path(path_).parent_path();
  std::filesystem::last_write_time(path_, before);
  std::filesystem::last_write_time(home, before);
  EXPECT_THAT(files(), ElementsAre());
  EXPECT_EQ(std::filesystem::last_write_time(path_), before);
  EXPECT_EQ(std::filesystem::last_write_time(home), before);
}

TEST_F(CatalogTest, RefusesALaterVersion) {
  Connection(path_).execute("UPDATE metastore SET version = version + 1");
  EXPECT_THAT([&] { files(); }, fails_with(ErrorCode::kNewerFormat, "Upgrade"));
}

TEST_F(CatalogTest, NamesADamagedMetastore) {
  const std::string path = folder_.write("damaged.db", std::string(4096, 'x'));
  EXPECT_THAT([&] { Catalog{path}; }, fails_with(ErrorCode::kCorrupt, path));
}

TEST_F(CatalogTest, ListsJobsByFilterAndPage) {
  catalog_.write([](Writer& writer) {
    for (const Job& job : {Job{.project = "a", .cube = "x_1", .changed = 30},
                           Job{.project = "a", .cube = "xy1", .status = JobStatus::kFailed, .changed = 10},
                           Job{.project = "b", .cube = "x_1", .kind = JobKind::kMerge, .changed = 20}}) {
      writer.add_job(job, [](JobId) { return true; });
    }
  });
  const auto ids = [&](const JobFilter& filter, const JobPage& page = {}) {
    std::vector<JobId> found;
    for (const Job& job : catalog_.read([&](Reader& reader) { return reader.jobs(filter, page); })) {
      found.push_back(job.id);
    }
    return found;
  };
  EXPECT_THAT(ids({.projects = {"a"}}), ElementsAre(2, 1));
  EXPECT_THAT(ids({.cube_contains = "_"}), ElementsAre(3, 1));
  EXPECT_THAT(ids({.kinds = {JobKind::kBuild}, .statuses = {JobStatus::kRunning}}), ElementsAre(1));
  EXPECT_THAT(ids({.changed_since = 20}, {.by_change = true}), ElementsAre(1, 3));
  EXPECT_THAT(ids({}, {.offset = 1, .limit = 1}), ElementsAre(2));
  EXPECT_EQ(catalog_.read([](Reader& reader) { return reader.count_jobs({}); }).at(JobStatus::kRunning), 2);
}

TEST_F(CatalogTest, RoutineJobsLeaveOneRecordAndNoIdIsUsedTwice) {
  catalog_.write([](Writer& writer) {
    const auto add = [&](bool routine) {
      return writer.add_job({.routine = routine, .status = JobStatus::kFinished}, [](JobId) { return true; });
    };
    add(false);
    add(true);
    add(true);
    writer.remove_job(add(false));
    EXPECT_EQ(add(true), 5);
    EXPECT_THAT(writer.jobs({}), ElementsAre(testing::Field(&Job::id, 5), testing::Field(&Job::id, 1)));
  });
}

TEST_F(CatalogTest, AMetastoreThatHasMovedIsOfNoUseUntilItIsMadeAgain) {
  add({.file = "a", .range = {}});
  Catalog(path_).write(retire_metastore);
  EXPECT_THAT([&] { catalog_.read([](Reader& reader) { return reader.files_in_use(); }); },
              fails_with(ErrorCode::kIo, "moved"));
  EXPECT_THAT([&] { files(); }, fails_with(ErrorCode::kNotFound, "moved"));
  create_metastore(path_);
  EXPECT_THAT(files(), ElementsAre());
}

TEST_F(CatalogTest, WhoeverHasLostALeaseWritesNothingUntilItLetsGo) {
  if (!is_postgresql(path_)) {
    GTEST_SKIP() << "A lock on a file is never lost.";
  }
  Lease lease(catalog_.leases());
  ASSERT_TRUE(lease.try_acquire(7));
  const auto run_out = [&] { Connection(path_).execute("UPDATE leases SET term = 0, expires = 1"); };
  Catalog other(path_);
  run_out();
  add({.file = "late but unnoticed", .range = {0, 1}});
  EXPECT_FALSE(other.leases().is_held(7));
  EXPECT_THROW(add({.file = "too late", .range = {1, 2}}), Unreachable);
  EXPECT_THROW(catalog_.write([](Writer& writer) { writer.add_dictionary_chunk("shop", "ids", 0, "chunk"); }),
               Unreachable);
  EXPECT_TRUE(lease.lost());

  Lease successor(other.leases());
  EXPECT_TRUE(successor.try_acquire(7));
  lease.release();
  EXPECT_TRUE(other.leases().is_held(7));
  add({.file = "afresh", .range = {1, 2}});
  EXPECT_THAT(other.read([](Reader& reader) { return reader.files_in_use(); }),
              testing::UnorderedElementsAre("late but unnoticed", "afresh"));
}

TEST_F(CatalogTest, ALeaseOutlastsTheTransactionThatConfirmedIt) {
  if (!is_postgresql(path_)) {
    GTEST_SKIP() << "A lock on a file is never lost.";
  }
  Lease lease(catalog_.leases());
  ASSERT_TRUE(lease.try_acquire(7));
  Catalog other(path_);
  catalog_.write([&](Writer& writer) {
    catalog_.leases().confirm(writer.connection());
    Connection(path_).execute("UPDATE leases SET term = 0, expires = 1");
    EXPECT_TRUE(other.leases().is_held(7));
  });
  EXPECT_FALSE(other.leases().is_held(7));
}

TEST_F(CatalogTest, ALeaseHasOneHolderAtATime) {
  Leases* const leases = &catalog_.leases();
  EXPECT_FALSE(leases->is_held(1));
  Lease first(*leases);
  Lease second(*leases);
  EXPECT_TRUE(first.try_acquire(1));
  EXPECT_FALSE(second.try_acquire(1));
  EXPECT_TRUE(second.try_acquire(2));
  EXPECT_TRUE(leases->is_held(1));
  first.release();
  EXPECT_FALSE(leases->is_held(1));
  EXPECT_TRUE(leases->is_held(2));
}

}  // namespace
}  // namespace cubit::catalog
