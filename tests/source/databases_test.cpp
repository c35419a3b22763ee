#include <gmock/gmock.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "source/databases/address.hpp"
#include "source/databases/dialect.hpp"
#include "source/databases/endpoint.hpp"
#include "source/databases/view.hpp"
#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

/// Mostly what needs no database. tests/integration/test_databases.py has the rest.
namespace cubit::source::databases {
namespace {

using test::fails_with;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

Endpoint endpoint_at(const std::string& url) { return Endpoint({{"erp"}, {{"url", {url}}}}); }

TEST(AddressTest, AUrlGivesItsParts) {
  const Url url = parse_url("JDBC:PostgreSQL://ann:p@ss/w%20d@[::1]:5433/my%20db?sslmode=require&user=a@b")
                      .value_or(Url());
  EXPECT_EQ(url.scheme, "postgresql");
  EXPECT_EQ(url.user, "ann");
  EXPECT_EQ(url.password, "p@ss/w d");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.port, "5433");
  EXPECT_EQ(url.path, "my db");
  EXPECT_THAT(url.parameters, ElementsAre(Pair("sslmode", "require"), Pair("user", "a@b")));
  EXPECT_THAT(parse_url("jdbc:sqlserver://db;databaseName=erp;password={a;}}b}").value_or(Url()).parameters,
              ElementsAre(Pair("databaseName", "erp"), Pair("password", "a;}b")));
  EXPECT_EQ(parse_url("jdbc:sqlite:/data/100%.db").value_or(Url()).path, "/data/100%.db");
  EXPECT_FALSE(parse_url("Driver=x;Server=tcp:db"));
}

TEST(AddressTest, AValueCannotAddASettingToAnOdbcString) {
  const std::string value = odbc_value("x};Server=elsewhere");
  EXPECT_THAT(parse_odbc_string(" PWD = " + value + "; UID=ann;"),
              ElementsAre(Pair("PWD", value), Pair("UID", "ann")));
}

TEST(EndpointTest, AUrlOrADriverTellsTheDialect) {
  const Endpoint postgresql = endpoint_at("jdbc:postgresql://localhost/erp?ssl=true");
  EXPECT_TRUE(postgresql.login().uses_libpq);
  EXPECT_THAT(postgresql.login().settings, Contains(Pair("sslmode", "verify-full")));
  EXPECT_EQ(endpoint_at("Driver={MariaDB Unicode};Server=localhost").dialect().name, "MariaDB/MySQL");
  EXPECT_FALSE(endpoint_at("Driver={ODBC Driver 18 for SQL Server};Server=localhost").dialect().tested);
  EXPECT_FALSE(endpoint_at("Driver={Amazon Redshift (x64)};Server=localhost").dialect().tested);
}

TEST(EndpointTest, WhatItDoesNotUnderstandIsRefusedWithoutItsSecrets) {
  EXPECT_THAT([] { endpoint_at("jdbc:postgresql://localhost/erp?sslfactory=x"); },
              fails_with(ErrorCode::kBadSource, "'sslfactory'"));
  EXPECT_THAT(
      [] { endpoint_at("jdbc:oracle://ann:hunter2@localhost/erp"); },
      testing::ThrowsMessage<UserError>(testing::AllOf(HasSubstr("'oracle'"), Not(HasSubstr("hunter2")))));
  EXPECT_THAT([] { endpoint_at("localhost"); }, fails_with(ErrorCode::kBadSource, "neither a URL"));
}

TEST(MariaDbTest, CancellingDoesNotDisturbAFetchOfRowsThatTheDriverHolds) {
  const char* url = std::getenv("CUBIT_TEST_MARIADB");
  if (url == nullptr) {
    GTEST_SKIP() << "`make integration` runs it.";
  }
  Control control;
  const Select select{{{"seq", {TypeId::kBigInt}}}, "seq_1_to_2000000"};
  const std::unique_ptr<Connection> connection = endpoint_at(url).connect(control);
  const std::unique_ptr<sql::FeedReader> reader = connection->open(select, control);
  control.cancel();
  std::size_t rows = 0;
  for (std::vector<Column> batch = columns_for(select.outputs);
       const std::size_t more = reader->read(batch);) {
    rows += more;
    batch.front().clear();
  }
  EXPECT_EQ(rows, 2'000'000);
}

TEST(DialectTest, TextInALiteralHasNoQuoteAndNoEscapeOfItsOwn) {
  const auto literal = [](const char* dialect) {
    return load_dialect(dialect)->literal({TypeId::kVarchar}, "a'\\{}😀");
  };
  EXPECT_EQ(literal("postgresql"), R"(U&'a\+000027\+00005C\+00007B\+00007D\+01F600')");
  EXPECT_EQ(literal("mysql"), "X'61275C7B7DF09F9880'");
  EXPECT_EQ(literal("sqlserver"), "CAST(0x610027005C007B007D003DD800DE AS NVARCHAR(MAX))");
  EXPECT_EQ(load_dialect("sqlserver")->quoted("a]b"), "[a]]b]");
  EXPECT_EQ(fill("{0} + {1}", Blanks{{"0", "\"{1}\""}, {"1", "x"}}), "\"{1}\" + x");
}

TEST(DialectTest, TheFirstRuleThatGivesAValidTypeIsTaken) {
  const DialectPtr mysql = load_dialect("mysql");
  const auto type_of = [&](const std::string& name) {
    return mysql->rule_for(name).value_or(TypeRule()).type;
  };
  EXPECT_EQ(type_of("decimal(12,2)"), "DECIMAL(12,2)");
  EXPECT_EQ(type_of("decimal(65,10)"), "DECIMAL(38,10)");
  EXPECT_EQ(type_of("bigint(20) unsigned"), "UBIGINT");
  EXPECT_EQ(type_of("enum(" + std::string(100'000, 'x') + ')'), "VARCHAR");
}

TEST(DialectTest, AMistakeInAFileIsNamedWithItsLine) {
  test::TemporaryFolder folder;
  const auto loading = [&](const char* text) {
    return [path = folder.write("mine.yaml", text)] { load_dialect(path); };
  };
  EXPECT_THAT(loading("extends: standard\nfunctoins: {}\n"),
              fails_with(ErrorCode::kInvalidDefinition, "mine.yaml:2: A dialect has no key 'functoins'"));
  EXPECT_THAT(loading("extends: standard\nfunctions:\n  f(txet) -> text: f({0})\n"),
              fails_with(ErrorCode::kInvalidDefinition, "mine.yaml:3"));
  EXPECT_THAT(loading("name: Mine\n"), fails_with(ErrorCode::kInvalidDefinition, "'catalog'"));
}

}  // namespace
}  // namespace cubit::source::databases
