#include "query/scan/finish.hpp"

#include <deque>
#include <numeric>

#include "measure/counts.hpp"

namespace cubit::query {
namespace {

Buffer<std::uint32_t> numbers_below(std::size_t end) {
  Buffer<std::uint32_t> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Column repeated(Type type, const Value& value, std::size_t rows) {
  Column one(type);
  one.push_back(value);
  return one.take(Rows::list(Buffer<std::uint32_t>(rows, 0)));
}

/// Some of the scan's groups, here called cells, and the row of the result that each goes to.
struct Assignment {
  Buffer<std::uint32_t> cells;
  Buffer<std::uint32_t> rows;
};

/// The row count, then the states of the call's Recipe.
Column finish_call(const MatchedCall& matched, std::span<const States* const> states) {
  const sql::AggregateCall& call = *matched.call;
  if (matched.recipe.function == nullptr) {
    return states.front()->finish(call.type);
  }
  return finish_aggregate(*matched.recipe.function, states, call.arguments.front()->type, call.type,
                          call.parameters);
}

class Finisher {
 public:
  Finisher(const ScanContext& context, const Grouping& grouping, std::span<const KeyDomain> domains,
           Groups cells)
      : context_(context),
        match_(context.match),
        grouping_(grouping),
        domains_(domains),
        cells_(std::move(cells)) {}

  std::vector<Column> run() && {
    std::vector<Column> calls;
    Buffer<std::uint32_t> samples;
    if (grouping_.needs_second_pass) {
      const Assignment assignment = assign_rows(samples);
      for (const MatchedCall& call : match_.calls) {
        calls.push_back(second_pass(call, assignment));
      }
    } else {
      set_row_count(cells_.size);
      for (const auto& states : cells_.states) {
        states->resize(rows_);
      }
      for (const MatchedCall& call : match_.calls) {
        calls.push_back(finish_call(call, stored_states(call)));
      }
    }
    std::vector<Column> columns =
        group_columns(grouping_.needs_second_pass ? Rows::list(samples) : Rows::range(0, rows_));
    std::ranges::move(calls, std::back_inserter(columns));
    for (const std::vector<std::size_t>& arguments : match_.aggregation->grouping_functions) {
      std::int64_t absent = 0;
      for (const std::size_t group : arguments) {
        absent = absent * 2 + (is_grouped(group) ? 0 : 1);
      }
      columns.push_back(repeated({TypeId::kBigInt}, absent, rows_));
    }
    return columns;
  }

 private:
  bool is_grouped(std::size_t group) const {
    return std::ranges::find(grouping_.groups, group) != grouping_.groups.end();
  }

  /// Without groups there is one row, even of no cells.
  void set_row_count(std::size_t groups) { rows_ = grouping_.groups.empty() ? 1 : groups; }

  std::vector<Column> group_columns(Rows samples) const {
    std::vector<Column> columns;
    for (std::size_t group = 0; group < match_.groups.size(); ++group) {
      const CellExpr& expr = match_.groups[group];
      columns.push_back(is_grouped(group) ? evaluate(expr, samples) : repeated(expr.expr->type, {}, rows_));
    }
    return columns;
  }

  std::vector<const States*> stored_states(const MatchedCall& call) const {
    std::vector<const States*> states{cells_.states.front().get()};
    for (const std::size_t state : call.states) {
      states.push_back(cells_.states[state].get());
    }
    return states;
  }

  Buffer<std::uint32_t> key_ids(std::size_t key, Rows cells) const {
    Buffer<std::uint32_t> ids(cells.size());
    gather(cells_.ids[key].data(), cells, ids.data());
    return ids;
  }

  Column evaluate(const CellExpr& expr, Rows cells) const {
    const auto decode = [&](std::size_t key) {
      return domains_[key].decode(Rows::list(key_ids(key, cells)));
    };
    if (cells.size() == 0) {
      return Column(expr.expr->type);
    }
    if (expr.only_dimension()) {
      return decode(grouping_.key_of(expr));
    }
    std::deque<Column> values;
    std::vector<sql::Input> inputs;
    for (const DimensionUse& use : expr.uses) {
      inputs.push_back({use.node, &values.emplace_back(decode(grouping_.key_of(use.dimension)))});
    }
    return context_.evaluator.evaluate(*expr.expr, inputs, cells.size());
  }

  /// The positions in `cells` of those for which `test` is true.
  Buffer<std::uint32_t> passing(const CellExpr& test, Rows cells) const {
    const Column truths = evaluate(test, cells);
    Buffer<std::uint32_t> positions(cells.size());
    positions.resize(simd::kernels().find_outliers(truths.values<std::int64_t>().data(), truths.size(), 0, 0,
                                                   positions.data()));
    return positions;
  }

  static Buffer<std::uint32_t> pick(const Buffer<std::uint32_t>& list,
                                    const Buffer<std::uint32_t>& positions) {
    Buffer<std::uint32_t> picked(positions.size());
    gather(list.data(), Rows::list(positions), picked.data());
    return picked;
  }

  /// Numbers the distinct combinations of `ids`, lists of `count` each, and gives a position of each in
  /// `samples`.
  static Buffer<std::uint32_t> rank_together(std::span<const Buffer<std::uint32_t>* const> ids,
                                             std::size_t count, Buffer<std::uint32_t>& samples) {
    std::vector<std::size_t> sizes;
    for (const Buffer<std::uint32_t>* list : ids) {
      sizes.push_back(simd::kernels().extent_u32(list->data(), count).max + std::size_t{1});
    }
    const KeyLayout layout(sizes);
    Keys keys(layout.words());
    keys.resize(count);
    for (std::size_t field = 0; field < ids.size(); ++field) {
      keys.put(layout[field], 0, *ids[field]);
    }
    Ranking<Keys> ranking = rank_keys(keys);
    samples.resize(ranking.distinct.size());
    for (std::size_t position = 0; position < count; ++position) {
      samples[ranking.ranks[position]] = position;
    }
    return std::move(ranking.ranks);
  }

  /// Numbers that are equal where the values of `expr` are.
  Buffer<std::uint32_t> value_ids(const CellExpr& expr, Rows cells) const {
    return expr.only_dimension() && cells.size() > 0
               ? key_ids(grouping_.key_of(expr), cells)
               : rank_values(evaluate(expr, cells), Equality::kSql).ranks;
  }

  /// Applies the filters that the scan could not, groups what passes, and gives a cell of each row in
  /// `samples`.
  Assignment assign_rows(Buffer<std::uint32_t>& samples) {
    Assignment assignment{numbers_below(cells_.size)};
    for (const CellExpr& filter : match_.filters) {
      if (!filter.only_dimension()) {
        assignment.cells = pick(assignment.cells, passing(filter, Rows::list(assignment.cells)));
      }
    }
    std::deque<Buffer<std::uint32_t>> ids;
    std::vector<const Buffer<std::uint32_t>*> lists;
    for (const std::size_t group : grouping_.groups) {
      lists.push_back(&ids.emplace_back(value_ids(match_.groups[group], Rows::list(assignment.cells))));
    }
    assignment.rows = rank_together(lists, assignment.cells.size(), samples);
    samples = pick(assignment.cells, samples);
    set_row_count(samples.size());
    return assignment;
  }

  /// States for each of `cells`, as if the call's argument were a stored measure.
  std::vector<std::unique_ptr<States>> states_of_argument(const MatchedCall& call, Rows cells) const {
    const Column values = evaluate(*call.argument, cells);
    const Buffer<std::uint32_t> own_group = numbers_below(cells.size());
    Buffer<std::int64_t> times(cells.size());
    gather(counts_of(*cells_.states.front()).data(), cells, times.data());
    std::vector<StateSpec> specs = call.recipe.states;
    specs.emplace(specs.begin());
    std::vector<std::unique_ptr<States>> states;
    for (const StateSpec& spec : specs) {
      States& each = *states.emplace_back(make_states(spec));
      each.resize(cells.size());
      each.add(&values, Rows::range(0, cells.size()), own_group.data());
      if (!call.recipe.distinct_values) {
        each.repeat(times);
      }
    }
    return states;
  }

  Column second_pass(const MatchedCall& call, const Assignment& all) const {
    const Assignment* taken = &all;
    Assignment narrowed;
    const auto narrow = [&](const Buffer<std::uint32_t>& positions) {
      narrowed = {pick(taken->cells, positions), pick(taken->rows, positions)};
      taken = &narrowed;
    };
    if (call.filter) {
      narrow(passing(*call.filter, Rows::list(taken->cells)));
    }
    if (call.recipe.distinct_values) {
      const Buffer<std::uint32_t> values = value_ids(*call.argument, Rows::list(taken->cells));
      Buffer<std::uint32_t> one_of_each;
      rank_together(std::array{&taken->rows, &values}, values.size(), one_of_each);
      narrow(one_of_each);
    }

    std::vector<std::unique_ptr<States>> merged;
    std::vector<const States*> pointers;
    const auto merge = [&](const States& from, Rows cells, const Buffer<std::uint32_t>& rows) {
      States& into = *merged.emplace_back(from.make_empty());
      into.resize(rows_);
      into.merge(from, cells, rows.data());
      pointers.push_back(&into);
    };
    if (call.argument) {
      for (const auto& states : states_of_argument(call, Rows::list(taken->cells))) {
        merge(*states, Rows::range(0, taken->cells.size()), taken->rows);
      }
    } else if (!call.conditions.empty()) {
      pointers.push_back(nullptr);  // Such functions do without the row count.
      for (const CellExpr& condition : call.conditions) {
        const Buffer<std::uint32_t> met = passing(condition, Rows::list(taken->cells));
        merge(*stored_states(call).back(), Rows::list(pick(taken->cells, met)), pick(taken->rows, met));
      }
    } else {
      for (const States* states : stored_states(call)) {
        merge(*states, Rows::list(taken->cells), taken->rows);
      }
    }
    return finish_call(call, pointers);
  }

  const ScanContext& context_;
  const Match& match_;
  const Grouping& grouping_;
  std::span<const KeyDomain> domains_;
  Groups cells_;
  std::size_t rows_ = 0;
};

}  // namespace

std::vector<Column> finish(const ScanContext& context, const Grouping& grouping,
                           std::span<const KeyDomain> domains, Groups groups) {
  return Finisher(context, grouping, domains, std::move(groups)).run();
}

}  // namespace cubit::query
