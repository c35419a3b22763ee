#include "query/match.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "query/join_match.hpp"
#include "query/matched.hpp"
#include "storage/segment.hpp"

namespace cubit::query {
namespace {

using Kind = sql::Expr::Kind;

/// Restates the expressions of an aggregation whose joins have been matched.
class Matcher {
 public:
  Matcher(const sql::Aggregation& aggregation, const BoundCube& cube, JoinMatch joins)
      : cube_(cube), nodes_(std::move(joins.nodes)), conjuncts_(std::move(joins.filters)) {
    match_->cube = &cube;
    match_->aggregation = &aggregation;
    match_->relations = std::move(joins.meanings);
    for (std::size_t relation = 0; relation < nodes_.size(); ++relation) {
      if (const int node = nodes_[relation]; node > 0) {
        match_->joins.push_back(
            {node, !aggregation.relations[relation].outer, matched_meaning(cube.model.nodes[node].meaning)});
      }
    }
  }

  std::variant<std::shared_ptr<const Match>, Miss> run() && {
    const sql::Aggregation& aggregation = *match_->aggregation;
    take_model_filter();
    for (const sql::Expr* conjunct : conjuncts_) {
      match_->filters.push_back(require(*conjunct, "filters on"));
    }
    for (const sql::ExprPtr& group : aggregation.groups) {
      match_->groups.push_back(require(*group, "groups by"));
    }
    for (const sql::AggregateCall& call : aggregation.calls) {
      match_->calls.push_back(match_call(call));
    }
    if (reasons_.empty()) {
      return std::move(match_);
    }
    return Miss{join(reasons_, "; "), hopeless_ ? "" : join(remedies_, ", and ")};
  }

 private:
  std::string meaning(const sql::Expr& expr) const { return meaning_of(expr, match_->relations); }

  std::string describe(const sql::Expr& expr) const {
    std::vector<std::string> names;
    for (const int node : nodes_) {
      names.push_back(cube_.model.nodes[node].alias);
    }
    return sql::describe(expr, names);
  }

  void miss(std::string reason, std::string remedy) {
    hopeless_ |= remedy.empty();
    if (std::ranges::find(remedies_, remedy) == remedies_.end()) {
      reasons_.push_back(std::move(reason));
      remedies_.push_back(std::move(remedy));
    }
  }

  void take_model_filter() {
    std::vector<const sql::Expr*> rest = conjuncts_;
    for (const BoundExpr& wanted : cube_.model.filter) {
      const auto is_it = [&](const sql::Expr* conjunct) { return meaning(*conjunct) == wanted.meaning; };
      if (std::ranges::none_of(conjuncts_, is_it)) {
        return;
      }
      std::erase_if(rest, is_it);
    }
    match_->has_model_filter = true;
    conjuncts_ = std::move(rest);
  }

  std::optional<std::size_t> find_dimension(std::string_view wanted) const {
    for (std::size_t dimension = 0; dimension < cube_.dimensions.size(); ++dimension) {
      if (cube_.dimensions[dimension].expr.meaning == wanted) {
        return dimension;
      }
    }
    return std::nullopt;
  }

  std::optional<std::size_t> dimension_of(const sql::Expr& expr) const {
    const auto has_type = [&](const Dimension& dimension) { return dimension.expr.type == expr.type; };
    if (expr.kind == Kind::kConstant || std::ranges::none_of(cube_.dimensions, has_type)) {
      return std::nullopt;
    }
    const std::string wanted = meaning(expr);
    std::optional<std::size_t> dimension = find_dimension(wanted);
    // Under an inner join, either side of a key stands for the other; but 0.0 equals -0.0.
    for (const MatchedJoin& join : match_->joins) {
      for (const auto& [foreign, primary] : cube_.model.nodes[join.node].keys) {
        if (!dimension && join.inner && expr.type.layout() != Layout::kDouble &&
            (wanted == foreign.meaning || wanted == primary.meaning)) {
          dimension = find_dimension(wanted == foreign.meaning ? primary.meaning : foreign.meaning);
        }
      }
    }
    return dimension;
  }

  /// Finds the dimensions in `expr`, and lists the columns that lie under none.
  void resolve(const sql::Expr& expr, CellExpr& cell, std::vector<const sql::Expr*>& strays) const {
    if (const std::optional<std::size_t> dimension = dimension_of(expr)) {
      if (!cell.is_dimension(expr)) {
        cell.uses.push_back({&expr, *dimension});
      }
      cell.dimensions |= std::uint64_t{1} << *dimension;
    } else if (expr.kind == Kind::kColumn) {
      strays.push_back(&expr);
    } else {
      for (const sql::ExprPtr& argument : expr.arguments) {
        resolve(*argument, cell, strays);
      }
    }
  }

  CellExpr require(const sql::Expr& expr, std::string_view use) {
    CellExpr cell{&expr};
    std::vector<const sql::Expr*> strays;
    resolve(expr, cell, strays);
    for (const sql::Expr* column : strays) {
      const std::string name = describe(*column);
      miss(fmt::format("the query {} {}, which is not a dimension", use, name),
           fmt::format("add {} to the cube's dimensions", name));
    }
    return cell;
  }

  void take_states(Recipe recipe, MatchedCall& matched) {
    for (const StateSpec& state : recipe.states) {
      matched.states.push_back(std::ranges::find(match_->states, state) - match_->states.begin());
      if (matched.states.back() == match_->states.size()) {
        match_->states.push_back(state);
        match_->measures.push_back(recipe.measure);
      }
    }
    matched.recipe = std::move(recipe);
  }

  std::string describe(const sql::AggregateCall& call) const {
    std::vector<std::string> arguments;
    for (const sql::ExprPtr& argument : call.arguments) {
      arguments.push_back(describe(*argument));
    }
    for (const double parameter : call.parameters) {
      arguments.push_back(fmt::format("{:g}", parameter));
    }
    std::string name = call.function;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    return fmt::format("{}({}{})", name, call.distinct ? "DISTINCT " : "", join(arguments, ", "));
  }

  static bool counts_rows(const sql::AggregateCall& call) {
    return call.function == "count_star" ||
           (call.function == "count" && !call.distinct && call.arguments.size() == 1 &&
            call.arguments.front()->kind == Kind::kConstant && call.arguments.front()->value.index() != 0);
  }

  MatchedCall match_call(const sql::AggregateCall& call) {
    MatchedCall matched{&call};
    if (call.filter) {
      matched.filter = require(*call.filter, "has an aggregate that filters on");
    }
    if (counts_rows(call)) {
      return matched;
    }
    Call wanted{call.function, call.distinct, {}, call.parameters};
    for (const sql::ExprPtr& argument : call.arguments) {
      wanted.arguments.push_back({meaning(*argument), argument->type});
    }
    if (!is_computable(wanted)) {
      miss(fmt::format("cubes cannot compute {}", describe(call)), "");
      return matched;
    }
    const bool has_conditions = call.function == kIntersectCount;
    for (const sql::ExprPtr& condition :
         std::span(call.arguments).last(has_conditions ? call.arguments.size() - 1 : 0)) {
      matched.conditions.push_back(require(*condition, "intersects by"));
    }
    std::optional<Recipe> stored = recipe_from_measures(wanted, cube_.measures);
    if ((!stored || stored->stands_in) && take_values(wanted, matched)) {
      return matched;
    }
    if (stored) {
      take_states(std::move(*stored), matched);
    } else {
      const std::string measure = has_conditions
                                      ? fmt::format("COUNT(DISTINCT {})", describe(*call.arguments.front()))
                                      : describe(call);
      miss(fmt::format("{} is not a measure", measure),
           fmt::format("add {} to the cube's measures", measure));
    }
    return matched;
  }

  /// Takes the call as an aggregate of dimensions, if it is one or if no measure could ever serve it.
  bool take_values(const Call& wanted, MatchedCall& matched) {
    std::optional<Recipe> recipe = recipe_from_values(wanted);
    if (!recipe) {
      return false;
    }
    const sql::Expr& argument = *matched.call->arguments.front();
    CellExpr values{&argument};
    std::vector<const sql::Expr*> strays;
    resolve(argument, values, strays);
    if (!strays.empty()) {
      if (!wanted.distinct || !find_aggregate(wanted.function, true)->counts_repeats) {
        return false;
      }
      require(argument, "takes the distinct values of");
    }
    matched.argument = std::move(values);
    matched.recipe = std::move(*recipe);
    return true;
  }

  const BoundCube& cube_;
  std::vector<int> nodes_;
  std::vector<const sql::Expr*> conjuncts_;
  std::shared_ptr<Match> match_ = std::make_shared<Match>();
  std::vector<std::string> reasons_;
  std::vector<std::string> remedies_;
  bool hopeless_ = false;
};

}  // namespace

std::variant<std::shared_ptr<const Match>, Miss> match(const sql::Aggregation& aggregation,
                                                       const BoundCube& cube) {
  if (aggregation.obstacle) {
    return Miss{*aggregation.obstacle};
  }
  std::variant<JoinMatch, Miss> joins = match_joins(aggregation, cube.model);
  if (Miss* miss = std::get_if<Miss>(&joins)) {
    return std::move(*miss);
  }
  return Matcher(aggregation, cube, std::get<JoinMatch>(std::move(joins))).run();
}

}  // namespace cubit::query
