#include "sql/description.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sql/shop.hpp"
#include "support/errors.hpp"

namespace cubit::sql {
namespace {

class DescriptionTest : public ShopTest {
 protected:
  /// "parameter types -> column types".
  std::string signature_of(const std::string& sql, const std::vector<Parameter>& known = {}) {
    const Description description = describe_statement(database_, {sql}, known);
    std::string text;
    for (const ResultColumn& parameter : description.parameters) {
      text += parameter.type_name + ' ';
    }
    text += "->";
    for (const ResultColumn& column : description.columns) {
      text += ' ' + column.type_name;
    }
    return text;
  }
};

TEST_F(DescriptionTest, AParameterTakesTheTypeOfItsPlaceOrTheOneGiven) {
  EXPECT_EQ(signature_of("SELECT count(*) FROM sales WHERE dt = ? AND channel = ? LIMIT ?"),
            "DATE VARCHAR BIGINT -> BIGINT");
  EXPECT_EQ(signature_of("SELECT $1, $2", {{{}, {TypeId::kDouble}}}), "DOUBLE VARCHAR -> DOUBLE VARCHAR");
  EXPECT_EQ(signature_of("SELECT date_trunc($1, dt) FROM sales WHERE dt > $2"), "VARCHAR DATE -> TIMESTAMP");
}

TEST_F(DescriptionTest, MistakesAndFilesAreRefusedAsInAQuery) {
  EXPECT_THAT([&] { signature_of("SELECT amont FROM sales WHERE dt = $1"); },
              test::fails_with(ErrorCode::kInvalidSql, "amont"));
  EXPECT_THAT([&] { signature_of("SELECT * FROM read_csv($1)"); },
              test::fails_with(ErrorCode::kInvalidSql, "not available"));
}

}  // namespace
}  // namespace cubit::sql
