#include "query/scan/grouping.hpp"

namespace cubit::query {
namespace {

/// A dictionary keeps -0.0 apart from 0.0, so even a plain floating-point dimension is mapped before
/// grouping.
ScanKey key_for(const CellExpr& expr) {
  const bool plain = expr.is_dimension(*expr.expr) && expr.expr->type.layout() != Layout::kDouble;
  return {*expr.only_dimension(), plain ? nullptr : &expr};
}

}  // namespace

Grouping::Grouping(const Match& match, std::span<const std::size_t> grouping_set) : groups(grouping_set) {
  for (const std::size_t group : groups) {
    add(match.groups[group]);
    needs_second_pass |= std::popcount(match.groups[group].dimensions) > 1;
  }
  const auto add_for_second_pass = [&](const CellExpr& expr) {
    add(expr);
    needs_second_pass = true;
  };
  for (const CellExpr& filter : match.filters) {
    if (!filter.only_dimension()) {
      add_for_second_pass(filter);
    }
  }
  for (const MatchedCall& call : match.calls) {
    for (const std::optional<CellExpr>* part : {&call.filter, &call.argument}) {
      if (*part) {
        add_for_second_pass(**part);
      }
    }
    std::ranges::for_each(call.conditions, add_for_second_pass);
  }
}

void Grouping::add(const CellExpr& expr) {
  const auto add_key = [&](ScanKey key) {
    if (std::ranges::find(keys, key) == keys.end()) {
      keys.push_back(key);
    }
  };
  if (expr.only_dimension()) {
    add_key(key_for(expr));
  } else {
    std::ranges::for_each(expr.uses, [&](const DimensionUse& use) { add_key({use.dimension}); });
  }
}

std::size_t Grouping::key_of(const CellExpr& expr) const {
  return std::ranges::find(keys, key_for(expr)) - keys.begin();
}

std::size_t Grouping::key_of(std::size_t dimension) const {
  return std::ranges::find(keys, ScanKey{dimension}) - keys.begin();
}

}  // namespace cubit::query
