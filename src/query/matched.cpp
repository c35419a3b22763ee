#include "query/matched.hpp"

namespace cubit::query {

void Match::for_each_operand(const std::function<void(const CellExpr&)>& visit) const {
  for (const MatchedCall& call : calls) {
    std::ranges::for_each(call.conditions, visit);
    for (const Term& term : call.terms) {
      std::ranges::for_each(term.when, visit);
      std::ranges::for_each(term.unless, visit);
      if (term.value) {
        visit(*term.value);
      }
      if (term.linear) {
        std::ranges::for_each(term.linear->operands, visit);
      }
    }
  }
}

}  // namespace cubit::query
