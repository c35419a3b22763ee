#include "source/databases/pushdown.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/text.hpp"
#include "measure/averages.hpp"
#include "source/databases/translator.hpp"

namespace cubit::source::databases {
namespace {

using sql::Expr;

/// Why an aggregation is not pushed down, as a clause.
class NotEqual : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void add_relations(const Expr& expr, std::set<int>& relations) {
  if (expr.kind == Expr::Kind::kColumn) {
    relations.insert(expr.relation);
  }
  for (const sql::ExprPtr& argument : expr.arguments) {
    add_relations(*argument, relations);
  }
}

std::vector<RemoteTable> open_tables(View& view, const std::vector<DatabaseTable>& tables, Control& control) {
  std::vector<RemoteTable> remote;
  remote.reserve(tables.size());
  for (const DatabaseTable& table : tables) {
    remote.push_back(open_table(view, table.definition, table.schema, control));
  }
  return remote;
}

std::vector<const RemoteTable*> addresses_of(const std::vector<RemoteTable>& tables) {
  std::vector<const RemoteTable*> addresses;
  std::ranges::transform(tables, std::back_inserter(addresses), [](const RemoteTable& one) { return &one; });
  return addresses;
}

bool any_set(const Column& flags) {
  return std::ranges::any_of(flags.values<std::int64_t>(), [](std::int64_t flag) { return flag != 0; });
}

Column averages_of(const Column& sums, const Column& counts, Type input) {
  Column averages(Type{TypeId::kDouble}, sums.size());
  for (std::size_t row = 0; row < sums.size(); ++row) {
    const std::int64_t count = counts.values<std::int64_t>()[row];
    if (count == 0) {
      averages.set_null(row);
    } else if (sums.type().layout() == Layout::kDouble) {
      averages.values<double>()[row] = sums.values<double>()[row] / static_cast<double>(count);
    } else {
      averages.values<double>()[row] = exact_average(sums.values<Int128>()[row], count, input);
    }
  }
  return averages;
}

}  // namespace

/// SELECT groups, calls, whether any row was in doubt FROM (SELECT their inputs FROM the joins) q GROUP BY
/// groups.
class Pushdown::Plan {
 public:
  Plan(ViewPtr view, const sql::Aggregation& aggregation, const std::vector<DatabaseTable>& tables,
       Control& control)
      : view_(std::move(view)),
        aggregation_(aggregation),
        tables_(open_tables(*view_, tables, control)),
        translator_(view_->dialect(), addresses_of(tables_)) {
    if (aggregation.obstacle) {
      throw NotEqual(*aggregation.obstacle);
    }
    if (aggregation.grouping_sets.size() > 1 || !aggregation.grouping_functions.empty()) {
      throw NotEqual("it has grouping sets");
    }
    const std::string rows = joins() + filters();
    std::vector<std::string> groups;
    for (const sql::ExprPtr& group : aggregation.groups) {
      groups.push_back(input(required(translator_.value(*group), *group)));
      select_.outputs.push_back({groups.back(), group->type});
    }
    std::ranges::for_each(aggregation.calls, [&](const sql::AggregateCall& call) { add_call(call); });
    const std::vector<Doubt> doubts = translator_.take_doubts();
    const std::string in_doubt = doubts.empty() ? "0" : "CASE WHEN " + any_of(doubts) + " THEN 1 ELSE 0 END";
    select_.outputs.push_back({"MAX(" + input(in_doubt) + ')', {TypeId::kInteger}});
    select_.from = fmt::format("(SELECT {} FROM {}) q{}", join(inputs_, ", "), rows,
                               groups.empty() ? "" : " GROUP BY " + join(groups, ", "));
  }

  const Select& select() const { return select_; }

  std::optional<std::vector<Column>> run(Control& control) const {
    for (const Doubt& doubt : join_doubts_) {
      const Select count{{{"COUNT(*)", {TypeId::kBigInt}}},
                         table_sql(doubt.relation) + " WHERE " + doubt.sql};
      if (any_set(view_->ask(count, control).front())) {
        return std::nullopt;
      }
    }
    std::vector<Column> fetched = view_->ask(select_, control);
    if (any_set(fetched.back())) {
      return std::nullopt;
    }
    auto next = fetched.begin() + std::ssize(aggregation_.groups);
    std::vector<Column> result(std::make_move_iterator(fetched.begin()), std::make_move_iterator(next));
    for (const sql::AggregateCall& call : aggregation_.calls) {
      const bool is_average = call.function == "avg";
      result.push_back(is_average ? averages_of(next[0], next[1], call.arguments.front()->type)
                                  : std::move(*next));
      next += is_average ? 2 : 1;
    }
    return result;
  }

 private:
  [[noreturn]] void refuse(const std::string& what) const {
    throw NotEqual(fmt::format("the {} dialect has no exact equal of {}", view_->dialect().name, what));
  }

  std::string described(const Expr& expr) const {
    std::vector<std::string> names;
    std::ranges::transform(aggregation_.relations, std::back_inserter(names), &sql::Relation::table);
    return sql::describe(expr, names);
  }

  std::string required(const std::optional<std::string>& sql, const Expr& expr) const {
    if (!sql) {
      refuse(described(expr));
    }
    return *sql;
  }

  std::string table_sql(int relation) const {
    return tables_[static_cast<std::size_t>(relation)].sql + ' ' + alias_of(relation);
  }

  /// Gives `sql` a name in the inner SELECT.
  std::string input(const std::string& sql) {
    const std::string name = fmt::format("v{}", inputs_.size());
    inputs_.push_back(sql + " AS " + name);
    return "q." + name;
  }

  /// With an OR for its doubts a join would compare every pair of rows, so those are looked for beforehand.
  std::string join_condition(const Expr& conjunct) {
    Translator translator(view_->dialect(), addresses_of(tables_));
    std::string sql = required(translator.condition(conjunct), conjunct);
    for (const Doubt& doubt : translator.take_doubts()) {
      if (doubt.relation < 0) {
        refuse(described(conjunct));
      }
      if (std::ranges::count(join_doubts_, doubt) == 0) {
        join_doubts_.push_back(doubt);
      }
    }
    return sql;
  }

  std::string joins() {
    std::string inner;
    std::string outer;
    for (int index = 0; index < std::ssize(aggregation_.relations); ++index) {
      const sql::Relation& relation = aggregation_.relations[static_cast<std::size_t>(index)];
      if (!relation.outer) {
        inner += inner.empty() ? table_sql(index) : " JOIN " + table_sql(index) + " ON 1 = 1";
        continue;
      }
      outer += " LEFT JOIN " + table_sql(index) + " ON 1 = 1";
      for (const sql::ExprPtr& conjunct : relation.on) {
        outer += " AND " + join_condition(*conjunct);
      }
    }
    return inner + outer;
  }

  std::string filters() {
    std::vector<std::string> conditions;
    for (const sql::ExprPtr& filter : aggregation_.filters) {
      std::set<int> relations;
      add_relations(*filter, relations);
      conditions.push_back(relations.size() > 1 ? join_condition(*filter)
                                                : required(translator_.filter(*filter), *filter));
    }
    return where(conditions);
  }

  std::string argument_of(const sql::AggregateCall& call) {
    const std::string argument = call.arguments.empty() ? "1"
                                                        : required(translator_.value(*call.arguments.front()),
                                                                   *call.arguments.front());
    if (!call.filter) {
      return input(argument);
    }
    return input(fmt::format("CASE WHEN {} THEN {} END",
                             required(translator_.condition(*call.filter), *call.filter), argument));
  }

  void add_aggregate(const sql::AggregateCall& call, const std::string& name, const std::string& argument,
                     Type result) {
    const Type type = call.arguments.empty() ? Type{TypeId::kInteger} : call.arguments.front()->type;
    const std::vector<std::vector<std::string>> operands = {{std::string(kind_of(type))},
                                                            {std::string(kind_of(result))}};
    const std::string* pattern =
        view_->dialect().function(name + (call.distinct ? "_distinct" : ""), operands);
    if (pattern == nullptr || call.arguments.size() > 1 || !call.parameters.empty()) {
      refuse(fmt::format("{}({}{})", call.function, call.distinct ? "DISTINCT " : "", type.name()));
    }
    select_.outputs.push_back({fill(*pattern, Blanks{{"0", argument}}), result});
  }

  /// An average is a sum and a count, divided here.
  void add_call(const sql::AggregateCall& call) {
    const std::string argument = argument_of(call);
    if (call.function != "avg" || call.type.id != TypeId::kDouble) {
      add_aggregate(call, call.function == "count_star" ? "count" : call.function, argument, call.type);
      return;
    }
    const Type type = call.arguments.front()->type;
    add_aggregate(call, "sum", argument,
                  type.layout() == Layout::kDouble ? call.type : Type{TypeId::kDecimal, 38, type.scale});
    add_aggregate(call, "count", argument, {TypeId::kBigInt});
  }

  ViewPtr view_;
  const sql::Aggregation& aggregation_;
  std::vector<RemoteTable> tables_;
  Translator translator_;
  std::vector<std::string> inputs_;
  std::vector<Doubt> join_doubts_;
  Select select_;
};

Pushdown::Pushdown(ViewPtr view, const sql::Aggregation& aggregation,
                   const std::vector<DatabaseTable>& tables, Control& control) {
  try {
    plan_ = std::make_unique<Plan>(std::move(view), aggregation, tables, control);
  } catch (const NotEqual& reason) {
    obstacle_ = reason.what();
  }
}

Pushdown::~Pushdown() = default;

const std::string& Pushdown::obstacle() const { return obstacle_; }

std::string Pushdown::text() const {
  std::vector<std::string> outputs;
  std::ranges::transform(plan_->select().outputs, std::back_inserter(outputs), &Output::sql);
  return fmt::format("SELECT {} FROM {}", join(outputs, ", "), plan_->select().from);
}

std::optional<std::vector<Column>> Pushdown::run(Control& control) const { return plan_->run(control); }

}  // namespace cubit::source::databases
