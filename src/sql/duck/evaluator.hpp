#pragma once

#include <span>
#include <vector>

#include "base/control.hpp"
#include "base/error.hpp"
#include "sql/duck/duckdb.hpp"
#include "sql/expr.hpp"

/// Runs DuckDB's expressions over our columns, with no query around them.
namespace cubit::sql {

/// The columns that an expression reads.
class Operands {
 public:
  /// A node that reads `column`, which must outlive this.
  ExpressionPtr read(const Column& column, const duckdb::LogicalType& type);

  /// The value of `expression` for `rows` of the operands. Throws DuckDB's exceptions.
  Column compute(duckdb::ClientContext& context, const duckdb::Expression& expression, Rows rows,
                 Control& control) const;

 private:
  std::vector<const Column*> columns_;
  duckdb::vector<duckdb::LogicalType> types_;
};

/// DuckDB's form of `expr`, which reads the values of `inputs` through `operands`.
ExpressionPtr rebuild(const Expr& expr, std::span<const Input> inputs, Operands& operands);

class ContextEvaluator final : public Evaluator {
 public:
  /// `context` must stay in one transaction, which fixes the value of now().
  explicit ContextEvaluator(duckdb::ClientContext& context) : context_(context) {}

  Column evaluate(const Expr& expr, std::span<const Input> inputs, std::size_t rows) override;
  JoinedRows join(const Aggregation&, std::span<const Input>, std::size_t, std::span<const int>,
                  std::span<const Expr* const>, std::span<const Expr* const>, Control&) override {
    throw UserError(ErrorCode::kEvaluation, "Cells cannot be joined with other relations.");
  }

 private:
  duckdb::ClientContext& context_;
};

}  // namespace cubit::sql
