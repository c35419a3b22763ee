#include "source/hive/hive.hpp"

#include <cstdlib>

#include "model/sources.hpp"
#include "source/hive/metastore.hpp"
#include "source/hive/reading.hpp"
#include "source/table_files.hpp"
#include "sql/files.hpp"

namespace cubit::source::hive {
namespace {

using test::fails_with;
using HiveTest = test::TableFiles;

TEST_F(HiveTest, TypesBecomeThoseOfSql) {
  EXPECT_EQ(sql_type("decimal", false), "decimal(10,0)");
  EXPECT_EQ(sql_type("varchar(20)", false), "VARCHAR");
  EXPECT_EQ(sql::parse_type(sql_type("map<string,array<struct<a:decimal(9,2),b:char(1)>>>", false)).name,
            "MAP(VARCHAR, STRUCT(a DECIMAL(9,2), b VARCHAR)[])");
  EXPECT_EQ(sql_type("array<int>", true), "VARCHAR");
}

TEST_F(HiveTest, AnAddressWithABadPortIsAMistake) {
  for (const std::string port : {"", "x", "-1", "74619"}) {
    const SourceDefinition source{{"lake"}, {{"hive", {"thrift://127.0.0.1:" + port}}}};
    EXPECT_THAT([&] { const Metastore metastore(source); },
                fails_with(ErrorCode::kInvalidDefinition, "HOST:PORT"))
        << port;
  }
}

TEST_F(HiveTest, ALocationIsReadOnlyWhereItIsMounted) {
  const std::string mounts = "s3a://lake/=/mnt/s3, hdfs://main:8020=/mnt/hdfs";
  EXPECT_EQ(local_path({}, "file:/data/t", mounts), "/data/t");
  EXPECT_EQ(local_path({}, "file:///data/t", ""), "/data/t");
  EXPECT_EQ(local_path({}, "hdfs://main:8020/w/t", mounts), "/mnt/hdfs/w/t");
  EXPECT_EQ(local_path({}, "s3a://lake/t", mounts), "/mnt/s3/t");
  EXPECT_THAT([&] { local_path({}, "hdfs://main:80200/t", mounts); },
              fails_with(ErrorCode::kUnsupported, "mounts"));
}

TEST_F(HiveTest, ALocationInS3IsReadThereIfThereAreCredentials) {
  ::unsetenv("AWS_ACCESS_KEY_ID");
  EXPECT_THAT([&] { local_path({}, "s3a://lake/t", ""); }, fails_with(ErrorCode::kUnsupported, "AWS"));
  EXPECT_EQ(local_path({}, "hdfs://main/w/t", "hdfs://main=s3://copy/"), "s3://copy/w/t");
  ::setenv("AWS_ACCESS_KEY_ID", "key", 1);
  EXPECT_EQ(local_path({}, "s3a://lake/t/dt=1", ""), "s3://lake/t/dt=1");
  EXPECT_EQ(local_path({}, "s3a://lake/t", "s3a://lake=/mnt"), "/mnt/t");
  ::unsetenv("AWS_ACCESS_KEY_ID");
}

TEST_F(HiveTest, AWarehouseFolderListsItsTablesAndReadsHivesText) {
  write("retail.db/sales/dt=2024-01-01/000000_0",
        "\x01\n\\N\x01\\N\n\"tea\x01"
        "2\n");
  write("shops/000000_0", "1\x01Oslo\n");
  const SourceDefinition origin{{"lake"}, {{"hive", {folder_.file("t")}}}};
  EXPECT_THAT(hive::open_browser(origin)->schemas(control_), testing::ElementsAre("default", "retail"));

  TableDefinition table{.name = {"RETAIL.SALES"}};
  EXPECT_THAT([&] { hive::inspect_table(database_, table, origin, control_); },
              fails_with(ErrorCode::kInvalidDefinition, "'columns'"));
  table.declared = {{"item", "VARCHAR"}, {"amount", "INTEGER"}};
  schema_ = hive::inspect_table(database_, table, origin, control_);
  source_ = open_table(database_, table, schema_, origin);
  EXPECT_EQ(rows(), "\"tea|2|2024-01-01; NULL|NULL|2024-01-01; |NULL|2024-01-01");

  table.name = {"retail.sale"};
  EXPECT_THAT([&] { hive::inspect_table(database_, table, origin, control_); },
              fails_with(ErrorCode::kBadSource, "Did you mean 'retail.sales'"));
}

}  // namespace
}  // namespace cubit::source::hive
