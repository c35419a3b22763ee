#include "advisor/by_queries/star.hpp"

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "measure/recipes.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::advisor {
namespace {

using ExprKind = sql::Expr::Kind;

/// A bound expression spells out the casts that were implied, and its constants have their places' types.
/// Written so, it may bind to other types; so the plainest spelling that keeps the meaning has to be found.
enum class Casts { kNone, kNotToFractions, kAll };
enum class Constants { kShortest, kPlain, kTyped };

std::string spell_constant(const sql::Expr& constant, Constants style) {
  std::string text = sql::describe(constant, {});
  if (style == Constants::kTyped && constant.type.id != TypeId::kOther) {
    return fmt::format("CAST({} AS {})", text, constant.type.name());
  }
  if (style == Constants::kShortest && constant.type.is_numeric() && text.find('.') != std::string::npos &&
      text.find('e') == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    text.erase(text.find_last_not_of('.') + 1);
  }
  return text;
}

std::string spell(const sql::Expr& expr, const Identifiers& identifier, std::span<const std::string> aliases,
                  Casts casts, Constants constants) {
  return sql::describe(expr, aliases, [&](const sql::Expr& node) -> std::optional<std::string> {
    if (node.kind == ExprKind::kColumn) {
      return identifier(aliases[node.relation], node.name);
    }
    if (node.kind == ExprKind::kConstant) {
      return spell_constant(node, constants);
    }
    const bool is_to_fraction = node.type.is_numeric() && !node.type.is_integer();
    if (node.kind != ExprKind::kCast || casts == Casts::kAll || (casts != Casts::kNone && !is_to_fraction)) {
      return std::nullopt;
    }
    const sql::Expr& operand = *node.arguments.front();
    const std::string text = spell(operand, identifier, aliases, casts, constants);
    return operand.arguments.empty() ? text : '(' + text + ')';
  });
}

bool reads_only_relation(const sql::Expr& expr, int relation) {
  const std::vector<const sql::Expr*> columns = columns_in(expr);
  return !columns.empty() &&
         std::ranges::all_of(columns, [&](const sql::Expr* column) { return column->relation == relation; });
}

/// One side of a key, without a cast that only makes it as wide as the other.
const sql::Expr& key_side(const sql::Expr& side) {
  return sql::is_lossless_cast(side) ? *side.arguments.front() : side;
}

using EqualColumns = std::map<std::string, const sql::Expr*>;

/// The columns of relation `lookup` that must equal something of relation `parent`, and what.
EqualColumns equal_columns(const sql::Aggregation& aggregation, int parent, int lookup) {
  const sql::Relation& joined = aggregation.relations[lookup];
  EqualColumns columns;
  for (const sql::ExprPtr& conjunct : joined.outer ? joined.on : aggregation.filters) {
    for (std::size_t side = 0; conjunct->kind == ExprKind::kCompare && conjunct->name == "=" && side < 2;
         ++side) {
      const sql::Expr& primary = key_side(*conjunct->arguments[side]);
      const sql::Expr& foreign = key_side(*conjunct->arguments[1 - side]);
      if (primary.relation == lookup && reads_only_relation(foreign, parent)) {
        columns[primary.name] = &foreign;
      }
    }
  }
  return columns;
}

bool are_unique_key(const EqualColumns& columns, const std::string& table, Profiler& profiler) {
  std::vector<std::string> key;
  std::ranges::transform(columns, std::back_inserter(key), [](const auto& pair) { return pair.first; });
  return !key.empty() && profiler.is_unique(table, key);
}

}  // namespace

int fact_of(const sql::Aggregation& aggregation, Profiler& profiler) {
  std::vector<int> candidates;
  for (int index = 0; index < std::ssize(aggregation.relations); ++index) {
    if (!aggregation.relations[index].outer && !aggregation.relations[index].opaque()) {
      candidates.push_back(index);
    }
  }
  std::ranges::stable_sort(candidates, std::greater(),
                           [&](int index) { return profiler.rows(aggregation.relations[index].table); });
  for (const int candidate : candidates) {
    const auto looks_it_up = [&](int other) {
      return other != candidate && are_unique_key(equal_columns(aggregation, other, candidate),
                                                  aggregation.relations[candidate].table, profiler);
    };
    if (std::ranges::none_of(candidates, looks_it_up)) {
      return candidate;
    }
  }
  return candidates.empty() ? -1 : candidates.front();
}

std::vector<const sql::Expr*> columns_in(const sql::Expr& expr) {
  std::vector<const sql::Expr*> columns;
  for (std::vector pending = {&expr}; !pending.empty();) {
    const sql::Expr* node = pending.back();
    pending.pop_back();
    std::ranges::transform(node->arguments, std::back_inserter(pending), &sql::ExprPtr::get);
    if (node->kind == ExprKind::kColumn) {
      columns.push_back(node);
    }
  }
  return columns;
}

void Requirement::add(const Requirement& more) {
  lookups.insert(more.lookups.begin(), more.lookups.end());
  dimensions.insert(more.dimensions.begin(), more.dimensions.end());
  measures.insert(more.measures.begin(), more.measures.end());
  by_day.insert(more.by_day.begin(), more.by_day.end());
}

bool Requirement::spoils(const Requirement& other) const {
  return std::ranges::any_of(other.by_day,
                             [&](const std::string& column) { return dimensions.contains(column); });
}

Star::Star(Profiler& profiler, const std::string& fact) : profiler_(profiler), aliases_{fact} {
  model_ = {.name = "proposal",
            .fact = {fact, counted(static_cast<std::uint64_t>(profiler.rows(fact)), "row") + '.'}};
  bound_ = sql::bind_model(profiler.setting.database, model_.definition());
}

bool Star::looks_up(const std::string& table) const {
  return std::ranges::count(model_.joins, table, &JoinDesign::table) > 0;
}

Star::View Star::view_of(const sql::Aggregation& aggregation, int fact) const {
  View view{query::match_joins(aggregation, bound_, fact, {})};
  for (const query::JoinMatch::Relation& relation : view.joins.relations) {
    view.aliases.push_back(relation.node < 0 ? "" : bound_.nodes[relation.node].alias);
  }
  return view;
}

bool Star::add_join(const sql::Aggregation& aggregation, const View& view, int parent, int lookup) {
  const sql::Relation& joined = aggregation.relations[lookup];
  const EqualColumns foreign_of = equal_columns(aggregation, parent, lookup);
  const auto condition_with = [&](const std::string& alias) {
    std::vector<std::string> equalities;
    for (const auto& [primary, foreign] : foreign_of) {
      equalities.push_back(
          spell(*foreign, profiler_.identifier, view.aliases, Casts::kAll, Constants::kPlain) + " = " +
          profiler_.identifier(alias, primary));
    }
    return join(equalities, " AND ");
  };
  if (!are_unique_key(foreign_of, joined.table, profiler_) ||
      !tried_joins_.insert(condition_with(joined.table)).second) {
    return false;
  }
  const bool is_taken = looks_up(joined.table) || joined.table == fact();
  const std::string alias =
      claim_name(is_taken ? view.aliases[parent] + '_' + joined.table : joined.table, aliases_);
  model_.joins.push_back({joined.table, alias, condition_with(alias), !joined.outer, "Its key is unique."});
  try {
    bound_ = sql::bind_model(profiler_.setting.database, model_.definition());
  } catch (const UserError&) {
    model_.joins.pop_back();
    return false;
  }
  return true;
}

Star::View Star::absorb(const sql::Aggregation& aggregation, int fact) {
  const int count = static_cast<int>(aggregation.relations.size());
  View view = view_of(aggregation, fact);
  for (bool grew = true; std::exchange(grew, false);) {
    // The fact table is tried first, so that a lookup hangs from it if it can.
    for (int step = 0; step < count; ++step) {
      const int parent = (fact + step) % count;
      for (int lookup = 0; !view.aliases[parent].empty() && lookup < count; ++lookup) {
        if (view.aliases[lookup].empty() && !aggregation.relations[lookup].opaque() &&
            add_join(aggregation, view, parent, lookup)) {
          view = view_of(aggregation, fact);
          grew = true;
        }
      }
    }
  }
  return view;
}

std::optional<std::string> Star::dimension_for(const sql::Expr& expr, const View& view) {
  std::vector<std::string> meanings;
  for (const query::JoinMatch::Relation& relation : view.joins.relations) {
    meanings.push_back(relation.node < 0 ? "?" : bound_.nodes[relation.node].meaning);
  }
  const std::string meaning = sql::meaning_of(expr, meanings);
  if (const auto known = spellings_.find(meaning); known != spellings_.end()) {
    return known->second;
  }
  std::set<std::string> tried;
  for (const Constants constants : {Constants::kShortest, Constants::kPlain, Constants::kTyped}) {
    for (const Casts casts : {Casts::kNone, Casts::kNotToFractions, Casts::kAll}) {
      const std::string text = spell(expr, profiler_.identifier, view.aliases, casts, constants);
      try {
        if (!tried.insert(text).second) {
          continue;
        }
        if (BoundExpr bound = sql::bind_expression(profiler_.setting.database, bound_, {text});
            bound.meaning == meaning) {
          dimensions_[text] = std::move(bound);
          return spellings_[meaning] = text;
        }
      } catch (const UserError&) {
        continue;  // It needs a cast that this spelling leaves out.
      }
    }
  }
  return spellings_[meaning];
}

std::optional<std::string> Star::measure_for(const sql::AggregateCall& call, const View& view) {
  std::vector<std::string> arguments;
  for (const sql::ExprPtr& argument : call.arguments) {
    const std::optional<std::string> text = dimension_for(*argument, view);
    if (!text) {
      return std::nullopt;
    }
    arguments.push_back(*text);
  }
  for (const double parameter : call.parameters) {
    arguments.push_back(fmt::format("{}", parameter));
  }
  const std::string list = join(arguments, ", ");
  const std::string text =
      call.function == kCountDistinctRows ? fmt::format("COUNT(DISTINCT ({}))", list)
      : call.function == kCountDistinct
          ? fmt::format("COUNT(DISTINCT {})", list)
          : fmt::format("{}({}{})", call.function == "avg" ? "SUM" : upper_case(call.function),
                        call.distinct ? "DISTINCT " : "", list);
  if (const auto [entry, is_new] = measures_.try_emplace(text); is_new) {
    try {
      Measure measure = sql::bind_measure(profiler_.setting.database, bound_, {text});
      storage_of(measure);
      entry->second = std::move(measure);
    } catch (const UserError&) {
      return std::nullopt;  // The matcher will say what is missing.
    }
  }
  return measures_[text] ? std::optional(text) : std::nullopt;
}

bool Star::admits_test(const std::string& column, const std::string& test) {
  constexpr std::size_t kMostTests = 4;
  std::set<std::string>& tests = tests_[column];
  return tests.contains(test) || (tests.size() < kMostTests && tests.insert(test).second);
}

BoundCube Star::cube_for(const Requirement& requirement) const {
  BoundCube cube{.model = bound_};
  for (const auto& [text, reason] : requirement.dimensions) {
    cube.dimensions.push_back({text, dimensions_.at(text)});
  }
  for (const auto& [text, reason] : requirement.measures) {
    cube.measures.push_back(measures_.at(text).value());
  }

  return cube;
}

ModelDesign Star::model_with(const std::set<std::string>& lookups) const {
  ModelDesign model = model_;
  std::erase_if(model.joins, [&](const JoinDesign& one) { return !lookups.contains(one.alias); });
  if (const auto partition = choose_partition(profiler_, fact())) {
    model.partition = {partition->column->name, partition->reason};
  }
  partition_only_if_growing(profiler_.source(fact()), model);
  return model;
}

}  // namespace cubit::advisor
