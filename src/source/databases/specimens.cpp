#include "source/databases/specimens.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>

#include "base/text.hpp"

namespace cubit::source::databases {
namespace {

const Specimens* find_kind(const std::vector<Specimens>& specimens, const std::string& kind) {
  const auto found = std::ranges::find(specimens, kind, &Specimens::kind);
  return found == specimens.end() ? nullptr : &*found;
}

std::vector<std::string> choices_of(const std::string& operand) {
  std::vector<std::string> choices;
  return boost::split(choices, operand, boost::is_any_of("|"));
}

/// Each list of arguments that the rule takes.
std::vector<std::string> argument_lists(const FunctionRule& rule, const std::vector<Specimens>& specimens) {
  std::vector<std::string> lists = {""};
  for (std::size_t position = 0; position + 1 < rule.operands.size(); ++position) {
    std::vector<std::string> longer;
    for (const std::string& choice : choices_of(rule.operands[position])) {
      const bool is_constant = choice.starts_with('\'');
      for (const std::string& list :
           is_constant || find_kind(specimens, choice) != nullptr ? lists : std::vector<std::string>()) {
        longer.push_back(fmt::format("{}{}{}{}", list, position == 0 ? "" : ", ",
                                     is_constant     ? ""
                                     : position == 0 ? "a_"
                                                     : "b_",
                                     choice));
      }
    }
    lists = std::move(longer);
  }
  return lists;
}

void add_queries(const FunctionRule& rule, const std::vector<Specimens>& specimens,
                 std::set<std::string>& queries) {
  static const std::set<std::string> kAggregates = {"count", "sum", "min", "max"};
  const std::string plain = boost::erase_last_copy(rule.name, "_distinct");
  for (const std::string& arguments : argument_lists(rule, specimens)) {
    if (kAggregates.contains(plain)) {
      queries.insert(fmt::format("SELECT {}({}{}) FROM t WHERE {{}}", plain,
                                 plain == rule.name ? "" : "DISTINCT ", arguments));
    } else if (rule.name != "cast") {
      queries.insert(
          fmt::format("SELECT DISTINCT id, {}({}) FROM t WHERE {{}}", quote_name(rule.name), arguments));
    } else if (const Specimens* result = find_kind(specimens, choices_of(rule.operands.back()).front())) {
      queries.insert(fmt::format("SELECT DISTINCT id, CAST({} AS {}) FROM t WHERE {{}}", arguments,
                                 result->type.name()));
    }
  }
}

}  // namespace

std::vector<Specimens> specimens_for(const DatabaseDialect& dialect) {
  std::vector<Specimens> all = {
      {"boolean", {TypeId::kBoolean}, {"0", "1"}, {"1"}},
      {"integer",
       {TypeId::kInteger},
       {"0", "1", "-1", "7", "-7", "2", "46340"},
       {"2147483647", "-2147483647"}},
      {"bigint",
       {TypeId::kBigInt},
       {"0", "-1", "7", "-2", "3000000000"},
       {"9223372036854775807", "-9223372036854775807"}},
      {"decimal",
       {TypeId::kDecimal, 15, 4},
       {"0", "0.0001", "-0.0001", "1", "10000", "-2.5"},
       {"99999999999.9999"}},
      {"double", {TypeId::kDouble}, {"0", "0.5", "-0.25", "1024"}, {"0.30000000000000004", "-1e300"}},
      {"date",
       {TypeId::kDate},
       {"1970-01-01", "1969-12-31", "2024-02-29", "2021-01-03"},
       {"0001-01-01", "9999-12-31"}},
      {"time", {TypeId::kTime}, {"00:00:00", "12:34:56.789012"}, {"23:59:59.999999"}},
      {"timestamp",
       {TypeId::kTimestamp},
       {"1970-01-01 00:00:00", "1969-12-31 23:59:59.999999", "2024-03-31 02:30:00",
        "2024-03-31 02:30:00.000001"},
       {"1000-01-01 00:00:00", "9999-12-31 23:59:59.999999"}},
      {"timestamptz",
       {TypeId::kTimestampTz},
       {"1970-01-01 00:00:00", "2024-10-26 23:30:00.5"},
       {"1900-01-01 00:00:00"}},
      {"uuid",
       {TypeId::kUuid},
       {"00000000-0000-0000-0000-000000000001", "80000000-0000-0000-0000-000000000000"},
       {"ffffffff-ffff-ffff-ffff-ffffffffffff"}},
      {"text",
       {TypeId::kVarchar},
       {"", " ", "a", "A", "a ", "ab", "B", "ä", "ß", "ss", "\xEF\xBF\xBD", "😀", "%", "_", "a%", "\\", "|",
        "a\r\nb\n"},
       {"'; DROP TABLE t; -- {d '?'} \\'", "NULL"}},
      {"blob",
       {TypeId::kBlob},
       {"", std::string(1, '\0'), "a", "a ", "\xFF\x01"},
       {std::string(5000, '\x80')}}};
  std::erase_if(all, [&](const Specimens& one) { return dialect.rule_for(one.type).column.empty(); });
  return all;
}

std::vector<std::string> queries_for(const DatabaseDialect& dialect,
                                     const std::vector<Specimens>& specimens) {
  std::set<std::string> queries;
  for (const Specimens& one : specimens) {
    const std::string constant =
        one.type.id == TypeId::kBlob ? "'a'" : quote_text(one.usual[one.usual.size() > 2 ? 2 : 1]);
    for (const char* form :
         {"SELECT DISTINCT id, a_@ = b_@, a_@ < b_@, a_@ IS DISTINCT FROM b_@ FROM t WHERE {}",
          "SELECT a_@, count(*) FROM t WHERE {} GROUP BY a_@",
          "SELECT count(*) FROM (FROM t WHERE {}) x JOIN t y ON x.a_@ = y.b_@ AND y.id < 50",
          "SELECT id FROM t WHERE {} AND a_@ = $", "SELECT id FROM t WHERE {} AND a_@ > $",
          "SELECT count(*) FROM t WHERE {} AND a_@ NOT IN ($, b_@)"}) {
      queries.insert(
          boost::replace_all_copy(boost::replace_all_copy(std::string(form), "@", one.kind), "$", constant));
    }
  }
  for (const FunctionRule& rule : dialect.functions) {
    add_queries(rule, specimens, queries);
  }
  return {queries.begin(), queries.end()};
}

}  // namespace cubit::source::databases
