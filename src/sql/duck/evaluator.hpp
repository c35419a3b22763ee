#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/control.hpp"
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

/// The node of the statement that `expr` was made from.
const duckdb::Expression& origin_of(const Expr& expr);

/// Whether the values of `input` are those of `expr`.
bool stands_for(const Expr& input, const Expr& expr);

/// Gives what is to stand in the place of a node, or null to keep the node.
using Substitute = std::function<ExpressionPtr(const Expr&)>;

/// DuckDB's form of `expr`. Each column must be replaced, by itself or with a node above it.
ExpressionPtr rebuild(const Expr& expr, const Substitute& substitute);

/// As Evaluator::evaluate. `context` must stay in one transaction, which fixes the value of now().
Column evaluate(duckdb::ClientContext& context, const Expr& expr, std::span<const Input> inputs,
                std::size_t rows);

/// Throws UserError(kEvaluation) if a value does not fit.
Column cast_column(duckdb::ClientContext& context, const Column& values, const duckdb::LogicalType& type);

}  // namespace cubit::sql
