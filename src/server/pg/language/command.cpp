#include "server/pg/language/command.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "server/pg/wire/error.hpp"

namespace cubit::pg {
namespace {

using Kind = Command::Kind;

constexpr auto kWrites =
    std::to_array<std::string_view>({"INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "DROP", "ALTER",
                                     "TRUNCATE", "GRANT", "REVOKE", "COMMENT", "VACUUM", "REFRESH"});
constexpr auto kUnsupported =
    std::to_array<std::string_view>({"COPY", "PREPARE", "EXECUTE", "LISTEN", "NOTIFY", "DO", "LOCK"});
constexpr std::size_t kMaxNameBytes = 1024;

[[noreturn]] void refuse_syntax(const TokenCursor& tokens) {
  throw Error(state::kSyntax, "syntax error at {}",
              tokens.at_end() ? "end of input" : fmt::format("or near \"{:.100}\"", tokens.peek()));
}

std::string take_name(TokenCursor& tokens) {
  if (!is_name(tokens.peek()) || tokens.peek() == "\"\"") {
    refuse_syntax(tokens);
  }
  if (tokens.peek().size() > kMaxNameBytes) {
    throw Error(state::kLimit, "The name of a cursor, savepoint or setting may have {} bytes.",
                kMaxNameBytes);
  }
  return value_of(tokens.take());
}

std::string take_name_or_all(TokenCursor& tokens) { return tokens.accept("ALL") ? "" : take_name(tokens); }

std::string take_setting(TokenCursor& tokens) {
  if (tokens.accept("TIME", "ZONE")) {
    return "timezone";
  }
  if (tokens.accept("TRANSACTION", "ISOLATION", "LEVEL")) {
    return "transaction_isolation";
  }
  if (tokens.accept("SESSION", "AUTHORIZATION")) {
    return "session_authorization";
  }
  if (tokens.accept("NAMES")) {
    return "client_encoding";
  }
  if (tokens.accept("SCHEMA")) {
    return "search_path";
  }
  std::string name = take_name(tokens);
  while (tokens.accept(".")) {
    name += '.' + take_name(tokens);
  }
  return lower_case(name);
}

/// The isolation level among a transaction's modes, of which the others make no difference.
std::optional<std::string> take_modes(TokenCursor& tokens) {
  std::optional<std::string> level;
  while (true) {
    if (tokens.accept("ISOLATION", "LEVEL")) {
      level = take_name(tokens);
      *level += *level == "serializable" ? "" : ' ' + take_name(tokens);
    } else if (!tokens.accept(",") && !tokens.accept("READ", "ONLY") && !tokens.accept("READ", "WRITE") &&
               !tokens.accept("DEFERRABLE") && !tokens.accept("NOT", "DEFERRABLE")) {
      return level;
    }
  }
}

Command parse_set(TokenCursor& tokens) {
  Command command{Kind::kSet, "SET"};
  if (tokens.accept("TRANSACTION") || tokens.accept("SESSION", "CHARACTERISTICS", "AS", "TRANSACTION")) {
    command.name = "transaction_isolation";
    command.value = take_modes(tokens);
    return command;
  }
  command.local = tokens.accept("LOCAL");
  if (!tokens.is("AUTHORIZATION", 1)) {
    tokens.accept("SESSION");
  }
  command.name = take_setting(tokens);
  if (!tokens.accept("TO")) {
    tokens.accept("=");
  }
  if (tokens.at_end()) {
    refuse_syntax(tokens);
  }
  if (tokens.accept("DEFAULT") || (command.name == "timezone" && tokens.accept("LOCAL"))) {
    return command;
  }
  command.value.emplace();
  while (!tokens.at_end()) {
    const std::string_view token = tokens.take();
    const bool keeps_quotes = command.name == "search_path" && token.starts_with('"');
    *command.value += token == "," ? ", " : keeps_quotes ? std::string(token) : value_of(token);
  }
  return command;
}

void skip_noise(TokenCursor& tokens) {
  if (!tokens.accept("WORK")) {
    tokens.accept("TRANSACTION");
  }
}

Command parse_end(TokenCursor& tokens, Kind kind) {
  Command command{kind, kind == Kind::kCommit ? "COMMIT" : "ROLLBACK"};
  skip_noise(tokens);
  if (kind == Kind::kRollback && tokens.accept("TO")) {
    tokens.accept("SAVEPOINT");
    command.kind = Kind::kRollbackTo;
    command.name = take_name(tokens);
  } else if (!tokens.accept("AND", "NO", "CHAIN")) {
    command.chain = tokens.accept("AND", "CHAIN");
  }
  return command;
}

Command parse_declare(TokenCursor& tokens) {
  Command command{Kind::kDeclare, "DECLARE CURSOR", take_name(tokens)};
  while (!tokens.accept("CURSOR")) {
    if (tokens.accept("BINARY")) {
      command.binary = true;
    } else if (!tokens.accept("NO", "SCROLL") && !tokens.accept("SCROLL") && !tokens.accept("INSENSITIVE") &&
               !tokens.accept("ASENSITIVE")) {
      refuse_syntax(tokens);
    }
  }
  command.hold = !tokens.accept("WITHOUT", "HOLD") && tokens.accept("WITH", "HOLD");
  if (!tokens.accept("FOR") || tokens.at_end()) {
    refuse_syntax(tokens);
  }
  return command;
}

Command parse_fetch(TokenCursor& tokens, Kind kind) {
  Command command{.kind = kind, .tag = kind == Kind::kFetch ? "FETCH" : "MOVE", .count = 1};
  if (!tokens.accept("NEXT")) {
    tokens.accept("FORWARD");
  }
  for (const char* direction : {"PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE", "BACKWARD", "-"}) {
    if (tokens.is(direction) && !tokens.peek(1).empty()) {
      throw Error(state::kUnsupported, "A cursor moves only forward. Declare it again to start over.");
    }
  }
  if (tokens.accept("ALL")) {
    command.count = kAllRows;
  } else if (is_number(tokens.peek())) {
    const std::string_view digits = tokens.take();
    command.count = kAllRows;
    std::from_chars(digits.data(), digits.data() + digits.size(), command.count);
  }
  if (!tokens.accept("FROM")) {
    tokens.accept("IN");
  }
  command.name = take_name(tokens);
  return command;
}

std::optional<Command> parse_transaction_command(TokenCursor& tokens) {
  const bool starts = tokens.accept("START", "TRANSACTION");
  if (starts || tokens.accept("BEGIN")) {
    skip_noise(tokens);
    return Command{
        .kind = Kind::kBegin, .tag = starts ? "START TRANSACTION" : "BEGIN", .value = take_modes(tokens)};
  }
  if (tokens.accept("COMMIT") || tokens.accept("END")) {
    return parse_end(tokens, Kind::kCommit);
  }
  if (tokens.accept("ROLLBACK") || tokens.accept("ABORT")) {
    return parse_end(tokens, Kind::kRollback);
  }
  if (tokens.accept("SAVEPOINT")) {
    return Command{Kind::kSavepoint, "SAVEPOINT", take_name(tokens)};
  }
  if (tokens.accept("RELEASE", "SAVEPOINT") || tokens.accept("RELEASE")) {
    return Command{Kind::kRelease, "RELEASE", take_name(tokens)};
  }
  return std::nullopt;
}

std::optional<Command> parse_session_command(TokenCursor& tokens) {
  if (tokens.accept("SET")) {
    return parse_set(tokens);
  }
  if (tokens.accept("RESET")) {
    return Command{Kind::kSet, "RESET", tokens.accept("ALL") ? "" : take_setting(tokens)};
  }
  if (!tokens.is("TABLES", 1) && !tokens.is("TABLES", 2) && tokens.accept("SHOW")) {
    return Command{Kind::kShow, "SHOW", tokens.accept("ALL") ? "" : take_setting(tokens)};
  }
  if (tokens.accept("DISCARD", "ALL")) {
    return Command{Kind::kDiscardAll, "DISCARD ALL"};
  }
  if (tokens.accept("DISCARD", "PLANS") || tokens.accept("DISCARD", "SEQUENCES") ||
      tokens.accept("DISCARD", "TEMP") || tokens.accept("DISCARD", "TEMPORARY")) {
    return Command{Kind::kNoEffect, "DISCARD"};
  }
  if (tokens.accept("UNLISTEN", "*")) {
    return Command{Kind::kNoEffect, "UNLISTEN"};
  }
  if (tokens.accept("DEALLOCATE", "PREPARE") || tokens.accept("DEALLOCATE")) {
    return Command{Kind::kDeallocate, tokens.is("ALL") ? "DEALLOCATE ALL" : "DEALLOCATE",
                   take_name_or_all(tokens)};
  }
  if (tokens.accept("FETCH")) {
    return parse_fetch(tokens, Kind::kFetch);
  }
  if (tokens.accept("MOVE")) {
    return parse_fetch(tokens, Kind::kMove);
  }
  if (tokens.accept("CLOSE")) {
    return Command{Kind::kClose, tokens.is("ALL") ? "CLOSE CURSOR ALL" : "CLOSE CURSOR",
                   take_name_or_all(tokens)};
  }
  return parse_transaction_command(tokens);
}

}  // namespace

Command parse_command(TokenCursor& tokens) {
  const auto is_it = [&](std::string_view word) { return tokens.is(word); };
  if (tokens.at_end()) {
    return {};
  }
  if (tokens.is("SELECT")) {
    return {Kind::kQuery, "SELECT"};
  }
  if (tokens.accept("EXPLAIN")) {
    return {Kind::kExplain, "EXPLAIN"};
  }
  if (tokens.accept("DECLARE")) {
    return parse_declare(tokens);
  }
  if (std::optional<Command> command = parse_session_command(tokens)) {
    if (!tokens.at_end()) {
      refuse_syntax(tokens);
    }
    return *std::move(command);
  }
  if (const auto* const write = std::ranges::find_if(kWrites, is_it); write != kWrites.end()) {
    throw Error(state::kReadOnly,
                "Cannot run {}: cubit's SQL only reads. Define tables and views in the project's YAML.",
                *write);
  }
  if (const auto* const other = std::ranges::find_if(kUnsupported, is_it); other != kUnsupported.end()) {
    throw Error(state::kUnsupported, "{} is not supported. Send the SELECT by itself.", *other);
  }
  return {Kind::kQuery, "SELECT"};
}

}  // namespace cubit::pg
