#include "advisor/logs/query_log.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "source/messages/delimited.hpp"
#include "sql/script.hpp"

namespace cubit::advisor {
namespace {

using Log = std::vector<LoggedQuery>;
using Words = std::initializer_list<std::string_view>;
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";

/// The place of `name` among `words`, the best first, whatever its case and punctuation; or kNowhere.
std::size_t rank_among(std::string_view name, Words words) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  const auto* found = std::ranges::find(words, letters);
  return found == words.end() ? kNowhere : found - words.begin();
}

std::size_t rank_as_text(std::string_view name) {
  return rank_among(name, {"querytext", "sqltext", "statementtext", "querystring", "query", "sql",
                           "statement", "currentquery", "description"});
}

std::size_t rank_as_runs(std::string_view name) {
  return rank_among(name, {"calls", "runs", "executions", "executioncount", "count"});
}

std::uint64_t runs_in(std::string_view text) {
  std::uint32_t runs = 1;
  std::from_chars(text.data(), text.data() + text.size(), runs);
  return std::max(runs, 1U);
}

void add_script(std::string_view script, const std::string& origin, std::uint64_t runs, Log& log) {
  for (Text& statement : sql::split_statements(script, "")) {
    log.push_back({std::move(statement.text), origin, runs});
  }
}

/// The SQL of a message of PostgreSQL's: "duration: 3.1 ms  execute S_1: SELECT ...".
std::optional<std::string_view> statement_in_message(std::string_view message) {
  if (const std::size_t end = message.find(" ms  "); message.starts_with("duration: ") && end != kNowhere) {
    message.remove_prefix(end + 5);
  }
  const std::size_t colon = message.find(": ");
  const bool runs = message.starts_with("statement: ") ||
                    (message.starts_with("execute ") && !message.starts_with("execute fetch "));
  return runs && colon != kNowhere ? std::optional(message.substr(colon + 2)) : std::nullopt;
}

/// The SQL that starts on a line of a server's log.
std::optional<std::string_view> statement_in_line(std::string_view line) {
  if (const std::size_t start = line.find("LOG:  "); start != kNowhere) {
    return statement_in_message(line.substr(start + 6));
  }
  const std::size_t start = line.find("): ", line.find("Executing command(queryId="));
  return start == kNowhere ? std::nullopt : std::optional(line.substr(start + 3));
}

Log read_server_log(std::string_view text, const std::string& name) {
  Log log;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view first = take_line(text);
    const std::optional<std::string_view> start = statement_in_line(first);
    if (!start) {
      continue;
    }
    // PostgreSQL indents a statement's further lines. Hive does not, but starts each entry with the year.
    const bool is_indented = first.find("LOG:  ") != kNowhere;
    const auto goes_on = [&] {
      return is_indented ? text.front() == '\t' || text.front() == ' '
                         : text.find_first_not_of("0123456789") != 4 || text[4] != '-';
    };
    const std::string origin = fmt::format("{}:{}", name, number);
    std::string script(*start);
    for (; !text.empty() && goes_on(); ++number) {
      script.append("\n").append(take_line(text));
    }
    add_script(script, origin, 1, log);
  }
  return log;
}

void read_json_value(const nlohmann::json& value, const std::string& name, int depth, Log& log) {
  constexpr int kMaxDepth = 8;
  const auto origin = [&] { return fmt::format("{}, query {}", name, log.size() + 1); };
  std::string_view text;
  std::size_t best = kNowhere;
  std::uint64_t runs = 1;
  for (const auto& [key, member] : value.items()) {
    if (member.is_string()) {
      const auto& held = member.get_ref<const std::string&>();
      if (value.is_array() && depth == 0) {
        add_script(held, origin(), 1, log);
      } else if (rank_as_text(key) < best) {
        best = rank_as_text(key);
        text = held;
      } else if (key == "message" && best == kNowhere) {
        text = statement_in_message(held).value_or("");
      }
    } else if (member.is_number_unsigned() && rank_as_runs(key) != kNowhere) {
      runs = runs_in(member.dump());
    }
  }
  add_script(text, origin(), runs, log);
  for (const nlohmann::json& member : value) {
    if (text.empty() && member.is_structured() && depth < kMaxDepth) {
      read_json_value(member, name, depth + 1, log);
    }
  }
}

Log read_json(std::string_view text, const std::string& name) {
  Log log;
  if (const auto whole = nlohmann::json::parse(text, nullptr, false); !whole.is_discarded()) {
    read_json_value(whole, name, 0, log);
    return log;
  }
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (const std::string_view line = take_line(text); line.find_first_not_of(kBlanks) != kNowhere) {
      const auto value = nlohmann::json::parse(line, nullptr, false);
      if (value.is_discarded()) {
        throw UserError(ErrorCode::kInvalidArgument,
                        "{}:{}: This is neither one JSON document nor one on each line. Export it again.",
                        name, number);
      }
      read_json_value(value, name, 0, log);
    }
  }
  return log;
}

/// The fields of each row; false if `text` is not delimited like that.
bool for_each_row(std::string_view text, char delimiter,
                  const std::function<void(const std::vector<std::string_view>&)>& take) {
  try {
    source::split_delimited(
        text, {.delimiter = {delimiter}}, [&](std::span<const source::FieldValue> fields) {
          std::vector<std::string_view> row;
          for (const source::FieldValue& field : fields) {
            row.push_back(field.kind == CUBIT_TEXT ? std::string_view(field.as.text, field.size) : "");
          }
          take(row);
        });
  } catch (const source::BadMessage&) {
    return false;
  }
  return true;
}

/// Nothing unless the first line is a header that names a column of SQL.
std::optional<Log> read_export(std::string_view text, char delimiter, const std::string& name) {
  std::size_t sql_column = kNowhere;
  std::size_t runs_column = kNowhere;
  const std::string_view header = take_line(text);
  for_each_row(header, delimiter, [&](const std::vector<std::string_view>& names) {
    const auto best = [&](auto rank) -> std::size_t {
      const auto found = std::ranges::min_element(names, {}, rank);
      return rank(*found) == kNowhere ? kNowhere : found - names.begin();
    };
    sql_column = best(rank_as_text);
    runs_column = best(rank_as_runs);
  });
  const std::vector<std::string_view> words = sql::tokens_of(header);
  const bool is_sql = words.empty() || rank_among(words.front(), {"select", "with", "from"}) != kNowhere;
  if (sql_column == kNowhere || is_sql) {
    return std::nullopt;
  }
  Log log;
  std::size_t number = 1;
  const auto take = [&](const std::vector<std::string_view>& row) {
    add_script(sql_column < row.size() ? row[sql_column] : "", fmt::format("{}, row {}", name, ++number),
               runs_column < row.size() ? runs_in(row[runs_column]) : 1, log);
  };
  if (!for_each_row(text, delimiter, take)) {
    throw UserError(ErrorCode::kInvalidArgument, "{}, row {}: Its quotes do not pair up. Export it again.",
                    name, number + 1);
  }
  return log;
}

/// The CSV logs of PostgreSQL and Greenplum have no header, and their columns differ by version.
Log read_csv_log(std::string_view text, const std::string& name) {
  Log log;
  std::size_t number = 0;
  for_each_row(text, ',', [&](const std::vector<std::string_view>& row) {
    ++number;
    for (const std::string_view field : row) {
      if (const auto script = statement_in_message(field)) {
        add_script(*script, fmt::format("{}, row {}", name, number), 1, log);
      }
    }
  });
  return log;
}

Log read_text(std::string_view text, const std::string& name) {
  const std::size_t start = text.find_first_not_of(kBlanks);
  if (start == kNowhere) {
    return {};
  }
  // A server's lines may start with a bracket too.
  const std::size_t second = text.find_first_not_of(kBlanks, start + 1);
  if (text[start] == '{' || (text[start] == '[' && second == text.find_first_of("{[\"]", start + 1))) {
    return read_json(text, name);
  }
  Log log;
  // Of all that is read here, only SQL itself can start with a comment or a SELECT.
  const std::vector<std::string_view> words =
      sql::tokens_of(text.substr(start, text.find('\n', start) - start));
  if (!words.empty() && rank_among(words.front(), {"select", "with"}) == kNowhere) {
    for (const char delimiter : {',', '\t', ';'}) {
      if (std::optional<Log> exported = read_export(text.substr(start), delimiter, name)) {
        return std::move(*exported);
      }
    }
    log = read_server_log(text, name);
    log = log.empty() ? read_csv_log(text, name) : std::move(log);
  }
  if (log.empty()) {
    for (Text& statement : sql::split_statements(text, name)) {
      log.push_back({std::move(statement.text), fmt::format("{}:{}", name, statement.line)});
    }
  }
  return log;
}

bool is_other_statement(const std::string& statement) {
  const std::vector<std::string_view> words = sql::tokens_of(statement);
  return words.empty() ||
         rank_among(
             words.front(),
             {"abort",    "add",      "alter",  "analyze", "begin",   "cache",      "call",    "close",
              "comment",  "commit",   "copy",   "create",  "declare", "deallocate", "delete",  "desc",
              "describe", "discard",  "drop",   "end",     "execute", "explain",    "fetch",   "grant",
              "insert",   "load",     "lock",   "merge",   "msck",    "prepare",    "refresh", "release",
              "reset",    "rollback", "revoke", "set",     "show",    "savepoint",  "start",   "truncate",
              "update",   "use",      "vacuum"}) != kNowhere;
}

}  // namespace

std::vector<LoggedQuery> read_query_log(std::string_view contents, const std::string& name) {
  std::string converted;
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF")) {
    contents = converted = to_utf8(contents, "UTF-16");
  } else if (contents.starts_with(kByteOrderMark)) {
    contents.remove_prefix(3);
  }
  if (contents.find('\0') != kNowhere) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "{} is not text. Unpack it if it is compressed, or export it as SQL, CSV or JSON.", name);
  }
  return read_text(contents, name);
}

std::vector<LoggedQuery> distinct_queries(std::vector<LoggedQuery> statements) {
  std::vector<LoggedQuery> queries;
  std::unordered_map<std::string, std::size_t> places;
  for (LoggedQuery& statement : statements) {
    if (const auto known = places.find(statement.sql); known != places.end()) {
      queries[known->second].runs += statement.runs;
    } else if (!is_other_statement(statement.sql)) {
      places[statement.sql] = queries.size();
      queries.push_back(std::move(statement));
    }
  }
  std::ranges::stable_sort(queries, std::greater(), &LoggedQuery::runs);
  return queries;
}

}  // namespace cubit::advisor
