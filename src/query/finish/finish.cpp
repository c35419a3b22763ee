#include "query/finish/finish.hpp"

#include "base/by_column.hpp"
#include "query/finish/call_states.hpp"

namespace cubit::query {
namespace {

Column repeated(Type type, const Value& value, std::size_t rows) {
  Column one(type);
  one.push_back(value);
  return one.take(Rows::list(RowList(rows, 0)));
}

/// Groups the rows of a second pass, and gives a row of each group in `samples`.
Assignment group_rows(const Match& match, const Grouping& grouping, CellRows& source, RowList& samples,
                      Control& control) {
  Assignment assignment{source.join_and_filter(control)};
  std::vector<RowList> ids;
  for (const std::size_t group : grouping.groups) {
    ids.push_back(source.value_ids(match.groups[group], assignment.rows));
  }
  assignment.targets = rank_together(ids, assignment.rows.size(), samples);
  samples = pick(assignment.rows, samples);
  return assignment;
}

}  // namespace

std::vector<Column> finish(const ScanContext& context, const Grouping& grouping,
                           std::span<const KeyDomain> domains, Groups groups, Control& control) {
  const Match& match = context.match;
  CellRows source(context, grouping, domains, groups);
  RowList sample_list;
  const std::optional<Assignment> second_pass =
      grouping.needs_second_pass ? std::optional(group_rows(match, grouping, source, sample_list, control))
                                 : std::nullopt;
  const Rows samples = second_pass ? Rows::list(sample_list) : Rows::range(0, groups.size);
  // Without groups there is one row, even of no cells.
  const std::size_t rows = grouping.groups.empty() ? 1 : samples.size();
  for (std::size_t state = 0; !second_pass && state < groups.states.size(); ++state) {
    groups.states[state]->resize(rows);
  }

  const auto is_grouped = [&](std::size_t group) { return std::ranges::count(grouping.groups, group) > 0; };
  std::vector<Column> columns(match.groups.size() + match.calls.size());
  // The evaluator is for one thread.
  const bool evaluates = second_pass || !std::ranges::all_of(match.groups, [](const CellExpr& group) {
                           return group.only_dimension().has_value();
                         });
  for_each_column(columns.size(), evaluates ? 0 : rows, [&](std::size_t column) {
    if (column < match.groups.size()) {
      const CellExpr& expr = match.groups[column];
      columns[column] =
          is_grouped(column) ? source.evaluate(expr, samples) : repeated(expr.expr->type, {}, rows);
    } else {
      const MatchedCall& call = match.calls[column - match.groups.size()];
      columns[column] =
          second_pass ? finish_call(call, source, *second_pass, rows) : finish_plain_call(call, groups);
    }
  });
  for (const std::vector<std::size_t>& arguments : match.aggregation->grouping_functions) {
    std::int64_t absent = 0;
    for (const std::size_t group : arguments) {
      absent = absent * 2 + (is_grouped(group) ? 0 : 1);
    }
    columns.push_back(repeated({TypeId::kBigInt}, absent, rows));
  }
  return columns;
}

}  // namespace cubit::query
