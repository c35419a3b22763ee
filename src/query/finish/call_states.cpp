#include "query/finish/call_states.hpp"

#include "measure/counts.hpp"
#include "query/finish/linear_sums.hpp"

namespace cubit::query {
namespace {

/// `states` are the row count, then those of the call's Recipe.
Column finish_states(const MatchedCall& matched, std::span<const States* const> states) {
  const sql::AggregateCall& call = *matched.call;
  if (matched.recipe.function == nullptr) {
    return states.front()->finish(call.type);
  }
  return finish_aggregate(*matched.recipe.function, states, call.arguments.front()->type, call.type,
                          call.parameters);
}

Assignment narrowed(const Assignment& assignment, const RowList& positions) {
  return {pick(assignment.rows, positions), pick(assignment.targets, positions)};
}

/// Merges what the terms of one call give.
class CallStates {
 public:
  CallStates(const MatchedCall& call, const CellRows& source, std::size_t result_rows)
      : call_(call), source_(source), specs_(1) {
    // A function that takes conditions has its state once for each.
    for (std::size_t copy = 0; copy < std::max<std::size_t>(call.conditions.size(), 1); ++copy) {
      specs_.insert(specs_.end(), call.recipe.states.begin(), call.recipe.states.end());
    }
    for (const StateSpec& spec : specs_) {
      merged_.emplace_back(make_states(spec))->resize(result_rows);
    }
  }

  void add(const Term& term, const Assignment& all) {
    const Assignment* taken = &all;
    Assignment kept;
    const auto keep = [&](const RowList& positions) { taken = &(kept = narrowed(*taken, positions)); };
    for (const CellExpr& test : term.unless) {
      keep(source_.positions_where(test, taken->rows, false));
    }
    for (const CellExpr& test : term.when) {
      keep(source_.positions_where(test, taken->rows));
    }
    if (taken->rows.empty()) {
      return;
    }
    if (term.linear) {
      add_linear(*term.linear, *taken);
    } else if (!term.value) {
      add_stored(term, *taken);
    } else if (call_.recipe.distinct_values) {
      add_values(*term.value, narrowed(*taken, one_of_each_value(*term.value, *taken)));
    } else {
      add_values(*term.value, *taken);
    }
  }

  Column finish() const {
    std::vector<const States*> states(merged_.size());
    std::ranges::transform(merged_, states.begin(), &std::unique_ptr<States>::get);
    return finish_states(call_, states);
  }

 private:
  void merge_stored(std::size_t into, std::size_t stored, const Assignment& taken) {
    merged_[into]->merge(source_.states(stored), Rows::list(source_.cells_of(Rows::list(taken.rows))),
                         taken.targets.data());
  }

  void add_stored(const Term& term, const Assignment& taken) {
    merge_stored(0, 0, taken);
    for (std::size_t state = 0; call_.conditions.empty() && state < term.states.size(); ++state) {
      merge_stored(1 + state, term.states[state], taken);
    }
    for (std::size_t i = 0; i < call_.conditions.size(); ++i) {
      merge_stored(1 + i, term.states.back(),
                   narrowed(taken, source_.positions_where(call_.conditions[i], taken.rows)));
    }
  }

  RowList one_of_each_value(const CellExpr& value, const Assignment& taken) const {
    std::array<RowList, 2> ids{RowList(), source_.value_ids(value, taken.rows)};
    ids[0].append(taken.targets);
    RowList positions;
    rank_together(ids, taken.rows.size(), positions);
    return positions;
  }

  /// Adds each of `values` to a state, `times[i]` times; or once, if `times` is empty.
  void add_repeated(std::size_t state, const Column& values, std::span<const std::int64_t> times,
                    const RowList& targets) {
    const Rows all = Rows::range(0, values.size());
    if (times.empty()) {
      merged_[state]->add(&values, all, targets.data());
      return;
    }
    const std::unique_ptr<States> each = make_states(specs_[state]);
    each->resize(values.size());
    each->add(&values, all, numbers_below(values.size()).data());
    each->repeat(times);
    merged_[state]->merge(*each, all, targets.data());
  }

  void add_values(const CellExpr& value, const Assignment& taken) {
    const Column values = source_.evaluate(value, Rows::list(taken.rows));
    Buffer<std::int64_t> times;
    if (!call_.recipe.distinct_values) {
      gather(counts_of(source_.states(0)).data(), Rows::list(source_.cells_of(Rows::list(taken.rows))),
             times.extend(values.size()));
    }
    for (std::size_t state = 0; state < merged_.size(); ++state) {
      add_repeated(state, values, times, taken.targets);
    }
  }

  /// Counts only the rows that have a value, so the count of NULLs stays zero.
  void add_linear(const Linear& linear, const Assignment& taken) {
    const auto [sums, value_counts] = sum_linear(linear, source_, taken.rows);
    add_repeated(0, sums, value_counts, taken.targets);
    if (specs_.back().kind == StateKind::kSum) {
      add_repeated(specs_.size() - 1, sums, {}, taken.targets);
    }
  }

  const MatchedCall& call_;
  const CellRows& source_;
  std::vector<StateSpec> specs_;
  std::vector<std::unique_ptr<States>> merged_;
};

}  // namespace

Column finish_plain_call(const MatchedCall& call, const Groups& groups) {
  std::vector<const States*> states{groups.states.front().get()};
  for (const std::size_t state : call.terms.front().states) {
    states.push_back(groups.states[state].get());
  }
  return finish_states(call, states);
}

Column finish_call(const MatchedCall& call, const CellRows& source, const Assignment& assignment,
                   std::size_t result_rows) {
  CallStates states(call, source, result_rows);
  for (const Term& term : call.terms) {
    states.add(term, assignment);
  }
  return states.finish();
}

}  // namespace cubit::query
