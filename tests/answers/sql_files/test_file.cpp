#include "answers/sql_files/test_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "base/text.hpp"

namespace cubit::test {
namespace {

/// A directive and the lines up to the next blank one.
struct Block {
  int line = 0;
  std::string directive;
  std::vector<std::string> arguments;
  std::vector<std::string> body;
};

std::vector<Block> read_blocks(const std::string& path) {
  std::ifstream file(path);
  std::vector<Block> blocks;
  bool inside = false;
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    if (line.empty()) {
      inside = false;
    } else if (inside) {
      blocks.back().body.push_back(line);
    } else if (!line.starts_with('#')) {
      Block& block = blocks.emplace_back(Block{.line = number});
      std::istringstream words(line);
      words >> block.directive;
      block.arguments.assign(std::istream_iterator<std::string>(words), {});
      inside = true;
    }
  }
  return blocks;
}

QueryCase to_query(const Block& block) {
  const auto rule = std::ranges::find(block.body, "----");
  QueryCase query{.line = block.line, .sql = join({block.body.begin(), rule}, "\n")};
  if (block.directive == "error") {
    query.errors = block.arguments;
    return query;
  }
  query.route = block.arguments.front();
  query.own = std::ranges::count(block.arguments, "own") > 0;
  query.order = std::ranges::count(block.arguments, "ordered") > 0 ? RowOrder::kSame : RowOrder::kAny;
  if (rule != block.body.end()) {
    query.rows.emplace(rule + 1, block.body.end());
  }
  return query;
}

}  // namespace

TestFile read_test_file(const std::string& path) {
  TestFile test;
  for (const Block& block : read_blocks(path)) {
    const bool has_arguments = !block.arguments.empty();
    if (block.directive == "setup") {
      test.setup += join(block.body, "\n") + '\n';
      test.format = has_arguments ? block.arguments.front() : test.format;
    } else if (block.directive == "apply") {
      test.yaml = join(block.body, "\n") + '\n';
    } else if (block.directive == "refused" && has_arguments) {
      test.refusal = Refusal{block.arguments.front(), block.body};
    } else if ((block.directive == "query" || block.directive == "error") && has_arguments) {
      test.queries.push_back(to_query(block));
    } else {
      throw std::runtime_error(fmt::format("{}:{}: unknown or incomplete directive", path, block.line));
    }
  }
  if (test.queries.empty() && !test.refusal) {
    throw std::runtime_error(path + " checks nothing");
  }
  return test;
}

}  // namespace cubit::test
