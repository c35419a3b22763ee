#include "advisor/by_queries/requirements.hpp"

#include <algorithm>

#include "measure/functions.hpp"
#include "query/match/days.hpp"
#include "query/use.hpp"

namespace cubit::advisor {
namespace {

/// A column of more values than the first is stored only as the function of it that a query uses, and one
/// of more than the second only as the outcome of a test.
constexpr double kManyValues = 1000;
constexpr double kVeryManyValues = 5000;

class RequirementFinder {
 public:
  RequirementFinder(const sql::Aggregation& aggregation, int fact, bool constants_are_real, Star& star,
                    Profiler& profiler)
      : aggregation_(aggregation),
        constants_are_real_(constants_are_real),
        star_(star),
        profiler_(profiler),
        view_(star.absorb(aggregation, fact)) {}

  Requirement run() && {
    for (const sql::ExprPtr& group : aggregation_.groups) {
      need_values(*group);
    }
    for (const sql::Expr* filter : view_.joins.filters) {
      need_values(*filter);
    }
    for (std::size_t relation = 0; relation < aggregation_.relations.size(); ++relation) {
      need_relation(relation);
    }
    for (const sql::AggregateCall& call : aggregation_.calls) {
      need_call(call);
    }
    // What follows from columns that are dimensions anyway need not be stored.
    for (const auto& [expr, reason] : summaries_) {
      if (!follows_from_columns(*expr)) {
        found_.dimensions[star_.dimension_for(*expr, view_).value()] = reason;
      }
    }
    for (const sql::ExprPtr& column : read_by_day_) {
      if (!follows_from_columns(*column)) {
        found_.dimensions[star_.dimension_for(*query::start_of_day(column), view_).value()] = kByDay;
        found_.by_day.insert(star_.dimension_for(*column, view_).value_or(""));
      }
    }
    return std::move(found_);
  }

 private:
  using Kind = sql::Expr::Kind;

  /// Whether a cube could compute it from one fact row: a LEFT JOIN's further conditions come later.
  bool is_of_the_row(const sql::Expr& expr) const {
    return std::ranges::all_of(columns_in(expr), [&](const sql::Expr* column) {
      const auto& [node, conditions] = view_.joins.relations[column->relation];
      return node >= 0 && conditions.empty();
    });
  }

  double values_of(const sql::Expr& column) const {
    const ColumnProfile* profile =
        profiler_.find_column(aggregation_.relations[column.relation].table, column.name);
    return profile == nullptr ? HUGE_VAL : profile->values;
  }

  bool follows_from_columns(const sql::Expr& expr) {
    return std::ranges::all_of(columns_in(expr), [&](const sql::Expr* column) {
      return found_.dimensions.contains(star_.dimension_for(*column, view_).value_or(""));
    });
  }

  static bool has_constants(const sql::Expr& expr) {
    return expr.kind == Kind::kConstant ||
           std::ranges::any_of(expr.arguments, [](const sql::ExprPtr& part) { return has_constants(*part); });
  }

  /// Why `expr` makes a better dimension than the columns that it reads; or null.
  const char* why_summarize(const sql::Expr& expr) {
    const std::vector<const sql::Expr*> columns = columns_in(expr);
    if (columns.empty() || expr.kind == Kind::kAnd || expr.kind == Kind::kOr || expr.kind == Kind::kNot ||
        !is_of_the_row(expr)) {
      return nullptr;
    }
    const sql::Expr& finest =
        **std::ranges::max_element(columns, {}, [&](const sql::Expr* column) { return values_of(*column); });
    const double values = values_of(finest);
    if (expr.type.id != TypeId::kBoolean) {
      const bool keeps_values =
          expr.kind == Kind::kCast && expr.type.id != TypeId::kDate && !expr.type.is_integer();
      return values > kManyValues && !keeps_values && !sql::is_lossless_cast(expr)
                 ? "It stands for a column of many values, so queries must spell it like this."
                 : nullptr;
    }
    if (!has_constants(expr)) {
      return columns.size() > 1 || values > kManyValues ? "Only the outcome is needed." : nullptr;
    }
    // The constants of a search for some values, or for a period, will be others next time.
    const bool is_time = finest.type.id >= TypeId::kDate && finest.type.id <= TypeId::kTimestampTz;
    const bool has_function = std::ranges::any_of(expr.arguments, [&](const sql::ExprPtr& operand) {
      return operand->kind != Kind::kColumn && why_summarize(*operand) != nullptr &&
             columns_in(*operand).size() == 1;
    });
    if (values <= kVeryManyValues || is_time || has_function || query::picks_values(expr) ||
        !constants_are_real_) {
      return nullptr;
    }
    const std::optional<std::string> test = star_.dimension_for(expr, view_);
    return test && star_.admits_test(finest.name, *test)
               ? "The column has too many values, so only this very test of it is served."
               : nullptr;
  }

  void need_values(const sql::Expr& expr) {
    if (expr.kind == Kind::kColumn) {
      if (!view_.aliases[expr.relation].empty()) {
        if (const std::optional<std::string> text = star_.dimension_for(expr, view_)) {
          found_.dimensions[*text];
        }
      }
    } else if (const sql::ExprPtr column = query::column_read_by_day(expr);
               column && is_of_the_row(*column) && star_.dimension_for(*query::start_of_day(column), view_)) {
      read_by_day_.push_back(column);
    } else if (const char* reason = why_summarize(expr);
               reason != nullptr && star_.dimension_for(expr, view_)) {
      summaries_.emplace_back(&expr, reason);
    } else {
      for (const sql::ExprPtr& argument : expr.arguments) {
        need_values(*argument);
      }
    }
  }

  void need_relation(std::size_t relation) {
    const auto& [node, conditions] = view_.joins.relations[relation];
    if (node > 0) {
      found_.lookups.insert(view_.aliases[relation]);
    } else if (node < 0) {
      for (const sql::ExprPtr& condition : aggregation_.relations[relation].on) {
        need_values(*condition);
      }
    }
    for (const sql::Expr* condition : conditions) {
      need_values(*condition);
    }
  }

  void need_call(sql::AggregateCall call) {
    if (call.filter) {
      need_values(*call.filter);
    }
    if (call.function == kIntersectCount) {
      for (const sql::ExprPtr& condition : std::span(call.arguments).subspan(1)) {
        need_values(*condition);
      }
      call = {.function = "count", .distinct = true, .arguments = {call.arguments.front()}};
    }
    if (!call.arguments.empty()) {
      need_measure(call);
    }
  }

  /// A choice between plain sums is left to the query, so that its constants may change.
  bool need_branches(const sql::AggregateCall& call) {
    const sql::Expr& choice = *call.arguments.front();
    const bool adds_up =
        !call.distinct && (call.function == "sum" || call.function == "avg" || call.function == "count");
    const bool has_one_branch = choice.arguments.size() == 3 &&
                                choice.arguments.back()->kind == Kind::kConstant &&
                                choice.arguments.back()->value == Value();
    if (choice.kind != Kind::kCase || call.arguments.size() > 1 || !(adds_up || has_one_branch)) {
      return false;
    }
    for (std::size_t part = 0; part < choice.arguments.size(); ++part) {
      if (part % 2 == 0 && part + 1 < choice.arguments.size()) {
        need_values(*choice.arguments[part]);
        continue;
      }
      sql::AggregateCall branch = call;
      branch.arguments = {choice.arguments[part]};
      if (adds_up && sql::is_lossless_cast(*choice.arguments[part])) {
        branch.arguments = choice.arguments[part]->arguments;
      }
      need_measure(branch);
    }
    return true;
  }

  void need_measure(const sql::AggregateCall& call) {
    const sql::Expr& argument = *call.arguments.front();
    const bool is_had = call.arguments.size() == 1 && is_of_the_row(argument) &&
                        (columns_in(argument).empty() || (call.distinct && follows_from_columns(argument)));
    if (is_had || need_branches(call)) {
      return;
    }
    const bool is_storable =
        std::ranges::all_of(call.arguments, [&](const sql::ExprPtr& one) { return is_of_the_row(*one); });
    if (const std::optional<std::string> text = is_storable ? star_.measure_for(call, view_) : std::nullopt) {
      found_.measures[*text];
    } else {
      need_values(argument);
    }
  }

  const sql::Aggregation& aggregation_;
  bool constants_are_real_;
  Star& star_;
  Profiler& profiler_;
  Star::View view_;
  Requirement found_;
  std::vector<std::pair<const sql::Expr*, const char*>> summaries_;
  std::vector<sql::ExprPtr> read_by_day_;
};

}  // namespace

Requirement requirement_of(const sql::Aggregation& aggregation, int fact, bool constants_are_real, Star& star,
                           Profiler& profiler) {
  return RequirementFinder(aggregation, fact, constants_are_real, star, profiler).run();
}

}  // namespace cubit::advisor
