#include "sql/duck/flat/union_branches.hpp"

#include <algorithm>
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>

#include "sql/duck/nodes.hpp"
#include "sql/duck/plan.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

using Expressions = duckdb::vector<ExpressionPtr>;
using Call = duckdb::BoundAggregateExpression;

/// Each branch gets a copy of all that lies between it and the aggregate.
constexpr std::size_t kMaxBranches = 64;

bool is_union_all(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_UNION && node.Cast<duckdb::LogicalSetOperation>().setop_all;
}

bool is_step(const duckdb::LogicalOperator& node) {
  return node.type == OperatorType::LOGICAL_PROJECTION || node.type == OperatorType::LOGICAL_FILTER;
}

/// The first node at or below `top` that is no projection or filter.
duckdb::LogicalOperator& below_steps(duckdb::LogicalOperator& top) {
  return is_step(top) ? below_steps(*top.children[0]) : top;
}

/// Adds the first node that is no projection or filter of each branch.
void add_branch_sources(duckdb::LogicalOperator& top, std::vector<duckdb::LogicalOperator*>& sources) {
  duckdb::LogicalOperator& source = below_steps(top);
  if (!is_union_all(source)) {
    return sources.push_back(&source);
  }
  for (const PlanPtr& branch : source.children) {
    add_branch_sources(*branch, sources);
  }
}

/// Whether the call over all rows follows from its results over parts of them.
bool combines(const Call& call) {
  const std::string& name = call.function.name;
  const bool picks = name == "min" || name == "max";
  const bool adds = name == "sum" || name == "count" || name == "count_star";
  return !call.order_bys && call.children.size() <= 1 && type_of(call.return_type).id != TypeId::kOther &&
         (picks || (adds && !call.IsDistinct()));
}

bool can_split(duckdb::LogicalAggregate& node) {
  if (!is_union_all(below_steps(*node.children[0])) || (node.groups.empty() && node.expressions.empty()) ||
      !std::ranges::all_of(node.expressions,
                           [](const ExpressionPtr& call) { return combines(call->Cast<Call>()); })) {
    return false;
  }
  std::vector<duckdb::LogicalOperator*> sources;
  add_branch_sources(*node.children[0], sources);
  return sources.size() <= kMaxBranches &&
         !std::ranges::all_of(sources,
                              [](const duckdb::LogicalOperator* source) { return is_aggregation(*source); });
}

class Splitter {
 public:
  Splitter(duckdb::ClientContext& context, BoundSelect& select) : context_(context), select_(select) {}

  void visit(PlanPtr& node) {
    if (node->type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY &&
        can_split(node->Cast<duckdb::LogicalAggregate>())) {
      return split(node);
    }
    for (PlanPtr& child : node->children) {
      visit(child);
    }
  }

  /// For the parents of the nodes that were split.
  duckdb::ColumnBindingReplacer renamed;

 private:
  /// The projections and filters between an aggregate and a branch, the highest first, and the UNIONs among
  /// them.
  using Path = std::vector<duckdb::LogicalOperator*>;

  duckdb::idx_t new_index() { return select_.next_table_index++; }

  /// The node keeps its grouping sets, and now combines the branches' results.
  void split(PlanPtr& node) {
    auto& total = node->Cast<duckdb::LogicalAggregate>();
    PlanPtr rows = std::move(total.children[0]);
    PlanPtr parts = aggregate_branches(total, rows, {});
    const duckdb::vector<duckdb::ColumnBinding> columns = parts->GetColumnBindings();
    total.children[0] = std::move(parts);
    auto column = columns.begin();
    for (ExpressionPtr& group : total.groups) {
      group = reference_to(*column++, group->return_type);
    }
    total.ResolveOperatorTypes();
    const duckdb::vector<duckdb::LogicalType> types = total.types;
    std::vector<bool> counts(types.size());
    for (std::size_t index = 0; index < total.expressions.size(); ++index) {
      const std::string name = total.expressions[index]->Cast<Call>().function.name;
      counts[total.groups.size() + index] = name.starts_with("count");
      total.expressions[index] = bind_call(name.starts_with("count") ? "sum" : name,
                                           reference_to(*column++, total.expressions[index]->return_type));
    }
    restore_types(node, types, counts);
  }

  ExpressionPtr bind_call(const std::string& name, ExpressionPtr argument) {
    auto& entry = duckdb::Catalog::GetEntry<duckdb::AggregateFunctionCatalogEntry>(context_, SYSTEM_CATALOG,
                                                                                   DEFAULT_SCHEMA, name);
    duckdb::AggregateFunction function =
        entry.functions.GetFunctionByArguments(context_, {argument->return_type});
    Expressions arguments;
    arguments.push_back(std::move(argument));
    return duckdb::FunctionBinder(context_).BindAggregateFunction(std::move(function), std::move(arguments));
  }

  /// A sum of counts is a HUGEINT, and NULL where there are none.
  void restore_types(PlanPtr& node, const duckdb::vector<duckdb::LogicalType>& types,
                     const std::vector<bool>& counts) {
    auto& total = node->Cast<duckdb::LogicalAggregate>();
    const duckdb::vector<duckdb::ColumnBinding> before = total.GetColumnBindings();
    total.group_index = new_index();
    total.aggregate_index = new_index();
    total.groupings_index = new_index();
    total.ResolveOperatorTypes();
    const duckdb::vector<duckdb::ColumnBinding> after = total.GetColumnBindings();
    const duckdb::idx_t table_index = new_index();
    Expressions columns;
    for (std::size_t index = 0; index < types.size(); ++index) {
      ExpressionPtr column = duckdb::BoundCastExpression::AddCastToType(
          context_, reference_to(after[index], total.types[index]), types[index]);
      if (counts[index]) {
        auto or_zero = duckdb::make_uniq<duckdb::BoundOperatorExpression>(
            duckdb::ExpressionType::OPERATOR_COALESCE, types[index]);
        or_zero->children.push_back(std::move(column));
        or_zero->children.push_back(
            duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(0)));
        column = std::move(or_zero);
      }
      columns.push_back(std::move(column));
      renamed.replacement_bindings.emplace_back(before[index], duckdb::ColumnBinding(table_index, index));
    }
    node = projected(std::move(node), std::move(columns), table_index);
  }

  PlanPtr aggregate_branches(const duckdb::LogicalAggregate& total, PlanPtr& rows, Path path) {
    duckdb::LogicalOperator& source = below_steps(*rows);
    if (!is_union_all(source)) {
      visit(rows);
      return aggregate_branch(total, std::move(rows), path);
    }
    for (duckdb::LogicalOperator* step = rows.get(); step != &source; step = step->children[0].get()) {
      path.push_back(step);
    }
    path.push_back(&source);
    PlanPtr left = aggregate_branches(total, source.children[0], path);
    PlanPtr right = aggregate_branches(total, source.children[1], path);
    return duckdb::make_uniq<duckdb::LogicalSetOperation>(
        new_index(), total.groups.size() + total.expressions.size(), std::move(left), std::move(right),
        OperatorType::LOGICAL_UNION, /*setop_all=*/true);
  }

  PlanPtr aggregate_branch(const duckdb::LogicalAggregate& total, PlanPtr rows, const Path& path) {
    duckdb::ColumnBindingReplacer in_branch;
    const auto copy = [&](const Expressions& originals) {
      Expressions copies;
      for (const ExpressionPtr& original : originals) {
        in_branch.VisitExpression(&copies.emplace_back(original->Copy()));
      }
      return copies;
    };
    for (auto step = path.rbegin(); step != path.rend(); ++step) {
      if ((*step)->type == OperatorType::LOGICAL_FILTER) {
        rows = filtered(std::move(rows), copy((*step)->expressions));
        continue;
      }
      if ((*step)->type == OperatorType::LOGICAL_PROJECTION) {
        rows = projected(std::move(rows), copy((*step)->expressions), new_index());
      }
      const duckdb::vector<duckdb::ColumnBinding> originals = (*step)->GetColumnBindings();
      const duckdb::vector<duckdb::ColumnBinding> copies = rows->GetColumnBindings();
      for (std::size_t index = 0; index < originals.size(); ++index) {
        in_branch.replacement_bindings.emplace_back(originals[index], copies[index]);
      }
    }
    const duckdb::idx_t group_index = new_index();
    auto part =
        duckdb::make_uniq<duckdb::LogicalAggregate>(group_index, new_index(), copy(total.expressions));
    part->groups = copy(total.groups);
    part->children.push_back(std::move(rows));
    return in_projection(std::move(part));
  }

  /// The optimizer expects the operands of a UNION to have one table index.
  PlanPtr in_projection(PlanPtr rows) {
    rows->ResolveOperatorTypes();
    Expressions columns;
    for (const duckdb::ColumnBinding& binding : rows->GetColumnBindings()) {
      columns.push_back(reference_to(binding, rows->types[columns.size()]));
    }
    return projected(std::move(rows), std::move(columns), new_index());
  }

  duckdb::ClientContext& context_;
  BoundSelect& select_;
};

}  // namespace

void aggregate_union_branches(duckdb::ClientContext& context, BoundSelect& select) {
  Splitter splitter(context, select);
  splitter.visit(select.plan);
  if (!splitter.renamed.replacement_bindings.empty()) {
    splitter.renamed.VisitOperator(*select.plan);
  }
}

}  // namespace cubit::sql
