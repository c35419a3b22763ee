#include <array>
#include <duckdb/common/vector_operations/ternary_executor.hpp>
#include <optional>

#include "sql/duck/functions/long_calls.hpp"

// The library exports these, but their header needs one that it does not ship.
// NOLINTBEGIN(readability-identifier-naming)
namespace duckdb {
idx_t LowerLength(const char* text, idx_t size);
void LowerCase(const char* text, idx_t size, char* lowered);
bool Glob(const char* text, idx_t size, const char* pattern, idx_t pattern_size, bool allow_question_mark);
}  // namespace duckdb
// NOLINTEND(readability-identifier-naming)

namespace cubit::sql {
namespace {

struct PatternFunction {
  const char* name;
  char wildcard = '%';
  bool negates = false;
  bool ignores_case = false;
};

constexpr auto kPatternFunctions = std::to_array<PatternFunction>({
    {.name = "~~"},
    {.name = "!~~", .negates = true},
    {.name = "~~*", .ignores_case = true},
    {.name = "!~~*", .negates = true, .ignores_case = true},
    {.name = "like_escape"},
    {.name = "not_like_escape", .negates = true},
    {.name = "ilike_escape", .ignores_case = true},
    {.name = "not_ilike_escape", .negates = true, .ignores_case = true},
    {.name = "~~~", .wildcard = '*'},
});

/// Takes an element of LIKE that is no wildcard, and what it matches, off the front of both, if it does.
bool take_like_element(std::string_view& text, std::string_view& pattern, char escape) {
  const bool is_escaped = escape != 0 && pattern.front() == escape;
  if (is_escaped && pattern.size() == 1) {
    throw duckdb::SyntaxException("Like pattern must not end with escape character!");
  }
  const bool takes_any = !is_escaped && pattern.front() == '_';
  if (!takes_any && pattern[is_escaped ? 1 : 0] != text.front()) {
    return false;
  }
  pattern.remove_prefix(is_escaped ? 2 : 1);
  do {
    text.remove_prefix(1);
  } while (takes_any && !text.empty() && (text.front() & 0xC0) == 0x80);
  return true;
}

/// The same for GLOB, in which each element matches one byte.
bool take_glob_element(std::string_view& text, std::string_view& pattern) {
  std::size_t size = pattern.front() == '\\' ? 2 : 1;
  if (pattern.front() == '[') {
    const std::size_t first = pattern.starts_with("[!") ? 2 : 1;
    for (size = first; size < pattern.size() && (size == first || pattern[size] != ']');) {
      size += pattern.substr(size + 1).starts_with('-') ? 3 : 1;
    }
    ++size;
  }
  if (size > pattern.size() || !duckdb::Glob(text.data(), 1, pattern.data(), size, true)) {
    return false;
  }
  text.remove_prefix(1);
  pattern.remove_prefix(size);
  return true;
}

/// Only the last wildcard is ever tried again: whatever an earlier one could take, it can.
bool matches_pattern(std::string_view text, std::string_view pattern, char wildcard, char escape,
                     duckdb::ExpressionState& state) {
  constexpr std::size_t kStepsBetweenChecks = 1 << 20;
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  for (std::size_t step = 1; !text.empty(); ++step) {
    if (pattern.starts_with(wildcard) && wildcard != escape) {
      pattern.remove_prefix(std::min(pattern.find_first_not_of(wildcard), pattern.size()));
      if (pattern.empty()) {
        return true;
      }
      retry.emplace(text, pattern);
    } else if (pattern.empty() || !(wildcard == '*' ? take_glob_element(text, pattern)
                                                    : take_like_element(text, pattern, escape))) {
      if (!retry) {
        return false;
      }
      retry->first.remove_prefix(1);
      std::tie(text, pattern) = *retry;
    }
    if (step % kStepsBetweenChecks == 0) {
      stop_if_interrupted(state);
    }
  }
  return pattern.find_first_not_of(wildcard) == std::string_view::npos;
}

/// Whether DuckDB could take much longer than it takes to read the text.
bool has_costly_pattern(duckdb::Vector& patterns, duckdb::idx_t rows, char wildcard) {
  constexpr std::size_t kLong = 256;
  duckdb::UnifiedVectorFormat format;
  patterns.ToUnifiedFormat(rows, format);
  const bool is_constant = patterns.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
  for (duckdb::idx_t row = 0; row < (is_constant ? 1 : rows); ++row) {
    if (const duckdb::idx_t at = format.sel->get_index(row); format.validity.RowIsValid(at)) {
      const duckdb::string_t& given = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format)[at];
      std::string_view pattern(given.GetData(), given.GetSize());
      pattern = pattern.substr(0, pattern.find_last_not_of(wildcard) + 1);
      if (std::ranges::count(pattern, wildcard) > (pattern.size() > kLong ? 0 : 1)) {
        return true;
      }
    }
  }
  return false;
}

std::string_view compared_form(const duckdb::string_t& text, bool ignores_case, std::string& lowered) {
  if (!ignores_case) {
    return {text.GetData(), text.GetSize()};
  }
  lowered.resize(duckdb::LowerLength(text.GetData(), text.GetSize()));
  duckdb::LowerCase(text.GetData(), text.GetSize(), lowered.data());
  return lowered;
}

void match_patterns(PatternFunction function, duckdb::DataChunk& arguments, duckdb::ExpressionState& state,
                    duckdb::Vector& result) {
  using duckdb::string_t;
  stop_if_interrupted(state);
  duckdb::Vector no_escape(duckdb::Value(""));
  std::string lowered_text;
  std::string lowered_pattern;
  duckdb::TernaryExecutor::Execute<string_t, string_t, string_t, bool>(
      arguments.data[0], arguments.data[1], arguments.ColumnCount() > 2 ? arguments.data[2] : no_escape,
      result, arguments.size(), [&](const string_t& text, const string_t& pattern, const string_t& escape) {
        if (escape.GetSize() > 1) {
          throw duckdb::SyntaxException(
              "Invalid escape string. Escape string must be empty or one character.");
        }
        return function.negates !=
               matches_pattern(compared_form(text, function.ignores_case, lowered_text),
                               compared_form(pattern, function.ignores_case, lowered_pattern),
                               function.wildcard, escape.GetSize() == 0 ? '\0' : *escape.GetData(), state);
      });
}

}  // namespace

void tame_patterns(duckdb::DatabaseInstance& database) {
  for (const PatternFunction kind : kPatternFunctions) {
    for (duckdb::ScalarFunction& function : scalar_overloads_of(database, kind.name)) {
      function.statistics = nullptr;  // It would put ILIKE's own matcher back.
      function.function = [kind, call = function.function](duckdb::DataChunk& arguments,
                                                           duckdb::ExpressionState& state,
                                                           duckdb::Vector& result) {
        // A constant pattern without `_` has been made into a search for its parts.
        if (state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info ||
            !has_costly_pattern(arguments.data[1], arguments.size(), kind.wildcard)) {
          call(arguments, state, result);
        } else {
          match_patterns(kind, arguments, state, result);
        }
      };
    }
  }
}

}  // namespace cubit::sql
