#include "cli/program.hpp"
#include "cli/progress.hpp"

namespace cubit::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class CommandsTest : public ProgramTest {
 protected:
  CommandsTest() { define_cube(2, 3); }

  std::string print(const std::string& format, const std::string& sql) {
    folder_.write("q.sql", sql);
    return output("cubit sql --file q.sql --format " + format);
  }
};

TEST_F(CommandsTest, JsonIsOneLineForEachStatement) {
  output("cubit build c");
  EXPECT_THAT(
      output("cubit --format json sql --timer 'SELECT sum(v) AS s FROM t; SELECT 1 AS one WHERE false'"),
      testing::MatchesRegex(
          R"(\{"columns":\[\{"name":"s","type":"HUGEINT"\}\],"rows":\[\[12\]\],"route":"cube",)"
          R"("as_of":"....-..-..T..:..:..\....Z","warnings":\[\],"elapsed_us":[0-9.]+\})"
          "\n"
          R"(\{"columns":\[\{"name":"one","type":"INTEGER"\}\],"rows":\[\],"route":"lookup",.*\})"
          "\n"));
}

TEST_F(CommandsTest, StatisticsAndForecastsCountTheQueriesOfEarlierCommands) {
  EXPECT_THAT(output("cubit stats c"), AllOf(HasSubstr("is not built"), HasSubstr("Precision:")));
  output("cubit build c && cubit sql 'SELECT k, sum(v) FROM t GROUP BY k'");
  EXPECT_THAT(output("cubit stats c"),
              AllOf(HasSubstr("1 in the history"), HasSubstr("Never hit: 3 cuboids")));
  EXPECT_THAT(output("cubit optimize c --dry-run"), HasSubstr("a history of 1 query"));
  EXPECT_THAT(output("cubit optimize c"), HasSubstr("rewrote 1 segment"));
  EXPECT_THAT(output("cubit stats c --format json"), HasSubstr(R"("chosen_by":"planner")"));
}

TEST_F(CommandsTest, JsonKeepsEveryDigitAndIsAlwaysValid) {
  EXPECT_THAT(
      print(
          "json",
          R"(SELECT -0.5::DECIMAL(2,2), 170141183460469231731687303715884105727, 1e100, 'nan'::DOUBLE, true, NULL,
                                      DATE '2024-01-31', 'é"\' || chr(10) || chr(27), [1, 2])"),
      HasSubstr(
          R"("rows":[[-0.50,170141183460469231731687303715884105727,1e+100,"nan",true,null,"2024-01-31","é\"\\\n\u001b","[1, 2]"]])"));
}

TEST_F(CommandsTest, TheServersVariableLeavesOtherCommandsAlone) {
  folder_.write("q.sql", "SELECT 1 AS one");
  EXPECT_EQ(output("CUBIT_CONFIG=server.yaml cubit sql --format csv --file q.sql"), "one\n1\n");
}

TEST_F(CommandsTest, EachParamIsTheValueOfOneParameter) {
  EXPECT_EQ(output("cubit sql --format csv --param 'a, b' --param -2 'SELECT ? AS x, 1 + ? AS y'"),
            "x,y\n\"a, b\",-1\n");
}

TEST_F(CommandsTest, CsvTellsNullFromEmptyAndKeepsTextFromRunning) {
  EXPECT_EQ(print("csv", R"(SELECT NULL a, '' b, 'x,"y"' c, '=1+1' "@d", '-5' e, -5 f)"),
            "a,b,c,'@d,e,f\n,\"\",\"x,\"\"y\"\"\",'=1+1,-5,-5\n");
}

TEST_F(CommandsTest, ATableAlignsWideLettersAndSpellsOutControlCharacters) {
  EXPECT_EQ(
      print("table", "SELECT * FROM (VALUES ('東京', 1), (chr(27) || '[2J', 200), (NULL, NULL)) v(city, n)"),
      "city        n\n"
      "-------  ----\n"
      "東京        1\n"
      "\\x1b[2J   200\n"
      "NULL     NULL\n"
      "(3 rows)\n");
}

TEST_F(CommandsTest, ALongResultIsPrintedWhole) {
  const std::string table = print("table", "SELECT unnest(range(50000)) AS n");
  EXPECT_EQ(std::ranges::count(table, '\n'), 50003);
  EXPECT_THAT(table, EndsWith("49999\n(50,000 rows)\n"));
}

TEST_F(CommandsTest, AFileStopsAtItsFirstMistakeAndNamesTheLine) {
  folder_.write("q.sql", "SELECT 1 AS a;\n\nSELECT vv FROM t;\nSELECT 2 AS b;\n");
  const Outcome outcome = run("cubit sql --format csv --file q.sql");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "a\n1\n");
  EXPECT_THAT(outcome.err, HasSubstr("q.sql:3"));
  EXPECT_THAT(run("cubit sql --file absent.sql").err, HasSubstr("absent.sql"));
  EXPECT_EQ(run("cubit sql --file t").status, 1);
}

TEST_F(CommandsTest, TheShellGoesOnAfterAMistake) {
  folder_.write("q.sql", "SELECT\n';' AS a;\nSELECT vv FROM t;\nEXPLAIN SELECT 1;\nSELECT 2 AS b");
  const Outcome outcome = run("cubit sql --format csv < q.sql");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "a\n\";\"\nexplanation\nRoute: lookup\nb\n2\n");
  EXPECT_THAT(outcome.err, HasSubstr("stdin:3"));
}

TEST_F(CommandsTest, TheShellSeesFilesThatChangeWhileItWaits) {
  output("cubit build c");
  EXPECT_EQ(output("{ echo 'SELECT sum(v) s FROM t;'; until [ -s answers ]; do sleep 0.01; done;"
                   "echo 1,100 >> t/dt=2024-01-01/a.csv; echo 'SELECT sum(v) s FROM t;'; } | cubit sql "
                   "--format csv > answers; cat answers"),
            "s\n12\ns\n112\n");
}

TEST_F(CommandsTest, OnATerminalTheShellRecallsAnEarlierSession) {
  const auto type = [&](const std::string& keys) {
    folder_.write("keys", keys + "exit\n");
    return output("script -qec 'cubit sql' /dev/null < keys");
  };
  EXPECT_THAT(type("SELECT 4000\n+ 242;\n"), HasSubstr("4242"));
  EXPECT_THAT(type("\x10\n"), HasSubstr("4242")) << "Ctrl-P goes back one entry";
}

TEST_F(CommandsTest, SegmentsIsOneJsonArray) {
  EXPECT_EQ(output("cubit segments c --format json"), "[]\n");
  output("cubit build --all --to 2024-01-02");
  EXPECT_THAT(
      output("cubit segments c --format json"),
      AllOf(
          StartsWith(
              R"([{"name":"00000000000000_20240102000000","start":null,"end":"2024-01-02","status":"READY","rows":3,)"),
          ContainsRegex(R"("bytes":[1-9])"), EndsWith("}]\n")));
}

TEST_F(CommandsTest, ExplainNamesTheCuboidOrTheReason) {
  output("cubit build c");
  EXPECT_THAT(
      output("cubit explain --format json 'SELECT k, sum(v) FROM t GROUP BY k'"),
      HasSubstr(R"({"cube":"c","cuboids":[{"dimensions":["k"],"segments":1,"cells":3,"cells_read":3}])"));
  EXPECT_THAT(output("cubit explain 'SELECT max(v) FROM t'"),
              AllOf(StartsWith("Route: source"), HasSubstr("Add MAX(t.v)")));
}

TEST_F(CommandsTest, AdministrationGoesByNounAndVerb) {
  output(
      "cubit build c && cubit cube clone c d && cubit cube disable d && cubit backup saved && cubit cube "
      "drop c");
  EXPECT_EQ(output("cubit cube list --format csv"),
            "name,model,enabled,cuboids,segments,rows,bytes\nd,m,false,4,0,0,0\n");
  EXPECT_THAT(output("export CUBIT_HOME=other; cubit restore saved && cubit job list c --format csv"),
              HasSubstr("FINISHED"));
  EXPECT_THAT(output("cubit --home other job show 1"),
              AllOf(HasSubstr("Status: FINISHED"), HasSubstr("Published")));
}

TEST_F(CommandsTest, AMistakenCommandLineSaysWhatWasMeant) {
  const Outcome outcome = run("cubit biuld c");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Did you mean 'build'?"));
  EXPECT_THAT(run("cubit job cancle 1").err, HasSubstr("Did you mean 'cancel'?"));
  EXPECT_THAT(run("cubit build c --memory lots").err, HasSubstr("lots"));
  EXPECT_THAT(run("cubit job").err, HasSubstr("resume"));
}

TEST_F(CommandsTest, OutputThatCannotBeWrittenIsAFailure) {
  EXPECT_EQ(run("cubit sql 'SELECT 1' > /dev/full").status, 1);
}

TEST_F(ProgramTest, QuickstartGoesFromAFileToAnAnswerAndSparesEdits) {
  folder_.write("sales.csv", "region,amount\neast,10\neast,5\nwest,1\nwest,1\n");
  EXPECT_THAT(output("cubit quickstart sales.csv --format json"), HasSubstr(R"("route":"cube")"));
  output("cubit quickstart sales.csv && echo '# mine' >> sales.yaml");
  EXPECT_EQ(run("cubit quickstart sales.csv").status, 1);
  EXPECT_THAT(read_file(folder_.file("sales.yaml")), EndsWith("# mine\n"));
}

TEST_F(ProgramTest, QuickstartJoinsTheOnlyProjectAndReplacesNothing) {
  for (const char* name : {"old/sales.csv", "sales.csv", "other.csv"}) {
    folder_.write(name, "region,amount\neast,10\n");
  }
  folder_.write("shop.yaml", "project: shop\ntables: {sales: {path: old/sales.csv}}\n");
  output("cubit apply shop.yaml");
  EXPECT_THAT(run("cubit quickstart sales.csv").err, HasSubstr("already has a table 'sales'"));
  output("cubit quickstart other.csv && cubit apply other.yaml");
  EXPECT_THAT(output("cubit export"), AllOf(HasSubstr("old/sales.csv"), HasSubstr("other_cube")));
}

TEST_F(ProgramTest, AMistypedPathGivesItsPlace) {
  folder_.write("t.yaml", "tables:\n  t: {path: nowhere.csv}\n");
  EXPECT_THAT(run("cubit apply t.yaml").err, HasSubstr("t.yaml:2: "));
}

TEST_F(ProgramTest, CompletionOffersCommandsOptionsAndChoices) {
  const auto offers = [&](const std::string& words) {
    return output("cubit --complete " + words + " | cut -d : -f 1 | xargs");
  };
  EXPECT_EQ(offers("--home job qu"), "quickstart\n");
  EXPECT_EQ(offers("job re"), "resume retry\n");
  EXPECT_EQ(offers("apply --force --fo"), "--force --format\n");
  EXPECT_EQ(offers("sql --format ''"), "table csv json\n");
  EXPECT_EQ(offers("apply ''"), "\n");
}

TEST(ProgressTest, GivesTheRateAndTheTimeLeftIfItIsKnown) {
  EXPECT_EQ(cli::describe({"Read", 6'000'000, "rows", 1'000'000, 20}),
            "Read: 1,000,000 of 6,000,000 rows, 50,000 rows/s, 1 min 40 s left");
  EXPECT_THAT(cli::describe({"Read", 0, "rows", 10, 2}),
              AllOf(HasSubstr("5 rows/s"), Not(HasSubstr("left"))));
}

}  // namespace
}  // namespace cubit::test
