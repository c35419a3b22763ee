#include "source/table_files.hpp"

namespace cubit {
namespace {

using CsvTest = test::TableFiles;
using JsonTest = test::TableFiles;
using namespace std::string_literals;

TEST_F(CsvTest, AFileAsPeopleSaveItReadsLikeTheCleanOne) {
  for (const char* file :
       {"day,city,amount\n2024-01-13,Oslo,1234.5\n2024-02-01,Rome,-2\n",
        "\xEF\xBB\xBF"
        "day,city,amount\r\n2024-01-13,Oslo,1234.5\r\n2024-02-01,Rome,-2",
        "day;city;amount\n13.01.2024;Oslo;1.234,50\n01.02.2024;Rome;-2\n",
        "day\tcity\tamount\n1/13/2024\tOslo\t1,234.5\n2/1/2024\tRome\t(2.00)\n",
        "day|city|amount\n13 Jan 2024|Oslo| 1 234.5 \n1 February 2024|Rome|\u22122\n",
        "day, city, amount\n2024/01/13, Oslo, 1.2345e3\n2024/02/01, Rome, -2\n",
        "Sales, by city\n\nday;city;amount\n\n13/01/2024;Oslo;1234,5\n;;\n01/02/2024;Rome;-2\n\n",
        "Sales\nday,city,amount\r\n2024-01-13,Oslo,1234.5\n2024-02-01,Rome,\"-2\"\r",
        "day,city,amount\r\r\n2024-01-13,Oslo,1234.5\r\r\n  \t\n2024-02-01,Rome,-2\n ",
        "\"Q1\" sales\nday,city,amount\n2024-01-13,Oslo,1234.5\n,,,,\n2024-02-01,Rome,-2\n",
        "day,city,amount,\n2024-01-13,Oslo,1234.5,\n2024-02-01,Rome,-2,\n",
        "day,city,amount,\n2024-01-13,Oslo,1234.5\n2024-02-01,Rome,-2\n",
        "day,city,amount\n2024-01-13,Oslo,1234.5,\n2024-02-01,Rome,-2,\n",
        ",day,city,amount,,\n,2024-01-13,Oslo,1234.5,,\n,2024-02-01,Rome,-2,,\n",
        "Sales,,\n,,\nday,city,amount\n\"2024-01-13\",\"Oslo\",\"1234.5\"\n2024-02-01,Rome,-2\n"}) {
    SCOPED_TRACE(file);
    write("a", file);
    EXPECT_EQ(apply(), "day DATE, city VARCHAR, amount DOUBLE");
    EXPECT_EQ(rows(), "2024-01-13|Oslo|1234.5; 2024-02-01|Rome|-2.0");
  }
}

TEST_F(CsvTest, ALineBreakInAHeaderMayDifferFromThoseBetweenRows) {
  for (const char* file :
       {"a,\"b\nc\"\r\n1,x\r\n2,y\r\n", "\"a\r\nb\",c\n1,x\n2,y\n",
        "\xEF\xBB\xBF\"a\",\"b\nc\"\r\n1,x\r\n2,y", "\xEF\xBB\xBF\"a\nb\",c\r\n1,x\r\n2,y"}) {
    SCOPED_TRACE(file);
    write("a", file);
    apply();
    EXPECT_EQ(rows(), "1|x; 2|y");
  }
}

TEST_F(CsvTest, AColumnWithNoNameStaysIfItHasValues) {
  write("a.csv", ",a,\n0,x,\n1,y,NA\n");
  EXPECT_EQ(apply(), "column0 BIGINT, a VARCHAR, column2 VARCHAR");
  EXPECT_EQ(rows(), "0|x|NULL; 1|y|NA");
}

TEST_F(CsvTest, ATrailingDelimiterMakesNoColumnInAFileWithNoHeader) {
  write("a.tbl", "1|x|\n2|y|\n");
  EXPECT_EQ(apply("columns: {n: INTEGER, t: VARCHAR}"), "n INTEGER, t VARCHAR");
  EXPECT_EQ(rows(), "1|x; 2|y");
}

TEST_F(CsvTest, ASpreadsheetsErrorLeavesItsColumnANumber) {
  write("a", "a,b\nx,10\ny,#DIV/0!\n#REF!,9\n");
  EXPECT_EQ(apply(), "a VARCHAR, b BIGINT");
  EXPECT_EQ(rows(), "#REF!|9; x|10; y|NULL");
}

TEST_F(CsvTest, SpacesAfterDelimitersAreNoPartOfAValueIfTheHeaderHasThemToo) {
  write("a.csv", "n, city\n1,\"Paris, TX\"\n2, \"Rome, GA\"\n3, Oslo\n4, \n");
  apply();
  EXPECT_EQ(rows(), "1|Paris, TX; 2|Rome, GA; 3|Oslo; 4|NULL");
  write("a.csv", "n,city\n3, Oslo\n");
  EXPECT_EQ(rows(), "3| Oslo");
}

TEST_F(CsvTest, AColumnGetsATypeThatLosesNothing) {
  const std::vector<std::array<std::string, 3>> columns = {
      {"007\n12", "VARCHAR", "007; 12"},
      {"+4930123456\n1", "VARCHAR", "+4930123456; 1"},
      {"1\nNA\n\\N", "BIGINT", "1; NULL; NULL"},
      {"NA\nDE", "VARCHAR", "DE; NA"},
      {"9223372036854775807\n-9223372036854775808", "BIGINT", "-9223372036854775808; 9223372036854775807"},
      {"9223372036854775808", "HUGEINT", "9223372036854775808"},
      {"9007199254740993\n0.5", "DECIMAL(38,1)", "0.5; 9007199254740993.0"},
      {"0.30000000000000004\n-inf", "DOUBLE", "-inf; 0.30000000000000004"},
      {"TRUE\nfalse", "BOOLEAN", "false; true"},
      {"8:30 PM\n00:00:01.5", "TIME", "00:00:01.5; 20:30:00"},
      {"2024-01-01\n1969-12-31T23:59:59.5", "TIMESTAMP", "1969-12-31 23:59:59.5; 2024-01-01 00:00:00"},
      {"2024-01-01 00:30:00+01:00", "TIMESTAMP WITH TIME ZONE", "2023-12-31 23:30:00+00"},
      {"2024-01-01 00:00:00.123456789", "TIMESTAMP_NS", "2024-01-01 00:00:00.123456789"},
      {"2024-02-30", "VARCHAR", "2024-02-30"}};
  for (const auto& [texts, type, values] : columns) {
    write("a.csv", "x\n" + texts);
    EXPECT_EQ(apply(), "x " + type);
    EXPECT_EQ(rows(), values);
  }
}

TEST_F(CsvTest, AColumnThatAFewValuesOrAUnitMakeTextIsPointedOut) {
  write("a.csv",
        "n,d,p,t,z\n1,2024-01-01,$1,a,007\nabout 2,2024-01-02,2.5 "
        "€,b,12\n3,soon,$3,4,13\n4,2024-01-04,$4,5,14\n");
  apply();
  EXPECT_THAT(source::doubts_about(schema_),
              testing::ElementsAre(testing::HasSubstr("'about 2'"), testing::HasSubstr("'soon'"),
                                   testing::HasSubstr("'$1'")));
  apply("columns: {n: VARCHAR, p: VARCHAR}, null_string: soon");
  EXPECT_THAT(source::doubts_about(schema_), testing::IsEmpty());
}

TEST_F(CsvTest, TheLastRowHasASayInTheType) {
  copy("a.csv", "SELECT if(i < 49999, '1', '1.5') AS x FROM range(50000) r(i)", "FORMAT csv");
  EXPECT_EQ(apply(), "x DOUBLE");
  EXPECT_EQ(query("SELECT sum(x) FROM (" + select() + ')'), "50000.5");
}

TEST_F(CsvTest, AmbiguityStopsUntilAnOptionSettlesIt) {
  write("a.csv", "a,d\nx,01/02/2024\n");
  expect_apply_fails("date_format to d/M/yyyy or M/d/yyyy");
  apply("date_format: MM/dd/yyyy");
  EXPECT_EQ(rows(), "x|2024-01-02");

  write("a.csv", "a;n\nx;1.234\n");
  expect_apply_fails("decimal_separator");
  apply("decimal_separator: ','");
  EXPECT_EQ(rows(), "x|1234");

  write("a.csv", "a,n\nx,\"1,234\"\n");
  expect_apply_fails("decimal_separator");

  write("a.csv", "x,1\ny,2\n");
  expect_apply_fails("header: false");
  EXPECT_EQ(apply("columns: {a: text, n: int}"), "a VARCHAR, n INTEGER");
  EXPECT_EQ(rows(), "x|1; y|2");
  EXPECT_EQ(apply("header: true"), "x VARCHAR, 1 BIGINT");
}

TEST_F(CsvTest, RowsThatAreNoDataStopWithTheirCause) {
  const std::vector<std::pair<std::string, std::string>> files = {
      {"a,b\nx,1\ny,2\nz\n", "a.csv, line 4 ('z'): the row has fewer fields"},
      {"a,b\nx,1\ny,2\nz,3,4\n", "the row has more fields"},
      {"a,b\nx,1\n\"y,2\nz,3\n", "a quote is not closed"},
      {"a,b\nx,1\ncaf\xE9,2\n", "'encoding'"},
      {"a,b\nx,1\ny,2\nTotal,3\n", "a row of totals"},
      {"a,b\nx,1\na,b\ny,2\n", "repeats its header"},
      {"a,b\n,kg\nx,1\ny,2\nz,3\n", "a second header"},
      {"a,b,c\nx,1,\ny,z,2,\n", "the row has more fields"},
      {"a,b\r\nx,1\n\ry,\"2\"3\n", "line 4 ('y,\"2\"3'): a quote is not closed"},
      {"\"Q1 sales\na,\"b\"\nx,1\ny,2\n", "row 1: a quote is not closed"},
      {"a,\"b\nx,1\ny,2\n", "row 1: a quote is not closed"},
      {"a,A\nx,1\n", "two columns called 'A'"},
      {"PK\x03\x04", "a spreadsheet"}};
  for (const auto& [file, cause] : files) {
    write("a.csv", file);
    expect_apply_fails(cause);
  }
}

TEST_F(CsvTest, ALaterValueThatDoesNotFitIsAnErrorUntilTheNextApply) {
  write("a.csv", "n;d\n1;2024-01-01\n");
  apply();
  for (const char* row :
       {"1.5;2024-01-01", "007;2024-01-01", "1.000;2024-01-01", "1;2024-01-01 08:00", "1;02/01/2024"}) {
    write("b.csv", "n;d\n"s + row);
    expect_reading_fails("b.csv: column '");
  }
  write("b.csv", "n;d\n1,5;2024-01-01 08:00\n");
  apply();
  EXPECT_EQ(rows(), "1.0|2024-01-01 00:00:00; 1.5|2024-01-01 08:00:00");
}

TEST_F(CsvTest, ADeclaredTypeTakesOnlyWhatItHoldsExactly) {
  write("a.csv", "n,p,b\n007,1.50,yes\n");
  apply("columns: {N: TINYINT, p: DECIMAL(4,1), b: BOOLEAN}");
  EXPECT_EQ(rows(), "7|1.5|true");
  for (const char* row : {"128,1,no", "1,1.25,no", "1,1000,no", "1,1,maybe"}) {
    write("a.csv", "n,p,b\n"s + row);
    expect_reading_fails("'columns'");
  }
  EXPECT_THAT([&] { apply("columns: {nn: INT}"); },
              test::fails_with(ErrorCode::kInvalidDefinition, "Did you mean 'n'?"));
  EXPECT_THAT([&] { apply("columns: {n: INTGER}"); },
              test::fails_with(ErrorCode::kInvalidDefinition, "'INTEGER'"));
}

TEST_F(CsvTest, FilesAreReadByColumnName) {
  write("a.csv", "a,b\n1,2\n");
  write("b.csv", "B;c;A\n4;x;3\n");
  write("c.csv", "\n");
  EXPECT_EQ(apply(), "a BIGINT, b BIGINT, c VARCHAR");
  write("d.csv", "new,b,a\nx,6,5\n");
  EXPECT_EQ(rows(), "1|2|NULL; 3|4|x; 5|6|NULL");
  EXPECT_EQ(apply(), "a BIGINT, b BIGINT, c VARCHAR, new VARCHAR");
  EXPECT_EQ(rows(), "1|2|NULL|NULL; 3|4|x|NULL; 5|6|NULL|x");
  write("e.csv", "a,renamed\n7,8\n");
  expect_reading_fails("e.csv: the column 'b' is missing");
}

TEST_F(CsvTest, OtherEncodingsAreReadOnRequest) {
  write("a.csv", "caf\xE9,n\n\x80,1\n");
  EXPECT_EQ(apply("encoding: Windows-1252"), "café VARCHAR, n BIGINT");
  EXPECT_EQ(rows(), "€|1");
  write("a.csv",
        "\xFF\xFE"
        "a\0,\0n\0\n\0\xE9\0,\0"
        "1\0\n\0"s);
  expect_apply_fails("'encoding'");
  EXPECT_EQ(apply("encoding: UTF-16"), "a VARCHAR, n BIGINT");
  EXPECT_EQ(rows(), "é|1");
  write("a.csv", "\xFE\xFF\0a\0,\0n\0\n\0\xE9\0,\0"s + '1');
  EXPECT_EQ(rows(), "é|1");
  write("a.csv", "a,n\nx,1\n");
  expect_reading_fails("is not utf-16 text");
  write("a.csv", "\xEF\xBB\xBFn\né\n");
  expect_apply_fails("is not latin1 text", "encoding: latin-1");
  write("a.csv", "a,n\nx,1\n\x81,2\n");
  expect_apply_fails("a.csv, line 3", "encoding: windows-1252");
}

TEST_F(CsvTest, CompressionIsKnownByContentAndAFileCutShortIsAnError) {
  for (const std::string options :
       {"FORMAT csv, COMPRESSION gzip", "FORMAT csv, COMPRESSION zstd", "FORMAT json, COMPRESSION gzip"}) {
    SCOPED_TRACE(options);
    const std::string path = copy("part", "SELECT i FROM range(20000) r(i)", options);
    apply();
    EXPECT_EQ(query("SELECT count(DISTINCT i) FROM (" + select() + ')'), "20000");
    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 20);
    expect_reading_fails("cut short");
  }
}

TEST_F(CsvTest, BadBytesAreNamedWhicheverColumnsAreRead) {
  write("a.csv", "a,b,c\n1,2,x\n");
  apply("keep_empty_rows: true");
  write("a.csv", "a,b,c\n1,2,x\xff\n");
  EXPECT_THAT([&] { query("SELECT c FROM (" + select() + ")"); },
              test::fails_with(ErrorCode::kBadSource, "a.csv, line 2"));
}

TEST_F(JsonTest, LinesArraysAndSpreadObjectsReadAlike) {
  for (const char* file :
       {"{\"n\":1,\"zip\":\"12\"}\n\n{\"zip\":\"3\",\"n\":1.5,\"x\":{\"d\":[1]},\"d\":\"2024-01-02\"}",
        "\xEF\xBB\xBF{\"n\":1,\"zip\":\"12\"},\r\n\xEF\xBB\xBF{\"n\": 1.5, \"zip\": \"3\", \"x\": {\"d\": "
        "[1]}, \"d\": \"2024-01-02\"}",
        R"([{"n":1,"zip":"12"},{"n":1.5,"zip":"3","x":{"d":[1]},"d":"2024-01-02"}])",
        "{\n\"n\":1,\"zip\":\"12\"}\n{\n\"n\":1.5,\"zip\":\"3\",\"x\":{\"d\":[1]},\"d\":\"2024-01-02\"}"}) {
    write("a", file);
    EXPECT_EQ(apply(), "n DOUBLE, zip VARCHAR, x VARCHAR, d DATE");
    EXPECT_EQ(rows(), R"(1.0|12|NULL|NULL; 1.5|3|{"d":[1]}|2024-01-02)");
  }
}

TEST_F(JsonTest, NumbersKeepEveryDigitAndTextsEveryLetter) {
  write("a.jsonl", R"({"n": 12345678901234567.89, "t": 1.10, "\u0078": { "a" : [1.50, "b }\"\u00e9"] }}
{"t": "a \"long\" text, with \u00e9 and }", "x": null, "n": 1e-2, "f": NaN}
)");
  apply("columns: {n: 'DECIMAL(20,2)', f: DOUBLE}");
  EXPECT_EQ(
      query("SELECT n, t, x, f FROM (" + select() + ")"),
      R"(0.01|a "long" text, with é and }|NULL|nan; 12345678901234567.89|1.10|{"a":[1.50,"b }\"é"]}|NULL)");
  write("a.jsonl", R"({"n": 1, "n": 2, "t": 1, "x": 1})");
  expect_reading_fails("has the key \"n\" twice");
}

TEST_F(JsonTest, WhatIsNotJsonIsRefusedWhicheverKeysAreRead) {
  write("a.jsonl", R"({"a":1})");
  apply();
  for (const std::string& row :
       {R"({"a":1,"z":01})"s, R"({"a":1,"z":1.})"s, R"({"a":1,"z":"\q"})"s, R"({"a":1 "z":1})"s,
        R"({"a":1,"z":[1 2]})"s, R"({"a":1,"z":tru})"s, R"({"a":1,z:1})"s, R"({"a":1,"z":"open})"s,
        R"({"a":1,"z":{"y"}})"s, R"({"a":1}})"s, R"([{"a":1}])"s, R"({"a":"\ud800"})"s,
        "{\"a\":1,\"z\":\"\xFF\"}"s, "{\"a\":1,\"z\":\"\t\"}"s, "{\"a\":1}\0"s}) {
    SCOPED_TRACE(row);
    write("a.jsonl", "{\"a\":1}\n" + row + '\n');
    expect_reading_fails("a.jsonl, line 2");
  }
  write("a.jsonl", R"([{"a":1},{"a":2})");
  expect_reading_fails("cut short");
  write("a.jsonl", R"([{"a":1}] {"a":2})");
  expect_reading_fails("follows the end of the array");
}

TEST_F(JsonTest, LaterFilesMayOmitKeysButNotChangeTheirValuesOrNames) {
  write("a.jsonl", R"({"a":1,"b":2})");
  apply();
  write("b.jsonl", R"({"A":3})");
  EXPECT_EQ(rows(), "1|2; 3|NULL");
  write("b.jsonl", R"({"a":1.5})");
  expect_reading_fails("b.jsonl: column 'a' has the value '1.5'");
  write("b.jsonl", R"({"a":1,"bee":2})");
  expect_reading_fails("the column 'b' is missing");
  write("b.jsonl", "{\"a\":1}\n{\"a\":\n");
  expect_reading_fails("b.jsonl");
}

}  // namespace
}  // namespace cubit
