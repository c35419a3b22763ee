#include "query/match/calls.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "query/match/linear.hpp"

namespace cubit::query {
namespace {

using Kind = sql::Expr::Kind;

bool counts_rows(const sql::AggregateCall& call) {
  return call.function == "count_star" ||
         (call.function == "count" && !call.distinct && call.arguments.size() == 1 &&
          call.arguments.front()->kind == Kind::kConstant);
}

class CallMatcher {
 public:
  CallMatcher(const sql::AggregateCall& call, Resolver& resolver, Match& match)
      : call_(call), resolver_(resolver), match_(match), matched_{&call} {}

  MatchedCall run() && {
    Term whole;
    if (call_.filter) {
      whole.when.push_back(resolver_.require(*call_.filter, "has an aggregate that filters on"));
    }
    if (counts_rows(call_)) {
      if (call_.arguments.empty() || !call_.arguments.front()->is_null()) {
        matched_.terms.push_back(std::move(whole));
      }
    } else if (!is_computable(
                   with_argument(call_.arguments.empty() ? nullptr : call_.arguments.front().get()))) {
      resolver_.miss(fmt::format("cubes cannot compute {}", describe()), "");
    } else {
      for (const sql::ExprPtr& condition :
           std::span(call_.arguments).subspan(takes_conditions() ? 1 : call_.arguments.size())) {
        matched_.conditions.push_back(resolver_.require(*condition, "intersects by"));
      }
      if (!add_terms(*call_.arguments.front(), std::move(whole))) {
        miss_measure();
      }
    }
    return std::move(matched_);
  }

 private:
  bool takes_conditions() const { return call_.function == kIntersectCount; }

  /// The call, with `first` in place of its first argument.
  Call with_argument(const sql::Expr* first) const {
    Call wanted{call_.function, call_.distinct, {}, call_.parameters};
    for (const sql::ExprPtr& argument : call_.arguments) {
      const sql::Expr& taken = wanted.arguments.empty() ? *first : *argument;
      wanted.arguments.push_back({resolver_.meaning(taken), taken.type});
    }
    return wanted;
  }

  std::string describe() const {
    std::vector<std::string> arguments;
    for (const sql::ExprPtr& argument : call_.arguments) {
      arguments.push_back(resolver_.describe(*argument));
    }
    for (const double parameter : call_.parameters) {
      arguments.push_back(fmt::format("{:g}", parameter));
    }
    if (call_.function == kCountDistinctRows) {
      return fmt::format("COUNT(DISTINCT ({}))", join(arguments, ", "));
    }
    return fmt::format("{}({}{})", upper_case(call_.function), call_.distinct ? "DISTINCT " : "",
                       join(arguments, ", "));
  }

  void miss_measure() {
    const sql::Expr& argument = *call_.arguments.front();
    const std::optional<Recipe> by_values = recipe_from_values(with_argument(&argument));
    if (by_values && by_values->distinct_values && call_.function != "count") {
      resolver_.require(argument, "takes the distinct values of");
      return;
    }
    const std::string measure =
        takes_conditions() ? fmt::format("COUNT(DISTINCT {})", resolver_.describe(argument)) : describe();
    resolver_.note_strays(argument);
    resolver_.miss(fmt::format("{} is not a measure", measure),
                   fmt::format("add {} to the cube's measures", measure));
  }

  std::vector<std::size_t> take_states(const Recipe& recipe) {
    std::vector<std::size_t> indexes;
    for (const StateSpec& state : recipe.states) {
      indexes.push_back(std::ranges::find(match_.states, state) - match_.states.begin());
      if (indexes.back() == match_.states.size()) {
        match_.states.push_back(state);
        match_.measures.push_back(recipe.measure);
      }
    }
    return indexes;
  }

  /// The states of several terms must be of one make, and must not hold ids or values that could recur.
  bool add(Term term, Recipe recipe) {
    const auto same_make = [](const StateSpec& left, const StateSpec& right) {
      return left.kind == right.kind && left.kind <= StateKind::kMoments &&
             left.input_type.layout() == right.input_type.layout();
    };
    const auto exact_sums = [](const StateSpec& left, const StateSpec& right) {
      return left.kind == right.kind && left.kind <= StateKind::kSum &&
             left.input_type.layout() != Layout::kDouble && right.input_type.layout() != Layout::kDouble;
    };
    if (matched_.terms.empty()) {
      matched_.recipe = std::move(recipe);
    } else if (recipe.distinct_values || matched_.recipe.distinct_values ||
               !(std::ranges::equal(recipe.states, matched_.recipe.states, same_make) ||
                 std::ranges::equal(recipe.states, matched_.recipe.states, exact_sums))) {
      return false;
    }
    matched_.terms.push_back(std::move(term));
    return true;
  }

  bool add_terms(const sql::Expr& argument, Term term) {
    const Call wanted = with_argument(&argument);
    std::optional<Recipe> stored = recipe_from_measures(wanted, match_.cube->measures);
    std::optional<Recipe> by_values =
        stored && !stored->stands_in ? std::nullopt : recipe_from_values(wanted);
    if (by_values && argument.type.id != TypeId::kOther && (term.value = resolver_.try_resolve(argument))) {
      return add(std::move(term), std::move(*by_values));
    }
    if (stored) {
      term.states = take_states(*stored);
      return add(std::move(term), std::move(*stored));
    }
    if (sql::is_widening_cast(argument) &&
        argument.type.layout() == argument.arguments.front()->type.layout()) {
      return add_terms(*argument.arguments.front(), std::move(term));
    }
    if (argument.kind == Kind::kCase && call_.arguments.size() == 1 && add_branches(argument, term)) {
      return true;
    }
    return by_values && (term.linear = linear(argument)) && add(std::move(term), std::move(*by_values));
  }

  /// Every function here skips NULLs, so a branch that gives NULL needs no term.
  bool add_branches(const sql::Expr& choice, Term rest) {
    const std::size_t terms_before = matched_.terms.size();
    const auto add_branch = [&](const sql::Expr& result, Term term) {
      return result.is_null() || add_terms(result, std::move(term));
    };
    bool added = true;
    std::span<const sql::ExprPtr> parts(choice.arguments);
    for (; added && parts.size() > 1; parts = parts.subspan(2)) {
      std::optional<CellExpr> test = resolver_.try_resolve(*parts[0]);
      if ((added = test.has_value())) {
        Term branch = rest;
        branch.when.push_back(*test);
        rest.unless.push_back(std::move(*test));
        added = add_branch(*parts[1], std::move(branch));
      }
    }
    added = added && add_branch(*parts.front(), std::move(rest)) && !matched_.terms.empty();
    matched_.terms.resize(added ? matched_.terms.size() : terms_before);
    return added;
  }

  std::optional<Linear> linear(const sql::Expr& argument) {
    const bool counts = call_.function == "count";
    if (call_.distinct || !(counts || call_.function == "sum" || call_.function == "avg")) {
      return std::nullopt;
    }
    return as_linear(argument, resolver_, [&](const sql::Expr& node) -> std::optional<Linear::Variable> {
      const std::optional<Recipe> stored = recipe_from_measures(
          {counts ? "count" : "sum", false, {{resolver_.meaning(node), node.type}}}, match_.cube->measures);
      if (!stored) {
        return std::nullopt;
      }
      const std::vector<std::size_t> states = take_states(*stored);
      return Linear::Variable{{}, states.front(), counts ? std::nullopt : std::optional(states.back())};
    });
  }

  const sql::AggregateCall& call_;
  Resolver& resolver_;
  Match& match_;
  MatchedCall matched_;
};

}  // namespace

MatchedCall match_call(const sql::AggregateCall& call, Resolver& resolver, Match& match) {
  return CallMatcher(call, resolver, match).run();
}

}  // namespace cubit::query
