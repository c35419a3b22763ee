#include "advisor/logs/foreign_sql.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "sql/script.hpp"

namespace cubit::advisor {
namespace {

using Replacements = std::vector<std::pair<std::string_view, std::string_view>>;

/// Where two start alike, the longer is first.
const Replacements& replacements_for(std::string_view pattern, bool is_postgresql) {
  static const Replacements mysql = {{"%i", "%M"}, {"%s", "%S"},  {"%M", "%B"},  {"%W", "%A"}, {"%h", "%I"},
                                     {"%v", "%V"}, {"%e", "%-d"}, {"%c", "%-m"}, {"%x", "%G"}, {"%k", "%-H"}};
  static const Replacements java = {{"yyyy", "%Y"}, {"YYYY", "%Y"}, {"yy", "%y"}, {"MMMM", "%B"},
                                    {"MMM", "%b"},  {"MM", "%m"},   {"dd", "%d"}, {"HH", "%H"},
                                    {"hh", "%I"},   {"mm", "%M"},   {"ss", "%S"}, {"EEEE", "%A"},
                                    {"EEE", "%a"},  {"SSS", "%g"},  {"ww", "%V"}, {"''", ""}};
  static const Replacements postgresql = {{"yyyy", "%Y"}, {"iyyy", "%G"}, {"yy", "%y"}, {"month", "%B"},
                                          {"mon", "%b"},  {"mm", "%m"},   {"dd", "%d"}, {"hh24", "%H"},
                                          {"hh12", "%I"}, {"hh", "%I"},   {"mi", "%M"}, {"ss", "%S"},
                                          {"iw", "%V"},   {"day", "%A"},  {"dy", "%a"}, {"fm", ""}};
  return is_postgresql ? postgresql : pattern.find('%') != std::string_view::npos ? mysql : java;
}

/// A quoted pattern of dates, as strftime takes it.
std::string strftime_pattern(const std::string& literal, bool is_postgresql) {
  if (literal.size() < 2 || literal.front() != '\'') {
    return literal;
  }
  const Replacements& replacements = replacements_for(literal, is_postgresql);
  const std::string pattern = is_postgresql ? lower_case(literal) : literal;
  std::string converted;
  for (std::string_view rest = std::string_view(pattern).substr(1, pattern.size() - 2); !rest.empty();) {
    const auto found =
        std::ranges::find_if(replacements, [&](auto pair) { return rest.starts_with(pair.first); });
    converted += found == replacements.end() ? rest.substr(0, 1) : found->second;
    rest.remove_prefix(found == replacements.end() ? 1 : found->first.size());
  }
  return '\'' + converted + '\'';
}

/// In `sql`, {0} to {2} are the arguments. {3} is the last as a pattern of Java's or MySQL's, and {4} as one
/// of PostgreSQL's. None occurs twice, so nested calls cannot blow up.
struct CallRewrite {
  std::string_view name;
  std::size_t arguments;
  std::string_view sql;
};

constexpr CallRewrite kCallRewrites[] = {
    {"add_months", 2, "CAST(CAST({0} AS DATE) + INTERVAL ({1}) MONTH AS DATE)"},
    {"approx_distinct", 1, "approx_count_distinct({0})"},
    {"approx_distinct", 2, "approx_count_distinct({0})"},
    {"approx_percentile", 2, "percentile_approx({0}, {1})"},
    {"current_date", 0, "current_date"},
    {"current_timestamp", 0, "current_timestamp"},
    {"date_add", 2, "(CAST({0} AS DATE) + ({1}))"},
    {"date_add", 3, "({2} + ({1}) * CAST('1 ' || {0} AS INTERVAL))"},
    {"date_format", 2, "strftime(CAST({0} AS TIMESTAMP), {3})"},
    {"date_parse", 2, "strptime({0}, {3})"},
    {"date_sub", 2, "(CAST({0} AS DATE) - ({1}))"},
    {"datediff", 2, "date_diff('day', CAST({1} AS DATE), CAST({0} AS DATE))"},
    {"day_of_month", 1, "day({0})"},
    {"day_of_week", 1, "isodow({0})"},
    {"day_of_year", 1, "dayofyear({0})"},
    {"dow", 1, "isodow({0})"},
    {"format_datetime", 2, "strftime(CAST({0} AS TIMESTAMP), {3})"},
    {"from_iso8601_date", 1, "CAST({0} AS DATE)"},
    {"from_iso8601_timestamp", 1, "CAST({0} AS TIMESTAMP)"},
    {"from_unixtime", 1, "CAST(to_timestamp({0}) AS TIMESTAMP)"},
    {"from_unixtime", 2, "strftime(CAST(to_timestamp({0}) AS TIMESTAMP), {3})"},
    {"last_day_of_month", 1, "last_day({0})"},
    {"nvl", 2, "coalesce({0}, {1})"},
    {"parse_datetime", 2, "strptime({0}, {3})"},
    {"percentile", 2, "quantile_cont({0}, {1})"},
    {"to_char", 2, "strftime(CAST({0} AS TIMESTAMP), {4})"},
    {"to_date", 1, "CAST({0} AS DATE)"},
    {"to_date", 2, "CAST(strptime({0}, {4}) AS DATE)"},
    {"to_timestamp", 2, "strptime({0}, {4})"},
    {"to_unixtime", 1, "epoch({0})"},
    {"unix_timestamp", 0, "epoch(now())"},
    {"unix_timestamp", 1, "epoch(CAST({0} AS TIMESTAMP))"},
    {"unix_timestamp", 2, "epoch(strptime({0}, {3}))"},
    {"week_of_year", 1, "week({0})"},
};

std::string rewrite_call(std::string_view name, std::vector<std::string> arguments) {
  if (same_name(name, "trunc") && arguments.size() == 2 && arguments[1].starts_with('\'')) {
    const std::string unit = lower_case(arguments[1].substr(1, 1));
    return fmt::format("date_trunc('{}', CAST({} AS DATE))",
                       unit == "y"   ? "year"
                       : unit == "q" ? "quarter"
                       : unit == "w" ? "week"
                                     : "month",
                       arguments[0]);
  }
  for (const CallRewrite& rewrite : kCallRewrites) {
    if (rewrite.arguments == arguments.size() && same_name(rewrite.name, name)) {
      const std::string last = arguments.empty() ? "" : arguments.back();
      arguments.resize(3);
      return fmt::format(fmt::runtime(rewrite.sql), arguments[0], arguments[1], arguments[2],
                         strftime_pattern(last, false), strftime_pattern(last, true));
    }
  }
  return fmt::format("{}({})", name, join(arguments, ", "));
}

std::string with_standard_quotes(std::string_view sql) {
  std::string standard;
  while (!sql.empty()) {
    const char quote = sql.front();
    if (quote != '`' && quote != '"' && quote != '\'') {
      const std::size_t end = sql.starts_with("--")   ? sql.find('\n')
                              : sql.starts_with("/*") ? sql.find("*/")
                                                      : 1;
      standard += sql.substr(0, end);
      sql.remove_prefix(std::min(end, sql.size()));
      continue;
    }
    std::string held;
    std::size_t at = 1;
    for (; at < sql.size(); held += sql[at++]) {
      const bool has_next = at + 1 < sql.size();
      if (has_next && (sql[at] == '\\' ? quote != '`' : sql[at] == quote && sql[at + 1] == quote)) {
        ++at;
      } else if (sql[at] == quote) {
        break;
      }
    }
    standard += quote == '`' ? quote_name(held) : quote_text(held);
    sql.remove_prefix(std::min(at + 1, sql.size()));
  }
  return standard;
}

class ForeignRewriter {
 public:
  ForeignRewriter(std::string_view sql, std::span<const std::string> tables) : tokens_(sql::tokens_of(sql)) {
    for (const std::string& table : tables) {
      tables_.insert(lower_case(table));
    }
    for (std::size_t index = 0; index < tokens_.size(); ++index) {
      if (token(index + 1) != "." && token(index - 1) != ".") {
        lone_names_.insert(name_at(index));
      }
    }
  }

  std::string run() && {
    std::string text = take_until_end_of_argument(0);
    while (next_ < tokens_.size()) {
      text += tokens_[next_++];
      text += ' ' + take_until_end_of_argument(0);
    }
    return text;
  }

 private:
  static constexpr int kMaxDepth = 200;

  std::string_view token(std::size_t index) const { return index < tokens_.size() ? tokens_[index] : ""; }

  std::string name_at(std::size_t index) const {
    const std::string_view name = token(index);
    return lower_case(name.size() > 1 && name.front() == '"' ? name.substr(1, name.size() - 2) : name);
  }

  /// What qualifies a table is a schema if it follows FROM or JOIN, or is nowhere declared as an alias.
  void skip_schema() {
    const std::string before = name_at(next_ - 1);
    if (before == "." || (before != "from" && before != "join" && lone_names_.contains(name_at(next_)))) {
      return;
    }
    for (std::size_t part = next_; token(part + 1) == "." && part < next_ + 4; part += 2) {
      if (tables_.contains(name_at(part + 2))) {
        next_ = part + 2;
        return;
      }
    }
  }

  std::string take_until_end_of_argument(int depth) {
    std::string text;
    while (next_ < tokens_.size() && token(next_) != "," && token(next_) != ")") {
      if (!text.empty() && tokens_[next_ - 1].end() != tokens_[next_].begin()) {
        text += ' ';
      }
      skip_schema();
      const bool is_call =
          std::isalpha(static_cast<unsigned char>(token(next_).front())) != 0 && token(next_ + 1) == "(";
      const std::string_view name = is_call ? tokens_[next_++] : "";
      if (token(next_) == "(" && depth < kMaxDepth) {
        text += rewrite_call(name, take_arguments(depth + 1));
      } else {
        text.append(name).append(tokens_[next_++]);
      }
    }
    return text;
  }

  std::vector<std::string> take_arguments(int depth) {
    std::vector<std::string> arguments;
    while (token(next_) == "," || (arguments.empty() && token(next_) == "(")) {
      ++next_;
      arguments.push_back(take_until_end_of_argument(depth));
    }
    next_ = std::min(next_ + 1, tokens_.size());
    return arguments.front().empty() ? std::vector<std::string>() : arguments;
  }

  std::vector<std::string_view> tokens_;
  std::set<std::string> tables_;
  std::set<std::string> lone_names_;
  std::size_t next_ = 0;
};

}  // namespace

std::string from_foreign_sql(std::string_view sql, Quoting quoting, std::span<const std::string> tables) {
  const std::string standard = quoting == Quoting::kHive ? with_standard_quotes(sql) : std::string(sql);
  return ForeignRewriter(standard, tables).run();
}

}  // namespace cubit::advisor
