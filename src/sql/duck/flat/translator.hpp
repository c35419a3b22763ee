#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "sql/duck/duckdb.hpp"
#include "sql/expr.hpp"

namespace cubit::sql {

/// Why part of a plan has no form in our own structs, as a clause for users: "it has a FULL JOIN".
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// DuckDB's comparison for the name of an Expr::Kind::kCompare.
duckdb::ExpressionType comparison_named(std::string_view name);

/// Turns bound expressions into Exprs, whose origins live as long as it and the plan do. Throws Obstacle.
class Translator {
 public:
  /// Gives what a column reference stands for.
  using Resolver = std::function<ExprPtr(const duckdb::BoundColumnRefExpression&)>;

  /// Whether to take functions such as now(), which are constant within one statement only.
  enum class Lifetime { kStatement, kStored };

  /// One level of a recursion, while it lives. Inlining can double an expression at each level, so the steps
  /// of a statement are limited in number as well as in depth.
  class Step {
   public:
    explicit Step(Translator& translator);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { --translator_.depth_; }

   private:
    Translator& translator_;
  };

  Translator(duckdb::ClientContext& context, Lifetime lifetime) : context_(context), lifetime_(lifetime) {}

  ExprPtr translate(const duckdb::Expression& expression, const Resolver& resolve);
  ExprPtr compare(duckdb::ExpressionType comparison, ExprPtr left, ExprPtr right);

  /// Lets `origin`, which is no part of the plan, live as long as the others.
  const duckdb::Expression& keep(ExpressionPtr origin) { return *origins_.emplace_back(std::move(origin)); }

  /// Whether `expr` is NULL when all its columns are.
  bool is_null_on_nulls(const Expr& expr) const;

 private:
  ExprPtr translate_node(const duckdb::Expression& expression, const Resolver& resolve);
  ExprPtr translate_operator(const duckdb::Expression& expression, std::vector<ExprPtr> arguments);
  ExprPtr translate_call(const duckdb::BoundFunctionExpression& call, std::vector<ExprPtr> arguments);
  ExprPtr constant(const duckdb::BoundConstantExpression& origin);
  ExprPtr constant(duckdb::Value value);
  duckdb::Value value_on_nulls(const Expr& expr) const;
  ExprPtr folded(std::shared_ptr<Expr> expr);

  duckdb::ClientContext& context_;
  Lifetime lifetime_;
  std::vector<ExpressionPtr> origins_;
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
};

/// A node that has the type of `origin`.
std::shared_ptr<Expr> make_expr(Expr::Kind kind, const duckdb::Expression& origin, std::string name = {},
                                std::vector<ExprPtr> arguments = {});

}  // namespace cubit::sql
