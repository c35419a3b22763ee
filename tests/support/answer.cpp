#include "support/answer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/type.hpp"

namespace cubit::test {
namespace {

using Cell = std::optional<std::string>;

/// Rounding moves a variance by about 1e-16 times its values' mean over their deviation, in DuckDB as in
/// cubit. In the tests that ratio reaches 20,000.
constexpr double kTolerance = 1e-10;

bool is_floating(const ColumnDefinition& column) { return column.type == "DOUBLE" || column.type == "FLOAT"; }

double number_in(const std::string& text) { return std::strtod(text.c_str(), nullptr); }

std::string show(const Cell& cell) {
  if (!cell) {
    return "NULL";
  }
  const bool misleading = cell->empty() || *cell == "NULL" || cell->front() == ' ' || cell->back() == ' ' ||
                          cell->find('|') != std::string::npos;
  return misleading ? quote_text(*cell) : *cell;
}

std::string show(const Answer::Row& row) {
  std::vector<std::string> cells;
  for (const Cell& cell : row) {
    cells.push_back(show(cell));
  }
  return join(cells, " | ");
}

std::string show(const std::vector<ColumnDefinition>& columns) {
  std::vector<std::string> described;
  for (const ColumnDefinition& column : columns) {
    described.push_back(column.name + ' ' + column.type);
  }
  return join(described, ", ");
}

bool same_cell(const ColumnDefinition& column, const Cell& left, const Cell& right) {
  if (left == right || !left || !right || !is_floating(column)) {
    return left == right;
  }
  const double one = number_in(*left);
  const double other = number_in(*right);
  if (!std::isfinite(one) || !std::isfinite(other)) {
    return std::isnan(one) && std::isnan(other);  // Equal infinities have equal text.
  }
  // Terms that cancel exactly in one order of adding leave their last digits in another.
  return std::abs(one - other) <= kTolerance * (other == 0 ? 0.01 : std::abs(other));
}

bool same_row(const std::vector<ColumnDefinition>& columns, const Answer::Row& left,
              const Answer::Row& right) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!same_cell(columns[i], left[i], right[i])) {
      return false;
    }
  }
  return true;
}

/// Exact columns decide first, so that a difference in last digits does not pair the wrong rows.
void sort_rows(Answer& answer) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> floating;
  for (std::size_t i = 0; i < answer.columns.size(); ++i) {
    (is_floating(answer.columns[i]) ? floating : exact).push_back(i);
  }
  std::ranges::sort(answer.rows, [&](const Answer::Row& left, const Answer::Row& right) {
    for (const std::size_t i : exact) {
      if (left[i] != right[i]) {
        return left[i] < right[i];
      }
    }
    for (const std::size_t i : floating) {
      if (!same_cell(answer.columns[i], left[i], right[i])) {
        return left[i] && right[i] ? sql_less(number_in(*left[i]), number_in(*right[i])) : !left[i];
      }
    }
    return false;
  });
}

}  // namespace

std::vector<std::string> Answer::lines() const {
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    lines.push_back(show(row));
  }
  return lines;
}

std::string difference(Answer actual, Answer expected, RowOrder order) {
  if (actual.columns != expected.columns) {
    return fmt::format("The columns are ({}), not ({}).", show(actual.columns), show(expected.columns));
  }
  if (order == RowOrder::kAny) {
    sort_rows(actual);
    sort_rows(expected);
  }
  const auto [got, wanted] = std::ranges::mismatch(actual.rows, expected.rows,
                                                   [&](const Answer::Row& left, const Answer::Row& right) {
                                                     return same_row(actual.columns, left, right);
                                                   });
  if (got == actual.rows.end() && wanted == expected.rows.end()) {
    return {};
  }
  return fmt::format("Of {} rows, where {} are expected, row {} is\n  {}\ninstead of\n  {}",
                     actual.rows.size(), expected.rows.size(), got - actual.rows.begin() + 1,
                     got == actual.rows.end() ? "(missing)" : show(*got),
                     wanted == expected.rows.end() ? "(none)" : show(*wanted));
}

}  // namespace cubit::test
