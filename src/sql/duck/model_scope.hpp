#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "model/bound.hpp"
#include "model/definition.hpp"
#include "model/mistake.hpp"
#include "sql/aggregation.hpp"
#include "sql/duck/session.hpp"

namespace cubit::sql {

using ParsedPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

/// The tables of a model under their aliases, for the expressions of a definition to be read against.
/// Methods throw `mistake`s in `source`, the text that the expression came from.
class ModelScope {
 public:
  /// Uses each node's table and alias, and for `stored` its meaning. The arguments must outlive this.
  ModelScope(Session& session, std::span<const ModelNode> nodes);

  std::span<const std::string> columns_of(std::size_t node) const { return columns_[node]; }

  /// One expression, with each column written as alias.column. A name that would fit several uses of the
  /// table of node `joined` means that node.
  ParsedPtr parse(const Text& source, int joined = -1) const;

  /// The nodes whose columns a parsed expression reads.
  std::set<int> nodes_of(const duckdb::ParsedExpression& parsed) const;

  /// The relations of the results are the nodes. They cannot be evaluated.
  ExprPtr bind_scalar(const std::string& sql, const Text& source) const;
  AggregateCall bind_aggregate(const std::string& sql, const Text& source) const;

  /// `sql` must give the values of `expr`.
  BoundExpr stored(const Expr& expr, const std::string& sql, const Text& source) const;

 private:
  int node_called(const std::string& alias) const;
  std::vector<BoundColumn> columns_called(const std::string& qualifier, const std::string& name) const;
  std::string column_sql(const BoundColumn& column) const;
  void qualify(ParsedPtr& parsed, const Text& source, int joined) const;
  void qualify_column(duckdb::ColumnRefExpression& column, const Text& source, int joined) const;
  BoundColumn only_one(std::vector<BoundColumn> found, const std::string& name, const Text& source,
                       int joined) const;
  UserError unknown_column(const std::string& name, const Text& source) const;

  template <class Read>
  auto bind(const std::string& sql, const Text& source, Read&& read) const;

  Session& session_;
  std::span<const ModelNode> nodes_;
  std::vector<std::vector<std::string>> columns_;
};

}  // namespace cubit::sql
