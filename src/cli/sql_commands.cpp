#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/statements.hpp"
#include "sql/script.hpp"

namespace cubit::cli {
namespace {

std::vector<Text> statements_of(const Arguments& arguments) {
  std::vector<Text> statements = arguments.path.empty()
                                     ? sql::split_statements(arguments.sql.value_or(""), "")
                                     : sql::split_statements(read_script(arguments.path), arguments.path);
  if (statements.empty() && arguments.path.empty()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "There is no statement. Give one in quotes, or a file of them with --file.");
  }
  return statements;
}

}  // namespace

std::string read_script(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::ostringstream text;
  if (file.peek() != std::ifstream::traits_type::eof()) {
    text << file.rdbuf();
  } else if (!file.is_open() || file.bad()) {
    throw UserError(ErrorCode::kNotFound, "Cannot read {}: {}.", path,
                    std::generic_category().message(errno));
  }
  return std::move(text).str();
}

int run_sql(engine::Engine& engine, const Arguments& arguments) {
  if (!arguments.sql && arguments.path.empty()) {
    return run_shell(engine, arguments);
  }
  for (const Text& statement : statements_of(arguments)) {
    run_statement(engine, arguments, statement);
  }
  return 0;
}

int explain(engine::Engine& engine, const Arguments& arguments) {
  for (const Text& statement : statements_of(arguments)) {
    explain_statement(engine, arguments, statement);
  }
  return 0;
}

}  // namespace cubit::cli
