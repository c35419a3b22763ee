#include "server/pg/language/translation.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "server/pg/catalog/schema.hpp"
#include "server/pg/language/time_formats.hpp"
#include "server/pg/values/lists.hpp"
#include "server/pg/values/parameters.hpp"
#include "server/pg/wire/error.hpp"
#include "sql/script.hpp"

namespace cubit::pg {
namespace {

constexpr int kMaxDepth = 400;
constexpr std::size_t kMaxParameters = 65'535;

enum class Clause : std::uint8_t { kOther, kSelect, kFrom };

struct Respelling {
  std::string_view written;
  std::string_view meant;
};

/// For types that are written without a precision.
constexpr auto kTypes = std::to_array<Respelling>({
    {"numeric", "DECIMAL(38, 10)"},
    {"decimal", "DECIMAL(38, 10)"},
    {"float", "DOUBLE"},
    {"oid", "BIGINT"},
    {"name", "VARCHAR"},
    {"char", "VARCHAR"},
    {"jsonb", "JSON"},
});

/// Types whose values are both a number and a name. The catalog has a macro for each direction.
constexpr auto kReferenceTypes =
    std::to_array<std::string_view>({"regclass", "regtype", "regnamespace", "regproc"});

constexpr auto kBeforeOperands =
    std::to_array<std::string_view>({"SELECT", "WHERE", "AND", "OR", "NOT", "WHEN", "THEN", "ELSE", "BY",
                                     "ON", "HAVING", "DISTINCT", "BETWEEN"});
constexpr auto kTightOperators =
    std::to_array<std::string_view>({"|", "+", "-", "*", "/", "%", "^", "&", "."});
constexpr auto kAfterFrom =
    std::to_array<std::string_view>({"WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "WINDOW", "QUALIFY",
                                     "UNION", "EXCEPT", "INTERSECT", "OFFSET"});
constexpr auto kJoinWords =
    std::to_array<std::string_view>({"JOIN", "LEFT", "RIGHT", "FULL", "INNER", "CROSS", "NATURAL", "ON",
                                     "USING", "WITH", "ASOF", "POSITIONAL", "SEMI", "ANTI"});

bool is_among(std::string_view token, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return names(token, word); });
}

void limit_depth(int depth) {
  if (depth > kMaxDepth) {
    throw Error(state::kLimit, "The statement is nested more than {} deep.", kMaxDepth);
  }
}

bool is_closing(std::string_view token) { return token == ")" || token == "]" || token == "}"; }

bool is_array_literal(std::string_view token) { return token.starts_with("'{"); }

/// Copies a query term by term, with its spaces and comments. A term is a literal, name, call, CASE or
/// bracket, with the casts and subscripts after it. It ends the output while it is read, so that it can still
/// be wrapped.
class Translator {
 public:
  Translator(TokenSpan query, std::vector<Oid> declared, const Settings& settings)
      : tokens_(query), settings_(settings), copied_(text_of(query).data()) {
    result_.parameter_types = std::move(declared);
    out_.reserve(text_of(query).size() + 64);
  }

  Translation translate() && {
    while (!tokens_.at_end()) {
      sequence();
      keep();  // A bracket that closes nothing, for the parser to report.
    }
    result_.sql.text = std::move(out_);
    return std::move(result_);
  }

 private:
  /// Copies what lies before the next token, and returns where that token will start.
  std::size_t space() {
    if (!tokens_.at_end()) {
      out_.append(copied_, tokens_.peek().data());
      copied_ = tokens_.peek().data();
    }
    return out_.size();
  }

  void replace(std::size_t count, std::string_view text) {
    space();
    out_ += text;
    for (; count > 0 && !tokens_.at_end(); --count) {
      follows_dot_ = previous_ == ".";
      previous_ = tokens_.take();
      copied_ = previous_.end();
    }
    if (out_.size() > 2 * kMaxMessageBytes) {
      throw Error(state::kLimit, "The statement is too long once it is written out.");
    }
  }

  void keep(std::size_t count = 1) {
    for (; count > 0; --count) {
      replace(1, tokens_.peek());
    }
  }

  void wrap(std::size_t start, std::string_view before, std::string_view after) {
    out_.insert(start, before).append(after);
  }

  /// Up to a closing bracket, or to `end` outside any bracket.
  void sequence(std::string_view end = {}, Clause clause = Clause::kOther) {
    limit_depth(++depth_);
    const Clause outer = std::exchange(clause_, clause);
    while (!tokens_.at_end() && !is_closing(tokens_.peek()) && !tokens_.is(end)) {
      if (!keyword() && !pattern_operator() && !membership()) {
        term();
      }
    }
    clause_ = outer;
    --depth_;
  }

  void bracket() {
    keep();
    sequence();
    keep();
  }

  bool keyword() {
    const std::string_view word = tokens_.peek();
    if (!is_word(word) || previous_ == "." || same_name(previous_, "AS")) {
      return false;
    }
    if (tokens_.is("COLLATE")) {
      return drop_default_collation();
    }
    if (tokens_.is("LIKE") || tokens_.is("ILIKE")) {
      keep();
      like_pattern();
      return true;
    }
    if (tokens_.is("SELECT")) {
      clause_ = Clause::kSelect;
    } else if (tokens_.is("FROM") && clause_ == Clause::kSelect && !same_name(previous_, "DISTINCT")) {
      clause_ = Clause::kFrom;
    } else if (clause_ == Clause::kFrom && is_among(word, kAfterFrom)) {
      clause_ = Clause::kOther;
    } else {
      return false;
    }
    keep();
    return true;
  }

  bool drop_default_collation() {
    const std::size_t name = names(tokens_.peek(1), "pg_catalog") && tokens_.is(".", 2) ? 3 : 1;
    const bool is_default = names(tokens_.peek(name), "default") || tokens_.peek(name) == "\"C\"";
    if (is_default) {
      replace(name + 1, "");
    }
    return is_default;
  }

  /// Where only a value can stand, a bracket after a name makes a call even if a space comes between, and a
  /// string a literal of that type.
  void pattern_part() {
    term();
    if (is_name(previous_) && (tokens_.is("(") || is_string(tokens_.peek()))) {
      term();
    }
    while (previous_ == ")" && (tokens_.is("FILTER") || tokens_.is("OVER"))) {
      keep();
      term();
    }
    if (tokens_.is("COLLATE") && !drop_default_collation()) {
      keep();
      term();
    }
  }

  /// The right side of a pattern's operator: parts joined by operators that bind more tightly.
  void concatenation() {
    const Clause outer = std::exchange(clause_, Clause::kOther);
    const std::size_t start = space();
    bool has_arrow = false;
    for (pattern_part(); is_among(tokens_.peek(), kTightOperators); pattern_part()) {
      while (is_among(tokens_.peek(), kTightOperators) || tokens_.is(">")) {
        has_arrow |= tokens_.is(">");
        keep();
      }
    }
    if (has_arrow) {
      wrap(start, "(", ")");  // In cubit's SQL, JSON's arrows bind more loosely than LIKE.
    }
    clause_ = outer;
  }

  /// In PostgreSQL a backslash escapes, unless ESCAPE says otherwise.
  void like_pattern() {
    const std::size_t start = space();
    const bool is_quantified = tokens_.is("ANY") || tokens_.is("ALL");
    concatenation();
    const std::string_view pattern = std::string_view(out_).substr(start);
    const bool is_plain =
        pattern == previous_ && is_string(pattern) && pattern.find('\\') == std::string_view::npos;
    if (!is_plain && !is_quantified && !tokens_.is("ESCAPE")) {
      out_ += " ESCAPE '\\'";
    }
  }

  /// PostgreSQL's ~ looks for a match anywhere; cubit's wants the whole text to match. ~~ is LIKE.
  bool pattern_operator() {
    const std::size_t first = tokens_.is("OPERATOR") && tokens_.is("(", 1) && tokens_.is(".", 3) ? 4 : 0;
    const bool negates = tokens_.is("!", first);
    std::size_t end = first + (negates ? 1 : 0);
    const bool follows_operand = is_closing(previous_) || previous_.ends_with('\'') ||
                                 previous_.ends_with('$') || is_number(previous_) || is_name(previous_);
    const bool is_like = tokens_.is("~", end + 1);
    if (!tokens_.is("~", end) || (is_like && tokens_.is("~", end + 2)) || !follows_operand ||
        (is_word(previous_) && !follows_dot_ && is_among(previous_, kBeforeOperands))) {
      return first != 0 && qualified_operator();
    }
    end += is_like ? 2 : 1;
    const bool ignores_case = tokens_.is("*", end);
    const std::size_t length = end + (ignores_case ? 1 : 0) + (first != 0 ? 1 : 0);
    if (is_like) {
      replace(length, fmt::format(" {}{} ", negates ? "NOT " : "", ignores_case ? "ILIKE" : "LIKE"));
      like_pattern();
      return true;
    }
    replace(length, negates ? "!~ " : "~ ");
    const std::size_t start = space();
    concatenation();
    wrap(start, ignores_case ? "('(?is).*(?:' || " : "('(?s).*(?:' || ", " || ').*')");
    return true;
  }

  /// = ANY(t.column) is a subquery in cubit's SQL, which the condition of an outer join cannot have. IN
  /// differs from it only for lists with NULLs, and the catalog has none.
  bool membership() {
    const bool is_test = result_.reads_catalog && tokens_.is("=") && is_name(previous_) &&
                         tokens_.is("ANY", 1) && tokens_.is("(", 2) && is_name(tokens_.peek(3)) &&
                         tokens_.is(".", 4) && tokens_.is(")", 6);
    if (is_test) {
      replace(3, " IN ");
      keep(3);
      replace(1, " ");
    }
    return is_test;
  }

  /// OPERATOR(pg_catalog.=) is =.
  bool qualified_operator() {
    replace(4, " ");
    while (!tokens_.at_end() && !tokens_.is(")")) {
      keep();
    }
    replace(1, " ");
    return true;
  }

  void term() {
    const std::size_t start = space();
    const std::string_view first = tokens_.peek();
    if (first == "(" || first == "[" || first == "{") {
      bracket();
    } else if (first == "$" && tokens_.is_attached(1) && is_number(tokens_.peek(1))) {
      parameter();
    } else if (tokens_.is("CASE") && previous_ != "." && !same_name(previous_, "AS")) {
      keep();
      sequence("END");
      keep(tokens_.is("END") ? 1 : 0);
    } else if (is_name(first)) {
      named_term(start);
    } else if (!is_closing(first)) {
      keep();
    }
    for (int depth = depth_;; limit_depth(++depth)) {
      if (tokens_.is(":") && tokens_.is(":", 1)) {
        cast(start, 2);
      } else if (tokens_.is("[")) {
        bracket();
      } else {
        return;
      }
    }
  }

  Oid& next_parameter_type() {
    const std::string_view digits = tokens_.peek(1);
    std::size_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (number == 0 || number > kMaxParameters) {
      throw Error(state::kSyntax, "Parameters are numbered from $1 to ${}.", kMaxParameters);
    }
    result_.parameter_types.resize(std::max(number, result_.parameter_types.size()));
    return result_.parameter_types[number - 1];
  }

  void parameter() {
    const std::string type = cast_for(next_parameter_type());
    const std::size_t start = space();
    keep(2);
    if (!type.empty()) {
      wrap(start, "(", "::" + type + ')');
    }
  }

  /// The operand starts at `start`. Next come `length` tokens of AS or ::, and then the type.
  void cast(std::size_t start, std::size_t length) {
    const std::size_t qualifier =
        names(tokens_.peek(length), "pg_catalog") && tokens_.is(".", length + 1) ? 2 : 0;
    const std::size_t next = length + qualifier + 1;
    const std::size_t more_words = tokens_.is("VARYING", next) || tokens_.is("PRECISION", next) ? 1 : 0;
    std::string_view type = tokens_.peek(next - 1);
    const std::string_view operand = std::string_view(out_).substr(start);
    const auto* const other =
        std::ranges::find_if(kTypes, [&](const Respelling& one) { return names(type, one.written); });
    if (is_array_literal(operand) && tokens_.is("[", next + more_words) &&
        sql::tokens_of(operand).size() == 1) {
      out_.replace(start, std::string::npos, quote_text(list_text(parse_list(value_of(operand)))));
    } else if (is_among(type, kReferenceTypes)) {
      // Tools give a name to get a number, and a column of numbers to get names.
      const bool is_named = operand.find_first_of("'$(") != std::string_view::npos;
      wrap(start, fmt::format("{}_{}(", value_of(type), is_named ? "number" : "name"), ")");
      result_.reads_catalog = true;
      type = is_named && !names(type, "regproc") ? "BIGINT" : "VARCHAR";
    }
    if (other != kTypes.end() && !tokens_.is("(", next) && more_words == 0) {
      type = other->meant;
    }
    keep(length);
    replace(qualifier + 1, type);
    keep(more_words);
    if (tokens_.is("(")) {
      bracket();
    }
  }

  void named_term(std::size_t start) {
    const std::string_view before = previous_;
    const bool is_label = before == "." || same_name(before, "AS");
    const bool is_own = is_label || take_schema();
    const std::string_view name = tokens_.peek();
    if (!is_own && session_value(before)) {
      return;
    }
    if (!is_own && tokens_.is("(", 1) && special_call(start)) {
      return;
    }
    result_.reads_catalog = result_.reads_catalog || (!is_own && is_catalog_name(name, tokens_.is("(", 1)));
    keep();
    while (tokens_.is(".") && is_name(tokens_.peek(1))) {
      keep(2);
    }
    const bool is_series = names(name, "generate_series");
    const bool is_call =
        tokens_.is("(") && (is_series || names(name, "unnest") || previous_.end() == tokens_.peek().begin());
    if (is_call) {
      bracket();
    }
    if (is_call && clause_ == Clause::kFrom) {
      name_only_column(start, name);
    } else if (is_call && clause_ == Clause::kSelect && is_series) {
      wrap(start, "unnest(", ")");  // It gives rows, not a list.
    }
  }

  /// Returns whether what follows is known not to be one of PostgreSQL's own names.
  bool take_schema() {
    if (!tokens_.is(".", 1)) {
      return false;
    }
    constexpr auto kSchemas = std::to_array<std::string_view>({"public", "pg_catalog", "information_schema"});
    if (tokens_.is(".", 3) && is_among(tokens_.peek(2), kSchemas) &&
        same_name(value_of(tokens_.peek()), settings_.database())) {
      replace(2, "");
    }
    if (names(tokens_.peek(), "public")) {
      replace(2, "main.");
      return true;
    }
    if (names(tokens_.peek(), "information_schema")) {
      replace(2, fmt::format("{}.", kStandardSchema));
      return result_.reads_catalog = true;
    }
    if (names(tokens_.peek(), "pg_catalog")) {
      replace(2, "");
      result_.reads_catalog =
          result_.reads_catalog || (tokens_.peek().starts_with("pg_") && !tokens_.is("(", 1));
    }
    return false;
  }

  /// In FROM, the alias of a function that gives one column names that column too.
  void name_only_column(std::size_t start, std::string_view function) {
    const bool is_scalar = names(function, "string_to_array");
    const std::size_t ahead = tokens_.is("AS") ? 1 : 0;
    const std::string_view alias = tokens_.peek(ahead);
    if ((!is_scalar && !names(function, "generate_series") && !names(function, "unnest")) ||
        !is_name(alias) || is_among(alias, kAfterFrom) || is_among(alias, kJoinWords) ||
        tokens_.is("(", ahead + 1)) {
      return;
    }
    if (is_scalar) {
      wrap(start, "(SELECT ", ")");
    }
    keep(ahead + 1);
    out_.append("(").append(alias).append(")");
  }

  /// Puts in the value of a function that tells of the session.
  bool session_value(std::string_view before) {
    const std::string_view function = tokens_.peek();
    std::optional<std::string> value;
    std::size_t length = tokens_.is("(", 1) && tokens_.is(")", 2) ? 3 : 1;
    if (tokens_.is("current_setting") || tokens_.is("set_config")) {
      value = setting_value(length);
    } else if (is_word(function) && !tokens_.is(".", 1)) {
      value = settings_.function_value(function, /*is_called=*/length == 3);
    }
    if (!value) {
      return false;
    }
    result_.reads_settings = true;
    replace(length, *value);
    const bool is_whole_item = clause_ == Clause::kSelect && (before == "," || same_name(before, "SELECT")) &&
                               (tokens_.at_end() || tokens_.is(",") || tokens_.is(")") || tokens_.is("FROM"));
    if (is_whole_item) {
      out_.append(" AS ").append(quote_name(lower_case(function)));
    }
    return true;
  }

  /// Of current_setting(name[, missing_ok]) or set_config(name, value, is_local), whose tokens it counts.
  std::optional<std::string> setting_value(std::size_t& length) {
    const bool sets = tokens_.is("set_config");
    if (!tokens_.is("(", 1) || (!sets && !is_string(tokens_.peek(2)))) {
      return std::nullopt;
    }
    length = sets ? 8 : tokens_.is(",", 3) ? 6 : 4;
    if (!is_string(tokens_.peek(2)) || (sets && (!is_string(tokens_.peek(4)) || !tokens_.is("false", 6))) ||
        !tokens_.is(")", length - 1)) {
      throw Error(state::kUnsupported, "Use SHOW or SET: {} takes only literals here, and no local value.",
                  tokens_.peek());
    }
    const std::string name = lower_case(value_of(tokens_.peek(2)));
    if (sets) {
      return quote_text(result_.assignments.emplace_back(name, value_of(tokens_.peek(4))).second);
    }
    return tokens_.is("true", 4) && !settings_.has(name) ? "NULL::VARCHAR"
                                                         : quote_text(settings_.get(name).value);
  }

  bool special_call(std::size_t start) {
    if (tokens_.is("CAST")) {
      keep(2);
      const std::size_t operand = space();
      sequence("AS", clause_ == Clause::kSelect ? Clause::kSelect : Clause::kOther);
      if (tokens_.is("AS")) {
        cast(operand, 1);
      }
      sequence();
      keep();
      return true;
    }
    if (tokens_.is("current_setting")) {
      setting_lookup();
      return true;
    }
    if (tokens_.is("ANY") || tokens_.is("ALL")) {
      return quantified_list();
    }
    if (tokens_.is("to_char") || tokens_.is("to_date") || tokens_.is("to_timestamp")) {
      time_conversion(start);
      return true;
    }
    return false;
  }

  /// current_setting(), of a name that is not known yet.
  void setting_lookup() {
    std::vector<std::string> entries;
    for (const Setting& setting : settings_.all()) {
      entries.push_back(quote_text(lower_case(setting.name)) + ": " + quote_text(setting.value));
    }
    replace(1, "map_extract_value(MAP {" + join(entries, ", ") + "}, lower");
    bracket();
    out_ += ')';
    result_.reads_settings = true;
  }

  /// ANY('{a,b}') and ANY($1) have no type to say that they are lists.
  bool quantified_list() {
    if (is_array_literal(tokens_.peek(2)) && tokens_.is(")", 3)) {
      keep(2);
      const Elements elements = parse_list(value_of(tokens_.peek()));
      const bool has_numbers = !elements.empty() && std::ranges::all_of(elements, [](const auto& one) {
        return !one || is_number(std::string_view(*one).substr(one->starts_with('-') ? 1 : 0));
      });
      replace(1, quote_text(list_text(elements)) + (has_numbers ? "::BIGINT[]" : "::VARCHAR[]"));
    } else if (tokens_.is("$", 2) && is_number(tokens_.peek(3)) && tokens_.is(")", 4)) {
      keep(2);
      if (Oid& type = next_parameter_type(); type == 0) {
        type = oid::kTextArray;
      }
      parameter();
    } else {
      return false;
    }
    keep();
    return true;
  }

  void time_conversion(std::size_t start) {
    const std::string function = lower_case(tokens_.peek());
    keep(2);
    const std::size_t operand = out_.size();
    sequence(",");
    if (!tokens_.is(",")) {
      return keep();
    }
    if (!is_string(tokens_.peek(1)) || !tokens_.is(")", 2)) {
      throw Error(state::kUnsupported, "The template of {} must be a literal, such as 'YYYY-MM-DD'.",
                  function);
    }
    const std::string value = out_.substr(operand);
    const std::string pattern = value_of(tokens_.peek(1));
    replace(3, "");
    out_.resize(start);
    out_ += function == "to_char" ? formatted_time(value, pattern)
                                  : fmt::format("CAST({} AS {})", parsed_time(value, pattern),
                                                function == "to_date" ? "DATE" : "TIMESTAMPTZ");
  }

  TokenCursor tokens_;
  const Settings& settings_;
  const char* copied_;  ///< The query's text before this has been dealt with.
  std::string_view previous_;
  bool follows_dot_ = false;  ///< Whether `previous_` does, which makes it a name.
  Clause clause_ = Clause::kOther;
  int depth_ = 0;
  std::string out_;
  Translation result_;
};

}  // namespace

Translation translate(TokenSpan query, std::vector<Oid> declared, const Settings& settings) {
  return Translator(query, std::move(declared), settings).translate();
}

}  // namespace cubit::pg
