#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/text.hpp"
#include "cli/interrupt.hpp"
#include "cli/line_editor.hpp"
#include "cli/output/terminal.hpp"
#include "cli/statements.hpp"
#include "engine/engine.hpp"
#include "sql/script.hpp"

namespace cubit::cli {
namespace {

std::string trimmed(const std::string& text, const char* blanks = " \t\r\n") {
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

bool asks_to_leave(const std::string& line) {
  const std::string word = lower_case(trimmed(line, " \t\r\n;.\\"));
  return word == "exit" || word == "quit" || word == "q";
}

class Shell {
 public:
  Shell(engine::Engine& engine, const Arguments& arguments) : engine_(engine), arguments_(arguments) {
    if (::isatty(STDIN_FILENO) != 0) {
      editor_.emplace(arguments.home + "/history");
      tell("End each statement with a semicolon. EXPLAIN before one shows its route. Ctrl-D leaves.");
    } else {
      std::ios::sync_with_stdio(false);
    }
  }

  int run() {
    while (const std::optional<std::string> line = read_line()) {
      if (script_.empty() && asks_to_leave(*line)) {
        break;
      }
      ++lines_read_;
      script_ = line->empty() ? "" : std::move(script_) + *line;
      const bool may_end = line->find(';') != std::string::npos;
      if ((may_end && sql::ends_statement(script_)) ||
          script_.find_first_not_of(" \t\r\n") == std::string::npos) {
        run_script();
      }
    }
    if (!editor_) {
      run_script();
    }
    return failed_ && !editor_ ? EXIT_FAILURE : EXIT_SUCCESS;
  }

 private:
  /// Files may have changed while the shell waited for it.
  std::optional<std::string> read_line() {
    waited_ |= editor_ || std::cin.rdbuf()->in_avail() <= 0;
    if (editor_) {
      return editor_->read(script_.empty() ? "cubit> " : "  ...> ");
    }
    std::string line;
    return std::getline(std::cin, line) ? std::optional(line + '\n') : std::nullopt;
  }

  void run_script() {
    const std::string script = std::exchange(script_, {});
    std::vector<Text> statements = sql::split_statements(script, editor_ ? "" : "stdin");
    if (statements.empty()) {
      return;
    }
    if (editor_) {
      editor_->remember(trimmed(script));
    }
    if (std::exchange(waited_, false)) {
      engine_.poll();
    }
    const int lines_before = editor_ ? 0 : lines_read_ - static_cast<int>(std::ranges::count(script, '\n'));
    for (Text& statement : statements) {
      statement.line += lines_before;
      try {
        run_statement(engine_, arguments_, statement);
      } catch (const UserError& error) {
        const bool cancelled = error.code() == ErrorCode::kCancelled;
        if (cancelled && (!editor_ || last_interrupt() == SIGTERM)) {
          throw;
        }
        tell(fmt::format("Error: {}", error.what()));
        failed_ = true;
        if (cancelled) {
          return;
        }
      }
    }
  }

  engine::Engine& engine_;
  const Arguments& arguments_;
  std::optional<LineEditor> editor_;
  std::string script_;
  int lines_read_ = 0;
  bool waited_ = false;
  bool failed_ = false;
};

}  // namespace

int run_shell(engine::Engine& engine, const Arguments& arguments) { return Shell(engine, arguments).run(); }

}  // namespace cubit::cli
