#include "query/scan/grouping.hpp"

namespace cubit::query {
namespace {

ScanKey key_for(const CellExpr& expr) {
  return {expr.only_dimension().value(), expr.is_dimension(*expr.expr) ? nullptr : &expr};
}

}  // namespace

Grouping::Grouping(const Match& match, std::span<const std::size_t> grouping_set)
    : groups(grouping_set),
      needs_second_pass(!match.outside.empty() || !std::ranges::all_of(match.calls, &MatchedCall::is_plain)) {
  for (const std::size_t group : groups) {
    add(match.groups[group]);
    // A scan keeps -0.0 apart from 0.0, and one NaN from another.
    needs_second_pass |= std::popcount(match.groups[group].dimensions) > 1 ||
                         match.groups[group].expr->type.layout() == Layout::kDouble;
  }
  for (const CellExpr& filter : match.filters) {
    if (!filter.only_dimension()) {
      add(filter);
      needs_second_pass = true;
    }
  }
  for (const CellExpr& condition : match.outside_conditions) {
    add_dimensions(condition);
  }
  match.for_each_operand([&](const CellExpr& operand) { add(operand); });
}

void Grouping::add(const CellExpr& expr) {
  expr.only_dimension() ? add_key(key_for(expr)) : add_dimensions(expr);
}

void Grouping::add_dimensions(const CellExpr& expr) {
  for (std::uint64_t rest = expr.dimensions; rest != 0; rest &= rest - 1) {
    add_key({static_cast<std::size_t>(std::countr_zero(rest))});
  }
}

void Grouping::add_key(ScanKey key) {
  if (std::ranges::find(keys, key) == keys.end()) {
    keys.push_back(key);
  }
}

std::size_t Grouping::key_of(const CellExpr& expr) const {
  return std::ranges::find(keys, key_for(expr)) - keys.begin();
}

std::size_t Grouping::key_of(std::size_t dimension) const {
  return std::ranges::find(keys, ScanKey{dimension}) - keys.begin();
}

}  // namespace cubit::query
