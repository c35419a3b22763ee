#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/reference_database.hpp"
#include "support/test_home.hpp"

namespace cubit::test {
namespace {

using kylin::Note;
using nlohmann::json;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kOrders = R"json({"database": "default", "name": "orders", "columns": [
  {"id": "10", "name": "amount", "datatype": "decimal"}, {"id": "1", "name": "dt", "datatype": "date"},
  {"id": "2", "name": "shop", "datatype": "int"}, {"id": "3", "name": "buyer", "datatype": "varchar(2)"},
  {"id": "4", "name": "buyer_name", "datatype": "string"}]})json";
constexpr const char* kShops = R"({"database": "edw", "name": "shops", "columns": [
  {"id": "1", "name": "id", "datatype": "integer"}, {"id": "2", "name": "city", "datatype": "string"},
  {"id": "3", "name": "manager", "datatype": "string"}]})";
constexpr const char* kModel = R"({"name": "star", "fact_table": "DEFAULT.ORDERS", "filter_condition": "",
  "lookups": [{"table": "EDW.SHOPS", "alias": "order", "join": {"type": "left", "primary_key": ["id"], "foreign_key": ["shop"]}}],
  "partition_desc": {"partition_date_column": "DEFAULT.ORDERS.DT", "partition_date_format": "yyyy-MM-dd"}})";
constexpr const char* kCube = R"json({"name": "sales", "model_name": "STAR", "engine_type": 2,
  "dimensions": [{"table": "ORDERS", "column": "DT"}, {"table": "ORDERS", "column": "BUYER"},
    {"table": "EDW.SHOPS", "column": "CITY"}, {"table": "ORDER", "column": "{FK}", "derived": ["MANAGER"]}],
  "rowkey": {"rowkey_columns": [{"column": "dt", "encoding": "date"}, {"column": "ORDERS.SHOP", "encoding": "integer:1", "isShardBy": true},
    {"column": "city", "encoding": "fixed_length:2"}, {"column": "buyer", "encoding": "dict"}]},
  "measures": [
    {"name": "_COUNT_", "function": {"expression": "COUNT", "parameter": {"type": "constant", "value": "1"}}},
    {"name": "TOTAL", "function": {"expression": "SUM", "parameter": {"type": "column", "value": "AMOUNT"}}},
    {"name": "LEAST", "function": {"expression": "MIN", "parameter": {"type": "column", "value": "AMOUNT"}}},
    {"name": "ROWS", "function": {"expression": "RAW", "parameter": {"type": "column", "value": "AMOUNT"}}},
    {"name": "NAME", "function": {"expression": "EXTENDED_COLUMN", "returntype": "extendedcolumn(1)", "parameter":
      {"type": "column", "value": "BUYER", "next_parameter": {"type": "column", "value": "BUYER_NAME"}}}}],
  "aggregation_groups": [{"includes": ["dt", "shop", "city"], "select_rule": {"mandatory_dims": ["dt"], "hierarchy_dims": [["city", "shop"]], "joint_dims": null}}],
  "auto_merge_time_ranges": [2419200000, 604800000], "retention_range": 0, "partition_date_start": 1325376000000})json";

constexpr const char* kOrderRows =
    "2012-01-01,1000,ann,Ann \"A\",1.5\n2012-01-02,2000,bob,NULL,\\N\n2012-01-02,3,ann,Ann \"A\",4\n";
constexpr const char* kShopRows = "1000,Oslo,Kim\r\n2000,Osaka,Kim\r\n";

class KylinImportTest : public testing::Test {
 protected:
  KylinImportTest() {
    write("backup/table/DEFAULT.ORDERS.json", kOrders);
    write("backup/table/EDW.SHOPS.json", kShops);
    write("data/DEFAULT.ORDERS.csv", kOrderRows);
    write("data/edw.shops.CSV", kShopRows);
  }

  void write(const std::string& name, std::string_view text) { home_.folder().write(name, text); }
  std::string path(const std::string& name) { return home_.folder().path() + '/' + name; }

  std::vector<engine::ImportReport> import_all() {
    write("backup/model_desc/star.json", model_.dump());
    write("backup/cube_desc/sales.json", cube_.dump());
    return home_.engine().import_kylin(request_);
  }

  /// Imports, and gives each note as "object: kind: text".
  std::vector<std::string> import() {
    std::vector<std::string> lines;
    for (const engine::ImportReport& report : import_all()) {
      for (const Note& note : report.notes) {
        lines.push_back(fmt::format("{}: {}: {}", note.object, name_of(note.kind), note.text));
      }
    }
    return lines;
  }

  std::string imported_yaml() {
    EXPECT_THAT(import(), Not(Contains(HasSubstr("refused"))));
    return home_.engine().export_yaml();
  }

  std::vector<std::string> from_cube(const std::string& sql) {
    const RoutedAnswer routed = home_.query(sql);
    EXPECT_EQ(routed.route, "cube") << sql;
    EXPECT_EQ(difference(routed.answer, home_.query(sql, {.use_cubes = false}).answer), "") << sql;
    return routed.answer.lines();
  }

  void expect_the_orders() {
    EXPECT_THAT(import(), Not(Contains(HasSubstr("warning"))));
    home_.build({.cube = "sales"});
    EXPECT_THAT(from_cube("SELECT dt, count(*), min(amount) FROM orders GROUP BY dt ORDER BY dt"),
                ElementsAre("2012-01-01 | 1 | 1.5000", "2012-01-02 | 2 | 4.0000"));
  }

  void add_measure(const std::string& function, const std::string& type,
                   const std::vector<std::string>& columns) {
    json parameter;
    for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
      parameter = {{"type", "column"}, {"value", *column}, {"next_parameter", parameter}};
    }
    cube_["measures"].push_back(
        {{"name", function},
         {"function", {{"expression", function}, {"returntype", type}, {"parameter", parameter}}}});
  }

  TestHome home_;
  json model_ = json::parse(kModel);
  json cube_ = json::parse(kCube);
  engine::ImportRequest request_{{path("backup")}, path("data")};
};

TEST_F(KylinImportTest, AnImportedCubeAnswersKylinsSqlAndCutsNoValue) {
  expect_the_orders();
  EXPECT_THAT(
      from_cube(
          "SELECT city, manager, shop, {fn UCASE(buyer_name)}, FLOOR(dt TO MONTH), count(*) / 2 FROM "
          "default.orders LEFT JOIN edw.shops ON shop = edw.shops.id GROUP BY 1, 2, 3, 4, 5 ORDER BY 1 DESC"),
      ElementsAre("NULL | NULL | 3 | ANN \"A\" | 2012-01-01 | 0",
                  "Oslo | Kim | 1000 | ANN \"A\" | 2012-01-01 | 0",
                  "Osaka | Kim | 2000 | 'NULL' | 2012-01-01 | 0"));
  EXPECT_THAT(from_cube("SELECT DAYOFWEEK(dt), CASE WHEN dt > '2012-01-01' THEN 'late' ELSE 'early' END, "
                        "SUM({fn CONVERT(amount, SQL_DOUBLE)}) FROM star GROUP BY 1, 2 ORDER BY 1"),
              ElementsAre("1 | early | 1.5", "2 | 'late ' | 4.0"));
}

TEST_F(KylinImportTest, TheReportNamesWhatIsIgnoredAndTheSettingsForKylinsBehaviour) {
  add_measure("CORR", "double", {"amount"});
  EXPECT_THAT(import(),
              AllOf(Contains(HasSubstr("cube sales: ignored: Rowkey encodings and shard-by")),
                    Contains(HasSubstr("RAW measures (ROWS)")), Contains(HasSubstr("engine_type")),
                    Contains(HasSubstr("The measure CORR")), Contains(HasSubstr("'freshness: built'")),
                    Contains(HasSubstr("'history: as_built'"))));
}

TEST_F(KylinImportTest, ExportThenApplyGivesTheSameProject) {
  std::filesystem::remove(path("data/edw.shops.CSV"));
  const std::string yaml = imported_yaml();
  EXPECT_THAT(yaml, AllOf(HasSubstr("dialect: kylin"), HasSubstr("auto_merge: [7d, 28d]"),
                          HasSubstr("start: 2012-01-01")));
  EXPECT_THAT(home_.apply(yaml).changes, IsEmpty());
  EXPECT_THAT(import_all().at(0).applied.changes, IsEmpty());
  TestHome other;
  other.apply(yaml);
  EXPECT_EQ(other.engine().export_yaml(), yaml);
  EXPECT_THAT(other.query("SELECT count(*) / 2 FROM default.orders").answer.lines(), ElementsAre("1"));
}

TEST_F(KylinImportTest, LaterYamlIsReadInTheDialectUntilItSaysOtherwise) {
  import();
  home_.apply("cubes: {weekly: {model: star, dimensions: ['DAYOFWEEK(dt)'], measures: ['SUM(shop / 2)']}}");
  home_.build({.cube = "weekly"});
  home_.restart();
  EXPECT_THAT(from_cube("SELECT DAYOFWEEK(dt), SUM(shop / 2) FROM orders GROUP BY 1 ORDER BY 1"),
              ElementsAre("1 | 500", "2 | 1001"));
  home_.apply("views: {halves: 'SELECT shop / 2 AS half FROM default.orders'}");
  home_.restart();
  EXPECT_THAT(home_.query("SELECT min(half), DAYOFWEEK(DATE '2012-01-01') FROM halves").answer.lines(),
              ElementsAre("1 | 1"));
  TestHome other;
  other.folder().write("t.csv", "a\n1\n");
  other.apply("{dialect: kylin, tables: {t: {path: t.csv}}}");
  EXPECT_THAT(other.query("SELECT a / 2 FROM default.t").answer.lines(), ElementsAre("0"));
  EXPECT_THAT(other.apply("dialect: duckdb").changes, ElementsAre("Use DuckDB's SQL dialect"));
  EXPECT_THAT(other.query("SELECT a / 2 FROM t").answer.lines(), ElementsAre("0.5"));
}

TEST_F(KylinImportTest, ADryRunStoresNothing) {
  request_.apply.dry_run = true;
  EXPECT_THAT(import_all().at(0).applied.changes, Contains("Create cube sales (3 cuboids)"));
  EXPECT_FALSE(std::filesystem::exists(home_.path()));
}

TEST_F(KylinImportTest, EachKindOfMeasureHasASpelling) {
  add_measure("COUNT_DISTINCT", "bitmap", {"buyer_name"});
  add_measure("COUNT_DISTINCT", "hllc12", {"buyer", "shop"});
  add_measure("TOP_N", "topn(20, 4)", {"amount", "buyer"});
  add_measure("PERCENTILE", "percentile(50)", {"amount"});
  EXPECT_THAT(imported_yaml(), AllOf(HasSubstr("COUNT(DISTINCT ORDERS.BUYER_NAME)"),
                                     HasSubstr("COUNT_DISTINCT_HLL(ORDERS.BUYER, ORDERS.SHOP, 12)"),
                                     HasSubstr("TOP_N(ORDERS.AMOUNT, ORDERS.BUYER, 20)"),
                                     HasSubstr("PERCENTILE_APPROX(ORDERS.AMOUNT, 0.5, 50)")));
  home_.build({.cube = "sales"});
  EXPECT_THAT(
      from_cube("SELECT COUNT(DISTINCT buyer, shop), PERCENTILE(amount, 1), PERCENTILE_APPROX(amount, 0), "
                "INTERSECT_COUNT(buyer_name, dt, ARRAY['2012-01-01', '2012-01-02']) FROM orders"),
      ElementsAre("3 | 4.0 | 1.5 | 1"));
  EXPECT_THAT(from_cube("SELECT buyer FROM orders WHERE dt = '2012-01-01' GROUP BY buyer ORDER BY "
                        "SUM(amount) DESC LIMIT 1"),
              ElementsAre("ann"));
}

TEST_F(KylinImportTest, CuboidListsAndTheMandatoryOnlyFlagCarryOver) {
  cube_["cuboid_black_list"] = {0b1010};
  cube_["mandatory_dimension_set_list"] = json::array({json::array({"buyer", "shop"})});
  cube_["override_kylin_properties"] = {{"kylin.cube.aggrgroup.is-mandatory-only-valid", "true"}};
  EXPECT_THAT(imported_yaml(),
              AllOf(HasSubstr("- [ORDERS.SHOP, ORDERS.BUYER]"), HasSubstr("mandatory_only: true"),
                    HasSubstr("exclude_cuboids:\n      - [ORDERS.DT, ")));
  EXPECT_EQ(home_.engine().cubes().at(0).cuboids, 4);
}

TEST_F(KylinImportTest, EngineOverridesBecomeSettings) {
  cube_["override_kylin_properties"] = {
      {"kylin.engine.spark-conf.spark.executor.memory", "4G"},
      {"kylin.engine.spark-conf.spark.ssl.keyPassword", "hush"},
      {"kylin.engine.mr.config-override.mapreduce.map.memory.mb", "4096"},
      {"kylin.engine.mr.config-override.mapreduce.reduce.memory.mb", "2048"},
      {"kylin.engine.mr.uhc-reducer-count", "5"}};
  EXPECT_THAT(imported_yaml(), AllOf(HasSubstr("spark.executor.memory: 4G"), HasSubstr("task_memory: 4096MB"),
                                     HasSubstr("dictionary_tasks: 5"), testing::Not(HasSubstr("hush"))));
}

TEST_F(KylinImportTest, OneBadCubeStopsNoOther) {
  const auto add_cube = [&](const std::string& name, const char* pointer, const json& value) {
    json cube = cube_;
    cube["name"] = name;
    cube[json::json_pointer(pointer)] = value;
    write("backup/cube_desc/" + name + ".json", cube.dump());
  };
  add_cube("typo", "/rowkey/rowkey_columns/0/column", "DTT");
  add_cube("orphan", "/model_name", "gone");
  add_cube("shapeless", "/measures", 7);
  add_cube("unruly", "/aggregation_groups/0/select_rule/mandatory_dims/0", "BUYER");
  add_cube("wordy", "/measures/1/function/parameter/value", "BUYER");
  write("backup/cube_desc/torn.json", "{\"name\":\n\n[");
  write("backup/cube_desc/deep.json", std::string(100'000, '[') + std::string(100'000, ']'));
  write("backup/cube_desc/empty.json", "");
  EXPECT_THAT(
      import(),
      AllOf(Contains(HasSubstr("cube typo: refused: Model star has no column 'DTT'. Did you mean 'DT'")),
            Contains("cube orphan: refused: Its model gone is not in the backup."),
            Contains("cube shapeless: refused: Expected 'measures' to be a list."),
            Contains(AllOf(HasSubstr("cube unruly: refused"), HasSubstr("'includes'"))),
            Contains(HasSubstr("cube wordy: refused")),
            Contains(AllOf(HasSubstr("file cube_desc/torn.json: refused"), HasSubstr("line 3"))),
            Contains(HasSubstr("file cube_desc/deep.json: refused")),
            Contains(HasSubstr("file cube_desc/empty.json: refused"))));
  EXPECT_EQ(home_.engine().cubes().size(), 1);
}

TEST_F(KylinImportTest, AStreamingTableKeepsItsTopicItsParsingAndItsSourcesCredentials) {
  json orders = json::parse(kOrders);
  orders["source_type"] = 1;
  orders["columns"][4]["comment"] = "buyer|full_name";
  write("backup/table/DEFAULT.ORDERS.json", orders.dump());
  write("backup/kafka/DEFAULT.ORDERS.json",
        R"({"name": "DEFAULT.ORDERS", "topic": "orders", "timestampField": "at",
    "parserProperties": "tsColName=dt;tsParser=org.apache.kylin.source.kafka.DateTimeParser;tsPattern=dd.MM.yyyy",
    "clusters": [{"brokers": [{"id": 1, "host": "127.0.0.1", "port": 1}, {"id": 2, "host": "127.0.0.1", "port": "2"}]}]})");
  cube_["partition_offset_start"] = {{"0", 120}};
  home_.apply("sources: {kafka_127_0_0_1_1: {kafka: '127.0.0.1:1', sasl.username: ann}}");
  const std::string yaml = imported_yaml();
  for (const char* line :
       {"kafka: 127.0.0.1:1,127.0.0.1:2", "sasl.username: ann", "topic: orders", "timestamp: dt",
        "timestamp_format: dd.MM.yyyy", "paths.BUYER_NAME: buyer|full_name", "start_offsets.0: 120"}) {
    EXPECT_THAT(yaml, HasSubstr(line));
  }
}

TEST_F(KylinImportTest, AStreamingTableWithoutItsTopicIsRefusedByNameWithWhatNeedsIt) {
  json shops = json::parse(kShops);
  shops["source_type"] = 1;
  write("backup/table/EDW.SHOPS.json", shops.dump());
  EXPECT_THAT(import(),
              Contains(AllOf(HasSubstr("cube sales: refused"), HasSubstr("EDW.SHOPS is a streaming table"))));
}

TEST_F(KylinImportTest, UnquotedPlaceholdersAreAccepted) {
  std::string text = kCube;
  text.replace(text.find("\"sales\""), 7, R"("100% \"sure\" 5%", "storage_type": %default_storage_type%)");
  write("backup/cube_desc/template.json", text);
  EXPECT_THAT(import_all().at(0).applied.changes, Contains(HasSubstr("Create cube 100% \"sure\" 5% (")));
}

TEST_F(KylinImportTest, EachProjectGetsItsOwnTablesAndCubeInstances) {
  write("backup/project/north.json", R"({"name": "north", "models": ["star"], "realizations":
        [{"type": "CUBE", "realization": "live"}, {"type": "HYBRID", "realization": "both"}]})");
  write("backup/project/south.json", R"({"name": "south", "tables": ["EDW.SHOPS"]})");
  write("backup/table/EDW.SHOPS--south.json",
        std::string(kShops).replace(std::string(kShops).find("city"), 4, "town"));
  write("backup/cube/live.json", R"({"name": "live", "descriptor": "sales", "segments": [{}, {}]})");
  EXPECT_THAT(import(), AllOf(Contains(HasSubstr("cube live: ignored: Its 2 segments")),
                              Contains(HasSubstr("hybrid both"))));
  EXPECT_EQ(home_.engine().cubes("north").at(0).name, "live");
  EXPECT_THAT(home_.query("SELECT max(town) FROM edw.shops", {.project = "south"}).answer.lines(),
              ElementsAre("Oslo"));
  request_.apply.project = "SOUTH";
  EXPECT_EQ(import_all().size(), 1);
  request_.apply.project = "west";
  EXPECT_THAT([&] { import(); }, fails_with(ErrorCode::kInvalidArgument, "north, south"));
}

TEST_F(KylinImportTest, WhatIsInNoProjectGoesIntoTheOneNamed) {
  request_.apply.project = "mine";
  EXPECT_EQ(import_all().at(0).applied.project, "mine");
}

TEST_F(KylinImportTest, ReadsAHiveWarehouse) {
  json orders = json::parse(kOrders);
  orders["columns"][1]["id"] = "11";
  write("backup/table/DEFAULT.ORDERS.json", orders.dump());
  write("hive/orders/dt=2012-01-01/000000_0", "1000\001ann\001Ann, A, B, C, D\0011.5\n");
  write("hive/orders/dt=2012-01-02/000000_0",
        "2000\001bob\001\"Bob\001\\N\n3\001ann\001Ann, A, B, C, D\0014\n");
  write("hive/edw.db/shops/_SUCCESS", "");
  ReferenceDatabase().execute(
      fmt::format("COPY (SELECT 1000 AS id, 'Oslo' AS city, 'Kim' AS manager) TO '{}' (FORMAT parquet)",
                  path("hive/edw.db/shops/000000_0")));
  request_.data = path("hive");
  expect_the_orders();
  EXPECT_THAT(home_.apply(home_.engine().export_yaml()).changes, IsEmpty());
}

TEST_F(KylinImportTest, ACsvMayHaveAHeaderQuotesAndAnotherSeparator) {
  write("data/DEFAULT.ORDERS.csv",
        "Dt;Shop;Buyer;Buyer_Name;Amount\n2012-01-01;1000;ann;\"A;nn\";1.5\n2012-01-02;2000;bob;;\n2012-01-"
        "02;3;ann;\"A;nn\";4\n");
  expect_the_orders();
}

TEST_F(KylinImportTest, ATableWithoutRowsIsAnErrorToRead) {
  std::filesystem::remove(path("data/DEFAULT.ORDERS.csv"));
  EXPECT_THAT(import(), Contains(AllOf(HasSubstr("table DEFAULT.ORDERS: warning"), HasSubstr("--data"))));
  EXPECT_THAT([&] { home_.query("SELECT count(*) FROM orders"); },
              fails_with(ErrorCode::kBadSource, "ORDERS.csv"));
  write("data/DEFAULT.ORDERS.csv", kOrderRows);
  home_.engine().poll();
  EXPECT_THAT(home_.query("SELECT sum(amount) FROM orders").answer.lines(), ElementsAre("5.5000"));
}

TEST_F(KylinImportTest, TextThatIsNotUtf8NeedsItsEncoding) {
  write("data/edw.shops.CSV", "1000,Oslo,Kim\n2000,Troms\xF8,Kim\n");
  EXPECT_THAT(import(), Contains(AllOf(HasSubstr("line 2"), HasSubstr("--encoding EDW.SHOPS=latin-1"))));
  EXPECT_THAT([&] { home_.build({.cube = "sales"}); }, fails_with(ErrorCode::kBadSource, "'encoding'"));
  request_.encodings = {"shopz=latin-1"};
  EXPECT_THAT([&] { import(); }, fails_with(ErrorCode::kInvalidArgument, "Did you mean 'EDW.SHOPS'"));
  request_.encodings = {"shops=latin-1", "utf-8"};
  expect_the_orders();
  EXPECT_THAT(from_cube("SELECT max(city) FROM star"), ElementsAre("Tromsø"));
}

TEST_F(KylinImportTest, AFilterIsReadAsHiveReadsIt) {
  model_["fact_table_alias"] = "O";
  model_["filter_condition"] = R"(`o`.buyer = "ann" AND o.shop / 2 <> 1 AND buyer_name <> 'it\'s o.x')";
  import();
  EXPECT_THAT(home_.query("SELECT count(*) FROM star").answer.lines(), ElementsAre("2"));
  model_["filter_condition"] = "dt >= '${START_DATE}'";
  EXPECT_THAT(import(), Contains(AllOf(HasSubstr("model star: refused"), HasSubstr("START_DATE"))));
}

TEST_F(KylinImportTest, PartitionsKeepTheirFormats) {
  request_.apply.force = true;
  json orders = json::parse(kOrders);
  orders["columns"][2]["datatype"] = "bigint";
  write("backup/table/DEFAULT.ORDERS.json", orders.dump());
  model_["partition_desc"] = {{"partition_date_column", "shop"}};
  EXPECT_THAT(imported_yaml(), HasSubstr("{column: SHOP, format: epoch_millis}"));
  model_["partition_desc"].update(
      {{"partition_date_format", "yyyyMMdd"}, {"partition_time_column", "buyer"}});
  EXPECT_THAT(imported_yaml(),
              AllOf(HasSubstr("format: yyyyMMdd, time_column: BUYER"), HasSubstr("HH:mm:ss")));
  model_["partition_desc"]["partition_condition_builder"] = "YearMonthDayPartitionConditionBuilder";
  EXPECT_THAT(import(), Contains(HasSubstr("built whole")));
  EXPECT_THAT(home_.engine().export_yaml(), Not(HasSubstr("auto_merge")));
}

TEST_F(KylinImportTest, AJoinOfKindFactMayRepeatRows) {
  write("data/edw.shops.CSV", "1000,Oslo,Kim\n1000,Osaka,Kim\n");
  model_["lookups"][0]["kind"] = "FACT";
  cube_["dimensions"].erase(3);
  import();
  home_.build({.cube = "sales"});
  EXPECT_THAT(from_cube("SELECT count(*) FROM star"), ElementsAre("4"));
}

TEST_F(KylinImportTest, AFolderThatIsNoBackupIsAnError) {
  EXPECT_THAT([&] { home_.engine().import_kylin({{path("data")}}); },
              fails_with(ErrorCode::kInvalidArgument, "cube_desc/"));
  request_.data = path("nowhere");
  EXPECT_THAT([&] { import(); }, fails_with(ErrorCode::kNotFound, "--data"));
}

}  // namespace
}  // namespace cubit::test
