#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "sql/kylin/dialect.hpp"
#include "sql/kylin/time_units.hpp"
#include "sql/kylin/tokens.hpp"

namespace cubit::sql::kylin {
namespace {

using Kind = Tokens::Kind;
constexpr int kNone = Tokens::kNone;

/// Kylin lets these be names without quotes; DuckDB does not.
constexpr auto kReservedByDuckDbAlone = std::to_array<std::string_view>(
    {"ANALYSE",    "ANALYZE",    "ANTI",    "ASOF",      "COLLATION",    "CONCURRENTLY",
     "DEFERRABLE", "DO",         "FREEZE",  "GLOB",      "ILIKE",        "INITIALLY",
     "ISNULL",     "LAMBDA",     "NOTNULL", "PIVOT",     "PIVOT_LONGER", "PIVOT_WIDER",
     "PLACING",    "POSITIONAL", "QUALIFY", "RETURNING", "SEMI",         "SHOW",
     "SUMMARIZE",  "UNPACK",     "UNPIVOT", "VARIADIC",  "VERBOSE"});

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The SQL type that a JDBC one, such as SQL_BIGINT, stands for.
std::string_view converted_type(std::string_view type) {
  type.remove_prefix(type.starts_with("SQL_") ? 4 : 0);
  if (is_one_of(type, {"CHAR", "LONGVARCHAR", "WCHAR", "WVARCHAR", "WLONGVARCHAR"})) {
    return "VARCHAR";
  }
  if (is_one_of(type, {"DECIMAL", "NUMERIC"})) {
    return "DECIMAL(19, 4)";
  }
  return type == "FLOAT" ? "DOUBLE" : type == "BIT" ? "BOOLEAN" : type;
}

/// Each method looks at one token, and leaves alone whatever does not have the shape that it knows.
class Respeller {
 public:
  Respeller(Session& session, std::string sql) : session_(session), tokens_(std::move(sql)) {}

  std::string respell() && {
    if (tokens_[0] == "PLAN" && tokens_[1] == "FOR") {  // The caller has taken EXPLAIN off.
      erase(0, 2);
    }
    for (int at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at + 1] == ".") {
        qualifier(at);
      }
      if (tokens_[at] == "{") {
        jdbc_escape(at);
      } else if (tokens_[at] == ")") {
        difference_of_times(at);
      } else if (tokens_.is_word(at) && tokens_[at - 1] != ".") {
        if (const int close = closing(at + 1); close != kNone) {
          call(at, close);
        }
        word(at);
      }
    }
    return tokens_.text();
  }

 private:
  /// The parenthesis that closes the one at `open`, or kNone.
  int closing(int open) const { return tokens_[open] == "(" ? tokens_.partner(open) : kNone; }

  void erase(int first, int end) {
    for (int at = first; at < end; ++at) {
      tokens_.replace(at, "");
    }
  }

  void qualifier(int at) {
    constexpr std::string_view kCatalog = "defaultCatalog";
    const bool is_schema_of_star = tokens_[at + 3] == "." && tokens_[at + 4] == "*";
    if (is_schema_of_star || same_name(tokens_[at], kCatalog) || tokens_[at] == quote_name(kCatalog)) {
      erase(at, at + 2);
    } else if (tokens_[at] == "DEFAULT") {
      tokens_.replace(at, quote_name("DEFAULT"));
    }
  }

  void jdbc_escape(int open) {
    const int close = tokens_.partner(open);
    const std::string_view kind = tokens_[open + 1];
    const bool is_literal = is_one_of(kind, {"D", "T", "TS"}) && tokens_.kind(open + 2) == Kind::kString;
    if (close == kNone || !(is_literal || (kind == "FN" && tokens_.is_word(open + 2)))) {
      return;
    }
    tokens_.replace(open, "(");
    tokens_.replace(open + 1, kind == "D" ? "DATE" : kind == "T" ? "TIME" : kind == "TS" ? "TIMESTAMP" : "");
    tokens_.replace(close, ")");
    if (is_one_of(tokens_[open + 2], {"LOG", "CHAR"})) {
      tokens_.replace(open + 2, tokens_[open + 2] == "LOG" ? "LN" : "CHR");
    }
  }

  void call(int name, int close) {
    const std::string_view function = tokens_[name];
    const std::string_view last_unit = time_unit(tokens_[close - 1]);
    if (function == "CAST") {
      cast(name, close);
    } else if (function == "CONVERT" && tokens_[close - 2] == "," && tokens_.is_word(close - 1)) {
      tokens_.replace(name, "CAST");
      tokens_.replace(close - 2, " AS");
      tokens_.replace(close - 1, std::string(converted_type(tokens_[close - 1])));
    } else if (is_one_of(function, {"FLOOR", "CEIL", "CEILING"}) && tokens_[close - 2] == "TO") {
      tokens_.replace(name, function == "FLOOR" ? "kylin_floor" : "kylin_ceil");
      tokens_.replace(close - 2, ",");
      quote_unit(close - 1, last_unit);
    } else if (is_one_of(function, {"TIMESTAMPADD", "TIMESTAMPDIFF"})) {
      quote_unit(name + 2, time_unit(tokens_[name + 2]));
    }
  }

  void quote_unit(int at, std::string_view unit) {
    if (unit.empty()) {
      throw UserError(ErrorCode::kInvalidSql,
                      "Expected a unit of time, without quotes, at '{}': YEAR, QUARTER, MONTH, WEEK, DAY, "
                      "HOUR, MINUTE or SECOND.",
                      tokens_[at]);
    }
    tokens_.replace(at, quote_text(unit));
  }

  /// DuckDB's parser drops a length and an interval's unit.
  void cast(int name, int close) {
    const int as = tokens_.find("AS", name + 2, close);
    if (as == kNone) {
      return;
    }
    const std::string_view type = tokens_[as + 1];
    if (const auto unit = time_unit(tokens_[as + 2]); type == "INTERVAL" && !unit.empty()) {
      tokens_.insert_before(name, interval_function(unit) + '(');
      tokens_.replace(as + 1, is_at_least(unit, "day") ? "INTEGER" : "BIGINT");
      tokens_.replace(as + 2, ")");
    } else if (is_one_of(type, {"CHAR", "CHARACTER", "VARCHAR"}) && closing(as + 2) == close - 1) {
      tokens_.insert_before(name, type == "VARCHAR" ? "left(" : "kylin_char(");
      tokens_.replace(as + 1, "VARCHAR)");
      tokens_.replace(as + 2, ",");
      tokens_.replace(close - 1, "");
    } else if (is_one_of(type, {"DECIMAL", "NUMERIC", "FLOAT"}) && as + 2 == close) {
      tokens_.replace(as + 1, std::string(converted_type(type)));
    }
  }

  /// Removes the precision, such as the (3) of DAY(3), that may follow a unit. Returns the index after it.
  int drop_precision(int unit) {
    if (closing(unit + 1) != unit + 3) {
      return unit + 1;
    }
    tokens_.replace(unit + 1, "/*");
    tokens_.replace(unit + 3, "*/");
    return unit + 4;
  }

  /// (later - earlier) DAY, or DAY TO SECOND.
  void difference_of_times(int close) {
    const int open = tokens_.partner(close);
    std::string_view unit = time_unit(tokens_[close + 1]);
    if (unit.empty() || open == kNone || tokens_[open - 1] == "INTERVAL" ||
        tokens_.kind(open - 1) == Kind::kName) {
      return;
    }
    int minus = kNone;
    for (int at = open; (at = tokens_.find("-", at + 1, close)) != kNone;) {
      minus = at;
    }
    if (minus == kNone) {
      return;
    }
    if (const int to = drop_precision(close + 1);
        tokens_[to] == "TO" && !time_unit(tokens_[to + 1]).empty()) {
      unit = time_unit(tokens_[to + 1]);
      erase(to, to + 2);
    }
    tokens_.insert_before(open, interval_function(unit) + "(-TIMESTAMPDIFF");
    tokens_.replace(open, '(' + quote_text(unit) + ',');
    tokens_.replace(minus, ",");
    tokens_.replace(close + 1, ")");
  }

  void word(int at) {
    const std::string_view word = tokens_[at];
    if (word == "CURRENT_TIMESTAMP" || word == "CURRENT_TIME") {
      tokens_.replace(at, word == "CURRENT_TIME" ? "LOCALTIME" : "LOCALTIMESTAMP");
    } else if (word == "MINUS" && is_one_of(tokens_[at + 1], {"SELECT", "(", "ALL", "DISTINCT", "VALUES"})) {
      tokens_.replace(at, "EXCEPT");
    } else if (word == "LIMIT" && tokens_[at + 2] == ",") {
      tokens_.replace(at, "OFFSET");
      tokens_.replace(at + 2, " LIMIT");
    } else if (word == "INTERVAL") {
      interval(at);
    } else if (word == "FOLLOWING" && tokens_[at + 1] == ")") {
      frame_without_start(at);
    } else if (word == "SIMILAR" && tokens_[at + 1] == "TO") {
      similar_pattern(at + 2);
    } else if (tokens_.kind(at) == Kind::kKeyword && (is_alias_without_as(at) || is_used_as_name(word))) {
      tokens_.replace(at, quote_name(word));
    }
  }

  /// INTERVAL FLOOR(1) DAY, and INTERVAL '100' DAY(3).
  void interval(int at) {
    if (const int close = closing(at + 2);
        close != kNone && tokens_.is_word(at + 1) && !time_unit(tokens_[close + 1]).empty()) {
      tokens_.insert_before(at + 1, "(");
      tokens_.insert_before(close + 1, ")");
    } else if (tokens_.kind(at + 1) == Kind::kString && !time_unit(tokens_[at + 2]).empty()) {
      drop_precision(at + 2);
    }
  }

  void frame_without_start(int following) {
    const int open = tokens_.partner(following + 1);
    const int frame =
        std::max(tokens_.find("ROWS", open + 1, following), tokens_.find("RANGE", open + 1, following));
    if (frame != kNone && tokens_[frame + 1] != "BETWEEN") {
      tokens_.insert_before(frame + 1, "BETWEEN CURRENT ROW AND");
    }
  }

  /// The index after the names, literals and calls, joined by ||, that start at `first`.
  int end_of_text_operand(int first) const {
    int at = first;
    while (true) {
      at = std::max(at, tokens_.partner(at)) + 1;
      if (tokens_[at] == "." || tokens_[at] == "||") {
        ++at;
      } else if (tokens_[at] != "(") {
        return std::min(at, tokens_.size());
      }
    }
  }

  void similar_pattern(int first) {
    int end = end_of_text_operand(first);
    if (tokens_[end] == "ESCAPE") {
      tokens_.replace(end, ",");
      end = end_of_text_operand(end + 1);
    }
    tokens_.insert_before(first, "kylin_similar(");
    tokens_.insert_before(end, ")");
  }

  /// As in SELECT count(*) level, ...: DuckDB wants AS before a keyword, even one that it does not reserve.
  bool is_alias_without_as(int at) const {
    const std::string_view word = tokens_[at];
    const std::string_view before = tokens_[at - 1];
    const bool follows_a_value = is_one_of(before, {")", "END"}) || tokens_.kind(at - 1) == Kind::kName ||
                                 tokens_.kind(at - 1) == Kind::kQuotedName ||
                                 tokens_.kind(at - 1) == Kind::kString ||
                                 (!before.empty() && before.front() >= '0' && before.front() <= '9');
    const bool is_unit = !time_unit(word.substr(0, word.size() - (word.ends_with('S') ? 1 : 0))).empty();
    return follows_a_value && is_one_of(tokens_[at + 1], {",", "FROM", ""}) && !is_unit &&
           !is_one_of(word, {"ROW", "ROWS", "PERCENT"}) &&
           duckdb::Parser::IsKeyword(lower_case(word)) == duckdb::KeywordCategory::KEYWORD_UNRESERVED;
  }

  /// Where nothing has that name, a word such as QUALIFY keeps DuckDB's meaning.
  bool is_used_as_name(std::string_view word) {
    if (std::ranges::find(kReservedByDuckDbAlone, word) == kReservedByDuckDbAlone.end()) {
      return false;
    }
    const auto [known, is_new] = reserved_names_.try_emplace(word);
    if (is_new) {
      known->second = is_alias(word) || is_in_catalog(word);
    }
    return known->second;
  }

  bool is_alias(std::string_view word) const {
    for (int at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at] == word && (tokens_[at - 1] == "AS" || tokens_[at + 1] == ".")) {
        return true;
      }
    }
    return false;
  }

  bool is_in_catalog(std::string_view word) const {
    return std::ranges::any_of(session_.table_names(/*with_views=*/false), [&](const std::string& table) {
      return same_name(without_schema(table), word) ||
             session_.find_table(table)->ColumnExists(std::string(word));
    });
  }

  Session& session_;
  Tokens tokens_;
  std::map<std::string_view, bool> reserved_names_;
};

}  // namespace

std::string respell(Session& session, std::string sql) {
  return Respeller(session, std::move(sql)).respell();
}

}  // namespace cubit::sql::kylin
