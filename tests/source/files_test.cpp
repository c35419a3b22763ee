#include "source/table_files.hpp"

namespace cubit {
namespace {

using ParquetTest = test::TableFiles;
using FoldersTest = test::TableFiles;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

TEST_F(ParquetTest, FilesMayReorderWidenAndGainColumns) {
  copy("a", "SELECT 1 AS n, 1.5 AS p, NULL AS s, 1 AS f");
  copy("b", "SELECT 'x' AS s, 2.25 AS P, 5000000000 AS n, true AS b, 0.5::DOUBLE AS f");
  EXPECT_EQ(apply(), "n BIGINT, p DECIMAL(3,2), s VARCHAR, f DOUBLE, b BOOLEAN");
  EXPECT_EQ(rows(), "1|1.50|NULL|1.0|NULL; 5000000000|2.25|x|0.5|true");
  EXPECT_EQ(query(source_->select({}, "", control_)), "");
  EXPECT_EQ(source_->expected_rows(source_->list().parts, control_), 2);
}

TEST_F(ParquetTest, ALaterFileIsNeverCastWithLoss) {
  copy("b", "SELECT 1 AS n, 1.5 AS p, DATE '2024-01-01' AS d, 1::DOUBLE AS f");
  apply();
  for (const char* changed : {"1.5::DOUBLE AS n", "'007' AS n", "1.25 AS p",
                              "TIMESTAMP '2024-01-01 08:00:00' AS d", "9007199254740993 AS f"}) {
    for (const char* name : {"a", "c"}) {
      const std::string path = copy(name, fmt::format("SELECT * REPLACE ({}) FROM read_parquet({})", changed,
                                                      quote_text(folder_.file("t/b"))));
      expect_reading_fails(path + ": column '");
      std::filesystem::remove(path);
    }
  }
  copy("c", "SELECT 1 AS n");
  expect_reading_fails("the column 'p' is missing");
}

TEST_F(ParquetTest, ConflictingTypesNeedADeclaredOneWhichConvertsExactly) {
  copy("a", "SELECT 1 AS n, 0.25::DOUBLE AS p");
  copy("b", "SELECT '2' AS n, 0.5::DOUBLE AS p");
  expect_apply_fails("choose its type under 'columns'");
  apply("columns: {n: INTEGER, p: DECIMAL(9,2)}");
  EXPECT_EQ(rows(), "1|0.25; 2|0.50");
  apply("columns: {n: VARCHAR, p: DECIMAL(9,1)}");
  expect_reading_fails("'0.25'");
}

TEST_F(ParquetTest, StatisticsOfAnotherTypeOrOfAFolderColumnMisleadNoFilter) {
  copy("k=1/a", "SELECT 7 AS k, 15 AS p");
  apply("columns: {p: DECIMAL(12,1)}");
  EXPECT_EQ(rows("k = 1 AND p = 15"), "1|15.0");
}

TEST_F(FoldersTest, HiveFoldersBecomeColumnsInEveryFormat) {
  for (const std::string format : {"FORMAT parquet", "FORMAT csv", "FORMAT json"}) {
    copy("dt=2024-01-01/m=01/s=a%2Fb/000000_0", "SELECT 1::BIGINT AS n", format);
    copy("dt=__HIVE_DEFAULT_PARTITION__/m=12/s=null/000000_0", "SELECT 2::BIGINT AS n", format);
    EXPECT_EQ(apply(), "n BIGINT, dt DATE, m VARCHAR, s VARCHAR");
    EXPECT_EQ(rows(), "1|2024-01-01|01|a/b; 2|NULL|12|null");
    EXPECT_EQ(rows("s = 'null'"), "2|NULL|12|null");
    EXPECT_EQ(rows("dt IS NULL"), "2|NULL|12|null");
    EXPECT_EQ(rows("m = '05'"), "");
  }
}

TEST_F(FoldersTest, AFilterOnAFolderColumnOpensNoOtherFolder) {
  copy("dt=2024-01-01/a", "SELECT 1 AS n");
  apply();
  write("dt=2024-01-02/a", "PAR1 damaged");
  EXPECT_EQ(rows("dt < DATE '2024-01-02'"), "1|2024-01-01");
  EXPECT_EQ(query(fmt::format("WITH c AS NOT MATERIALIZED ({}) SELECT sum(a.n + b.n) FROM c a, c b",
                              select("dt = '2024-01-01'"))),
            "2");
  expect_reading_fails("dt=2024-01-02/a");
}

TEST_F(FoldersTest, HiddenStagingAndEmptyFilesAreLeftOut) {
  for (const char* name :
       {".a.crc", "_temporary/0/a", ".hive-staging_1/a", "_SUCCESS", "a._COPYING_", "README.md"}) {
    write(name, "x\n9\n");
  }
  write("empty", "");
  write("a[1]*'.csv", "x\n1\n");
  apply();
  EXPECT_EQ(rows(), "1");
}

TEST_F(FoldersTest, GlobsMatchStepByStep) {
  write("a.csv", "x\n1\n");
  write("k=2/b.csv", "x\n2\n");
  write("k=2/deep/c.csv", "x\n3\n");
  write("k=2/notes.txt", "{}");
  std::filesystem::create_directory_symlink("..", folder_.file("t/k=2/loop"));
  apply("", "t/*.csv");
  EXPECT_EQ(rows(), "1");
  apply("", "t/k=*/[b]*");
  EXPECT_EQ(rows(), "2|2");
  apply("", "t/**/*.csv");
  EXPECT_EQ(rows(), "1|NULL; 2|2; 3|2");
  expect_apply_fails("narrow the table's 'path'");
}

TEST_F(FoldersTest, ASignatureChangesWhenAFileIsReplacedWithItsSizeAndTimeKept) {
  const std::string path = write("a", "x\n1\n");
  apply();
  const source::Part before = source_->list().parts.at(0);
  EXPECT_TRUE(source_->is_unchanged(before));
  const std::string other = folder_.write("b", "x\n2\n");
  std::filesystem::last_write_time(other, std::filesystem::last_write_time(path));
  std::filesystem::rename(other, path);
  EXPECT_FALSE(source_->is_unchanged(before));
  std::filesystem::remove_all(folder_.path() + "/t");
  EXPECT_THAT([&] { source_->list(); }, test::fails_with(ErrorCode::kBadSource, "'path'"));
}

TEST_F(FoldersTest, AFolderWithoutItsMarkerIsUnfinished) {
  write("k=1/a", "x\n1\n");
  write("k=2/a", "x\n1\n");
  apply();
  EXPECT_THAT(source_->list().unfinished, IsEmpty());
  const std::string marker = write("k=1/_SUCCESS", "");
  apply();
  EXPECT_THAT(source_->list().unfinished, ElementsAre(EndsWith("/t/k=2/")));
  std::filesystem::remove(marker);
  EXPECT_THAT(source_->list().unfinished, ElementsAre(EndsWith("/t/")));
  write("_SUCCESS", "");
  EXPECT_THAT(source_->list().unfinished, IsEmpty());
}

TEST_F(FoldersTest, ATableMayBeDeclaredBeforeItHasFiles) {
  write(".keep", "");
  expect_apply_fails("has no data");
  apply("columns: {n: INTEGER, dt: VARCHAR}");
  EXPECT_EQ(rows(), "");
  copy("dt=2024-01-01/a", "SELECT 1 AS n");
  EXPECT_EQ(rows(), "1|2024-01-01");
}

}  // namespace
}  // namespace cubit
