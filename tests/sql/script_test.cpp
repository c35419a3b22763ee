#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sql/script.hpp"

namespace cubit::sql {
namespace {

using testing::ElementsAre;

TEST(ScriptTest, SemicolonsInStringsAndCommentsEndNothing) {
  const std::vector<Text> statements = split_statements(
      "\xEF\xBB\xBF-- one; two\nSELECT ';', \"a;\"\"\";;\n/* ; /* ; */ ; */\nSELECT $x$;$$;$x$,\n e'\\';' ; "
      "SELECT 'open;",
      "script.sql");
  const auto is = [](const char* text, int line) { return testing::FieldsAre(text, "script.sql", line); };
  EXPECT_THAT(statements, ElementsAre(is("SELECT ';', \"a;\"\"\"", 2), is("SELECT $x$;$$;$x$,\n e'\\';'", 4),
                                      is("SELECT 'open;", 5)));
  EXPECT_TRUE(ends_statement("SELECT 1; -- done\n"));
  EXPECT_FALSE(ends_statement("SELECT 1 -- not yet;"));
  EXPECT_FALSE(ends_statement("SELECT 1; /* ;"));
}

}  // namespace
}  // namespace cubit::sql
