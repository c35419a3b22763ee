#pragma once

#include "cli/arguments.hpp"
#include "model/definition.hpp"

namespace cubit::cli {

/// Throws UserError(kNotFound) if the file cannot be read.
std::string read_script(const std::string& path);

/// Runs one statement and prints its result; or, if it starts with EXPLAIN, explains the rest.
void run_statement(engine::Engine& engine, const Arguments& arguments, const Text& statement);
void explain_statement(engine::Engine& engine, const Arguments& arguments, const Text& statement);

/// Runs statements from standard input until it ends, and goes on after a mistake. On a terminal, lines can
/// be edited and are remembered in the home. Returns the exit status.
int run_shell(engine::Engine& engine, const Arguments& arguments);

}  // namespace cubit::cli
