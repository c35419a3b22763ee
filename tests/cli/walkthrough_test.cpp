#include <sstream>

#include "cli/program.hpp"
#include "support/reference_database.hpp"

namespace cubit::test {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

class WalkthroughTest : public ProgramTest {
 protected:
  /// Runs each line that starts with "$ " and expects those after it. One that ends in "..." may go on.
  void run_console(const std::string& block) {
    std::vector<std::string> printed;
    for (const std::string& line : lines_of(block + "$ true")) {
      if (line.starts_with("$ ")) {
        EXPECT_THAT(printed, testing::IsEmpty()) << "the page leaves this out";
        printed = lines_of(output(line.substr(2)));
        continue;
      }
      ASSERT_FALSE(printed.empty()) << line;
      if (line.ends_with("...")) {
        EXPECT_THAT(printed.front(), testing::StartsWith(line.substr(0, line.size() - 3)));
      } else {
        EXPECT_EQ(printed.front(), line);
      }
      printed.erase(printed.begin());
      ++lines_checked_;
    }
  }

  void run_block(const std::string& language, std::string block) {
    if (language == "sql") {
      ReferenceDatabase().execute(block.insert(block.find("TO '") + 4, folder_.path() + '/'));
    } else if (language == "yaml") {
      folder_.write("sales.yaml", block);
    } else {
      run_console(block);
    }
  }

  int lines_checked_ = 0;
};

TEST_F(WalkthroughTest, TheDailyBuildsPageRunsAsWritten) {
  std::string language;
  std::string block;
  for (const std::string& line : lines_of(read_file("docs/daily-builds.md"))) {
    if (line == "```") {
      run_block(language, block);
    } else if (line.starts_with("```")) {
      language = line.substr(3);
      block.clear();
    } else {
      block += line + '\n';
    }
  }
  EXPECT_GT(lines_checked_, 25);
}

}  // namespace
}  // namespace cubit::test
